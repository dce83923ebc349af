"""CSV to zstd HFiles, beside DuckDB reading, sorting and writing zstd Parquet."""

from pathlib import Path

from bench.duck import parquet_rows, sort_to_parquet
from bench.harness import TRACK, Bench

COLUMNS = {
    "car_id": "INTEGER",
    "create_at": "TIMESTAMP",
    "org_id": "SMALLINT",
    "type": "TINYINT",
    "x": "DOUBLE",
    "y": "DOUBLE",
}


def against_duckdb(
    bench: Bench, source: Path, mapping: Path, columns: dict[str, str], order: str
) -> tuple[float, float]:
    """Returns how many times faster we are, and how many times larger our output is."""
    parquet = bench.scratch / "sorted.parquet"
    ours, theirs = bench.race(
        bench.load("hbload", mapping, "--from", source),
        sort_to_parquet(source, columns, order, parquet),
    )
    table = bench.table("hbload")
    bench.note_stages("hbload")
    bench.same("rows", table["rows_loaded"], parquet_rows(parquet))
    return theirs / ours, table["bytes"] / parquet.stat().st_size


def run(bench: Bench) -> None:
    source = bench.vehicles(bench.rows(10_000_000))
    speed, size = against_duckdb(bench, source, TRACK, COLUMNS, "car_id, create_at, org_id, type")
    bench.target("times faster than DuckDB", speed, low=2)
    bench.target("times DuckDB's bytes", size, high=1.1)
