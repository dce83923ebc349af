# Browsing history, a row for each visit, the newest first.
version: 1
source:
  from: history.csv
  columns:
    uid: int64
    time: timestamp
    url: string
tables:
  web:visits:
    key: uid + inverse(time)
    families:
      d:
        columns: {'': url}
