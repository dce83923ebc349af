"""Runs the named benchmarks, or all of them. Exits 1 if a target is missed."""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path

from bench.harness import ROOT, Bench


def main() -> int:
    known = sorted(p.stem.removeprefix("bench_") for p in Path(__file__).parent.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(known))
    parser.add_argument(
        "--scale", type=float, default=1, help="the fraction of the full row counts"
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--data", type=Path, default=ROOT / "build" / "bench")
    options = parser.parse_args()
    options.data.mkdir(parents=True, exist_ok=True)
    misses: list[str] = []
    for name in options.names or known:
        module = importlib.import_module(f"bench.bench_{name}")
        print(f"{name}: {module.__doc__}", flush=True)
        with tempfile.TemporaryDirectory(dir=options.data) as scratch:
            module.run(Bench(options.data, Path(scratch), options.scale, options.rounds, misses))
    if misses:
        print("missed: " + "; ".join(misses))
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
