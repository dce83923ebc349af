# Browsing history, a row for each user and a column for each visit, the newest first.
version: 1
source:
  from: history.csv
  columns:
    uid: int64
    time: timestamp
    url: string
tables:
  web:users:
    key: uid
    families:
      d:
        bloom: rowcol
        wide:
          qualifier: inverse(time)
          value: url
