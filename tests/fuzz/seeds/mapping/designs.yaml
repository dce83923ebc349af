source: {from: a.csv}
tables:
  a:b:
    key: s + '-' + md5(s + x'00' + n)
    where: n > 0
    delete_when: s = '${v}'
    splits: ['\x80', a]
    families:
      d: &d {compression: zstd, level: 3, ttl: 1d, block_size: 4K}
      e: {<<: *d, packed: {p: {1: s, 2: t}}, counters: {c: n}, columns: [n, {'': t}]}
  c:
    into: a:b
    key: n
    ambiguous_key: allow
    timestamp: t
    on_duplicate: last
    families:
      w:
        wide: {qualifier: s + inverse(t), value: {1: n}}
