# Chat history: user1 sends to user2. Times are Beijing's.
version: 1
source:
  from: chat.csv
  timezone: Asia/Shanghai
  columns:
    user1: int64
    user2: int64
    time: timestamp
    status: int8
    message: string
tables:
  chat:messages:              # by conversation
    key: reverse(user1) + '-' + text(user2) + '-' + inverse(time)
    families:
      m:
        columns: [status, message]
  sent:                       # by user: each message is under its sender...
    into: chat:inbox
    key: reverse(user1) + '-' + inverse(time) + 's' + user2
    families:
      m:
        columns: [status, message]
  received:                   # ...and under its receiver
    into: chat:inbox
    key: reverse(user2) + '-' + inverse(time) + 'r' + user1
    families:
      m:
        columns: [status, message]
