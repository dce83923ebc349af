"""A sync of a source with 1% of its rows changed, and a verify, beside the full load."""

from bench.harness import HBLOAD, TRACK, Bench, Command, Side, call

# Of every 400 rows, two are updated, one is deleted and one is new.
CHANGE = """
    NR % 400 == 100 || NR % 400 == 300 { $5 = "-" $5 }
    NR % 400 == 200 { next }
    NR % 400 == 0 { print; $1 += 100000 }
    { print }
"""


def run(bench: Bench) -> None:
    rows = bench.rows(10_000_000)
    source = bench.vehicles(rows)
    changed = bench.output_of(
        f"changed-{rows}.csv", lambda: ["awk", "-F,", "-vOFS=,", CHANGE, source]
    )
    full = bench.load("full", TRACK, "--from", source)
    sync = bench.load("sync", TRACK, "--from", changed, "--mode", "sync")
    remove = sync.prepare

    def start_from_full_load() -> None:
        remove()
        call(["cp", "-a", bench.scratch / "full", bench.scratch / "sync"])
        call(["sync", "--file-system", bench.scratch])

    sync.prepare = start_from_full_load
    # This also proves that the sync did all its work.
    verify: Command = [
        HBLOAD,
        "verify",
        TRACK,
        "--from",
        changed,
        "--store",
        bench.scratch / "sync",
    ]
    full_seconds, sync_seconds, verify_seconds = bench.race(full, sync, Side("verify", verify))
    written = bench.table("sync")["bytes"] / bench.table("full")["bytes"]
    bench.target("sync, percent of the full load's bytes", 100 * written, high=3)
    bench.target("sync, times the full load's time", sync_seconds / full_seconds, high=1.5)
    bench.target("verify, times the full load's time", verify_seconds / full_seconds, high=1.5)
