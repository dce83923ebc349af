# One row for each vehicle and day, with each position a packed column.
version: 1
source:
  from: vehicles.csv
  columns:
    car_id: int32
    create_at: timestamp
    org_id: int16
    type: int8
    x: float64
    y: float64
tables:
  iov:days:
    key: car_id + trunc(create_at, 'day')
    families:
      d:
        encoding: fast_diff   # stores the row key once, not with every position
        wide:
          qualifier: create_at
          value: {1: x, 2: y, 3: org_id, 4: type}
