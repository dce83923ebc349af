"""Times commands side by side. A benchmark is a bench_NAME.py here with a `run(bench)` function."""

import json
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
HBLOAD = ROOT / "build" / "hbload"
WORKLOAD = ROOT.parent / "shared" / "workload" / "vehicles.c"
TRACK = Path(__file__).with_name("track.yaml")

Command = Sequence[str | Path]


def call(command: Command) -> str:
    result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if result.returncode:
        raise SystemExit(f"{command[0]} failed with {result.returncode}:\n{result.stderr}")
    return result.stdout


@dataclass
class Side:
    """One contestant. `prepare` runs before each round, off the clock."""

    name: str
    work: Command | Callable[[], object]
    prepare: Callable[[], object] = lambda: None

    def time(self) -> float:
        self.prepare()
        started = time.perf_counter()
        self.work() if callable(self.work) else call(self.work)
        return time.perf_counter() - started


@dataclass
class Bench:
    data: Path  # inputs, kept between runs
    scratch: Path  # emptied after each benchmark
    scale: float  # 1 is full size
    rounds: int
    misses: list[str] = field(default_factory=list)

    def rows(self, full_size: int) -> int:
        return int(full_size * self.scale)

    def vehicles(self, rows: int, form: str = "csv") -> Path:
        """The benchmark table, as a file."""
        path = self.data / f"vehicles-{rows}.{form}"
        if not path.exists():
            if not WORKLOAD.exists():
                raise SystemExit("the benchmark table's generator, ../shared/workload, is absent")
            call(["cc", "-O2", WORKLOAD, "-o", self.data / "vehicles"])
            draft = path.with_suffix(".part")
            with draft.open("wb") as out:
                subprocess.run([self.data / "vehicles", str(rows), form], stdout=out, check=True)
            draft.rename(path)
        return path

    def load(self, name: str, mapping: Path, *flags: str | Path) -> Side:
        """A load into the fresh store `scratch/name`; `report(name)` gives its report."""
        store = self.scratch / name
        report = self.scratch / f"{name}.json"
        return Side(
            name,
            [HBLOAD, "load", mapping, "--store", store, "--report", report, *flags],
            lambda: shutil.rmtree(store, ignore_errors=True),
        )

    def report(self, name: str) -> Any:
        return json.loads((self.scratch / f"{name}.json").read_text())

    def race(self, *sides: Side, rounds: int | None = None) -> list[float]:
        """Runs the sides in turn, round after round, and returns their median seconds."""
        times = [[side.time() for side in sides] for _ in range(rounds or self.rounds)]
        medians = [statistics.median(column) for column in zip(*times, strict=True)]
        for side, median in zip(sides, medians, strict=True):
            print(f"  {side.name:<52} {median:9.3f} s", flush=True)
        return medians

    def target(self, what: str, figure: float, low: float = 0, high: float | None = None) -> None:
        met = figure >= low and (high is None or figure <= high)
        bound = f">= {low:g}" if high is None else f"<= {high:g}"
        print(f"  {what:<52} {figure:9.3f}   ({bound}: {'met' if met else 'MISSED'})", flush=True)
        if not met:
            self.misses.append(what)

    def same(self, what: str, ours: object, theirs: object) -> None:
        """A ratio means nothing unless both sides did the same work."""
        if ours != theirs:
            raise SystemExit(f"{what} differ: {ours} against {theirs}")
