"""Inputs that slow other sorts down, beside the same rows in their usual, shuffled order."""

from bench.harness import TRACK, Bench

KEY = "key: car_id + create_at + org_id + type"
DESIGN = KEY + "\n    families:\n      d:\n        compression: zstd\n        packed:\n          p:"
ONE_ROW = """key: "'all'"
    families:
      d:
        compression: zstd
        wide:
          qualifier: car_id + create_at + org_id + type
          value:"""
SORT = 'head -n 1 "$0"; tail -n +2 "$0" | LC_ALL=C sort'


def run(bench: Bench) -> None:
    rows = bench.rows(10_000_000)
    shuffled = bench.vehicles(rows)
    ordered = bench.output_of(f"sorted-{rows}.csv", lambda: ["sh", "-c", SORT, shuffled])
    prefixed = bench.variant("prefixed", KEY, f"key: \"'{'p' * 40}' + {KEY[5:]}\"")
    shapes = {
        "shuffled": (TRACK, shuffled),
        "already sorted": (TRACK, ordered),
        "keys sharing 40 bytes": (prefixed, shuffled),
        "one giant row": (bench.variant("giant", DESIGN, ONE_ROW), shuffled),
    }
    usual, *others = bench.race(
        *(
            bench.load(name, mapping, "--from", source, "--timestamp", "1")
            for name, (mapping, source) in shapes.items()
        )
    )
    for name, seconds in zip(list(shapes)[1:], others, strict=True):
        bench.same("cells", bench.table(name)["cells"], rows)
        bench.target(f"{name}, times the time", seconds / usual, high=1.5)
    digests = (bench.table(name)["digest"] for name in ("shuffled", "already sorted"))
    bench.same("digests", *digests)
