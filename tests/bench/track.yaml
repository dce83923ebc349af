# The benchmark table's main design, alone. Benchmarks give the source with --from.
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
  iov:track:
    key: car_id + create_at + org_id + type
    families:
      d:
        compression: zstd
        packed:
          p: {1: x, 2: y}
