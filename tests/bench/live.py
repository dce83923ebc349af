"""What the benchmarks of live databases share."""

from pathlib import Path

from bench.harness import Bench, Side
from support.databases import Database

MAPPING = Path(__file__).with_name("track.yaml")


def race_server(bench: Bench, database: Database, rows: int, peer: Side) -> float:
    """Our time over the peer's. The table must give the same cells as the file that filled it."""
    stamp = ("--timestamp", "1")
    bench.load("file", MAPPING, "--from", bench.vehicles(rows), *stamp).time()
    ours, theirs = bench.race(bench.load("live", MAPPING, "--from", database.uri, *stamp), peer)
    live, file = (bench.report(name)["tables"]["iov:track"] for name in ("live", "file"))
    bench.same("rows", live["rows_loaded"], int(database.sql("select count(*) from track")))
    bench.same("digests", live["digest"], file["digest"])
    return ours / theirs
