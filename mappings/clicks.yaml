# One log, as counters for each page and day, under a salted key, and under a hashed one.
version: 1
source:
  from: clicks.csv
  columns:
    id: int64
    page: string
    at: timestamp
    bytes: int32
tables:
  web:daily:
    key: text(at, '%Y%m%d') + page
    families:
      c:
        counters: {views: 1, bytes: bytes}
  web:log:
    key: salt(4, id) + at + id
    splits: ['\x01', '\x02', '\x03']
    families:
      d:
        columns: '*'
  web:by_page:
    key: left(hex(md5(page)), 8) + id
    regions: 3
    families:
      d:
        columns: '*'
