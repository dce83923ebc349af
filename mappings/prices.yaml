# Each change of a price is a version, stamped with the time of the change.
version: 1
source:
  from: prices.csv
  columns:
    sku: string
    changed_at: timestamp
    price: decimal(8,2)
tables:
  shop:prices:
    key: sku
    timestamp: changed_at
    families:
      d:
        versions: 5
        values: text
        columns: [price]
