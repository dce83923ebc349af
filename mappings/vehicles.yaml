version: 1
source:
  from: vehicles.csv        # relative to this file; a glob; '-'; postgresql://…; mysql://…
  timezone: UTC             # of timestamps that name none; the default; never the process's zone
  columns:                  # needed where the source has no types (CSV); else overrides
    car_id: int32           # positional where the source has no names
    create_at: timestamp
    org_id: int16
    type: int8
    x: float64
    y: float64
tables:                     # one pass over the source fills them all
  iov:track:
    key: car_id + create_at + org_id + type
    families:
      d:
        compression: zstd
        packed:
          p: {1: x, 2: y}   # qualifier: {protobuf field number: expression}
  iov:alarms:
    where: type = 1
    key: org_id + create_at + car_id
    families:
      d:
        columns: [x, y]     # or {qualifier: expression}; or '*': all that the key cannot give back
