"""Look-ups in the benchmark table: their time beside starting the program, and the blocks read."""

import json
import subprocess

from bench.harness import HBLOAD, TRACK, Bench, Command, Side, call
from support.explain import explained

SAMPLES = 1000


def run(bench: Bench) -> None:
    rows = bench.rows(10_000_000)
    bench.load("store", TRACK, "--from", bench.vehicles(rows)).time()
    table: Command = [bench.scratch / "store", "iov:track"]
    first = json.loads(call([HBLOAD, "scan", *table, "--format", "jsonl", "--limit", "1"]))
    cars = ", ".join(str(first["car_id"] + step) for step in range(0, 50_000, 200))
    found = call([HBLOAD, "scan", *table, "--format", "jsonl", "--where", f"car_id in ({cars})"])
    positions = [json.loads(line) for line in found.splitlines()]
    positions = positions[:: max(len(positions) // SAMPLES, 1)]

    def get(where: str) -> Command:
        return [HBLOAD, "get", *table, "--where", where]

    def blocks(where: str, code: int) -> int:
        result = subprocess.run([*get(where), "--explain"], capture_output=True, text=True)
        bench.same("exit codes", result.returncode, code)
        return explained(result.stderr)["data blocks read"]

    key = "car_id = {car_id} and create_at = '{create_at}' and org_id = {org_id} and type = "
    day = "car_id = {car_id} and trunc(create_at, 'day') = '{create_at:.10}'"
    one = positions[len(positions) // 2]
    ours, start = bench.race(
        Side("get", get(key.format(**one) + str(one["type"]))),
        Side("--version", [HBLOAD, "--version"]),
        rounds=100,
    )
    bench.target("get, times as long as --version", ours / start, high=3)
    most = max(blocks(day.format(**row), 0) for row in positions)
    bench.target("most data blocks for one vehicle's day", most, high=3)
    unread = sum(blocks(key.format(**row) + "9", 1) == 0 for row in positions)
    bench.target(
        "absent keys in 100 that read no data block", 100 * unread / len(positions), low=98
    )
