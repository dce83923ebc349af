"""A table of 40 columns, most of them text, packed, beside DuckDB as in `csv`."""

import json
from pathlib import Path

from bench.bench_csv import against_duckdb
from bench.harness import Bench

GENERATOR = Path(__file__).with_name("tickets.c")
# Our type and DuckDB's, for the columns that are not text.
TYPES = {
    "id": ("int64", "BIGINT"),
    "customer": ("int32", "INTEGER"),
    "opened": ("timestamp", "TIMESTAMP"),
    "closed": ("timestamp", "TIMESTAMP"),
    "refund": ("decimal(8,2)", "DECIMAL(8,2)"),
}


def run(bench: Bench) -> None:
    rows = bench.rows(1_000_000)
    source = bench.output_of(f"tickets-{rows}.csv", lambda: [bench.compiled(GENERATOR), str(rows)])
    with source.open() as lines:
        names = lines.readline().strip().split(",")
    types = {name: TYPES.get(name, ("string", "VARCHAR")) for name in names}
    family = {"compression": "zstd", "packed": {"p": dict(enumerate(names[1:], 1))}}
    design = {
        "version": 1,
        "source": {"columns": {name: ours for name, (ours, _) in types.items()}},
        "tables": {"tickets": {"key": "id", "families": {"d": family}}},
    }
    mapping = bench.scratch / "tickets.yaml"
    mapping.write_text(json.dumps(design))
    theirs = {name: duck for name, (_, duck) in types.items()}
    speed, size = against_duckdb(bench, source, mapping, theirs, "id")
    bench.target("wide table, times faster than DuckDB", speed, low=1.5)
    bench.note("times DuckDB's bytes", size)
