# A namespace, two families, fixed splits and sparse rows.
version: 1
source:
  from: customers.csv
  columns:
    branch: string
    id: int32
    name: string
    phone: string
    email: string
    notes: string
tables:
  crm:customers:
    key: pad(branch, 2) + pad(id, 6)
    splits: ['01', '02', '03']
    families:
      c:                      # small and often read
        columns: [name, phone, email]
        encoding: row_index_v1
        bloom: rowcol
      n:                      # bulky and seldom read
        columns: [notes]
        encoding: fast_diff
