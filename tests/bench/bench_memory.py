"""Inputs far larger than --memory: the peak resident set, and the time per row."""

from pathlib import Path

from bench.harness import TRACK, Bench, Side


def capped(bench: Bench, name: str, rows: int, mebibytes: int, *flags: str) -> Side:
    """A load that leaves its peak, in KiB, in `scratch/name.peak`."""
    source: tuple[str | Path, ...] = ("--from", bench.vehicles(rows), "--timestamp", "1")
    side = bench.load(name, TRACK, *source, "--memory", f"{mebibytes}M", *flags)
    assert not callable(side.work)
    side.work = ["/usr/bin/time", "-o", bench.scratch / f"{name}.peak", "-f", "%M", *side.work]
    return side


def check_peak(bench: Bench, name: str, mebibytes: int) -> None:
    peak = int((bench.scratch / f"{name}.peak").read_text()) / 1024
    bench.target(f"{name}: peak MiB", peak, high=mebibytes)


def run(bench: Bench) -> None:
    rows = bench.rows(10_000_000)
    tight, other = "5x rows in 64M", "5x rows in 1G, 3 threads"
    bench.race(
        capped(bench, tight, 5 * rows, 64),
        capped(bench, other, 5 * rows, 1024, "--threads", "3"),
        rounds=1,
    )
    bench.same("digests", bench.table(tight)["digest"], bench.table(other)["digest"])
    check_peak(bench, tight, 64)
    check_peak(bench, other, 1024)

    large = "10x rows in 256M"
    usual_seconds, large_seconds = bench.race(
        capped(bench, "1x rows in 1G", rows, 1024),
        capped(bench, large, 10 * rows, 256),
        rounds=min(bench.rounds, 3),
    )
    bench.same("rows", bench.table(large)["rows_loaded"], 10 * rows)
    bench.note_stages(large)
    check_peak(bench, large, 256)
    bench.target("10x rows, times the time per row", large_seconds / usual_seconds / 10, high=1.3)
