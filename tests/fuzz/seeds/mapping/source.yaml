version: 1
source:
  from: mysql://u:${v}@h/d
  query: "select 1 /* c */ where a = '${v}' and b > ${n} -- $q$"
  timezone: Asia/Tokyo
  delimiter: \t
  nulls: ['', x]
  decimal: ','
  thousands: .
  max_record: 1M
  watermark: {column: t, overlap: 5m}
  columns:
    n: 'decimal(8,2)'
    t: {type: date, format: '%Y-%m-%d', timezone: UTC}
tables:
  t: {key: s, source: {table: t, from: '*.csv'}, families: {d: {columns: '*', values: sqoop}}}
