"""DuckDB as a peer. It runs in this process, so its start-up is not counted."""

import os
from pathlib import Path

import duckdb

from bench.harness import Side


def sort_to_parquet(source: Path, columns: dict[str, str], order: str, output: Path) -> Side:
    def work() -> None:
        with duckdb.connect() as database:
            rows = database.read_csv(str(source), header=True, columns=columns, auto_detect=False)
            rows.order(order).write_parquet(str(output), compression="zstd")
        with output.open("rb") as written:
            os.fsync(written.fileno())

    return Side(f"DuckDB {duckdb.__version__}", work, lambda: output.unlink(missing_ok=True))


def parquet_rows(path: Path) -> int:
    return len(duckdb.read_parquet(str(path)))
