"""Reading a table back, beside our own load of the same rows."""

import subprocess

from bench.harness import HBLOAD, TRACK, Bench, Command, Side, call


def run(bench: Bench) -> None:
    rows = bench.rows(10_000_000)
    scan: Command = [HBLOAD, "scan", bench.scratch / "load", "iov:track"]
    export: Command = [*scan, "--format", "csv"]
    load, count, csv = bench.race(
        bench.load("load", TRACK, "--from", bench.vehicles(rows)),
        Side("scan --count", [*scan, "--count"]),
        Side(
            "scan --format csv",
            lambda: subprocess.run(export, stdout=subprocess.DEVNULL, check=True),
        ),
    )
    bench.same("rows counted", int(call([*scan, "--count"])), rows)
    with subprocess.Popen(export, stdout=subprocess.PIPE) as printing:
        lines = subprocess.check_output(["wc", "-l"], stdin=printing.stdout)
    bench.same("rows printed", int(lines) - 1, rows)
    bench.target("scan --count, times faster than the load", load / count, low=3)
    bench.target("scan --format csv, times faster than the load", load / csv, low=1)
