# Rows that expire 30 days after their load, or sooner when the source says that they have ended.
version: 1
source:
  from: sessions.csv
  columns:
    token: string
    user: string
    ended: bool
tables:
  web:sessions:
    key: token
    mode: upsert
    delete_when: ended
    families:
      d:
        ttl: 2592000
        columns: [user]
