"""Small mappings and generated sources for tests of loading."""

import json
import random
from pathlib import Path
from typing import Any

from support.hbload import Hbload

PLAIN = {"key": "k", "families": {"d": {"columns": ["a", "b"]}}}
COLUMNS = {"k": "string", "a": "string", "b": "int32"}


def write_mapping(
    hbload: Hbload, columns: dict[str, Any] = COLUMNS, tables: Any = None, **table: Any
) -> str:
    """Writes m.yaml, which reads in.csv; by default into the one table `t`."""
    mapping = {
        "version": 1,
        "source": {"from": "in.csv", "header": True, "columns": columns},
        "tables": tables or {"t": {**PLAIN, **table}},
    }
    hbload.write("m.yaml", json.dumps(mapping, indent=1))
    return "m.yaml"


def load_rows(
    hbload: Hbload, rows: list[str], *args: Any, header: str = "k,a,b", **run: Any
) -> Any:
    """Loads these lines through m.yaml, and checks that the report accounts for each."""
    hbload.write("in.csv", "\n".join([header, *rows, ""]).encode())
    report = hbload.load("m.yaml", *args, **run)
    for table in report["tables"].values():
        fates = ("loaded", "filtered", "duplicate", "deleted", "rejected")
        assert table["rows_read"] == sum(table[f"rows_{fate}"] for fate in fates)
    return report


def many_rows(count: int, seed: int = 1, width: int = 20) -> list[str]:
    """Rows for COLUMNS with distinct keys, shuffled."""
    generator = random.Random(seed)
    keys = list(range(count))
    generator.shuffle(keys)
    return [f"k{key:08},{generator.getrandbits(4 * width):0{width}x},{key % 997}" for key in keys]


def hfiles(store: Path) -> list[Path]:
    return [path for path in store.rglob("*") if len(path.name) == 32]
