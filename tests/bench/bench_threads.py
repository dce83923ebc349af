"""Two threads beside one, on a table of one region."""

from bench.harness import TRACK, Bench


def run(bench: Bench) -> None:
    common = ("--from", bench.vehicles(bench.rows(10_000_000)), "--timestamp", "1")
    one, two = bench.race(
        bench.load("1 thread", TRACK, *common, "--threads", "1"),
        bench.load("2 threads", TRACK, *common, "--threads", "2"),
    )
    bench.same("digests", bench.table("1 thread")["digest"], bench.table("2 threads")["digest"])
    bench.target("2 threads, times faster than 1", one / two, low=1.8)
