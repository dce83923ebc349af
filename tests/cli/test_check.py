"""`check` says what a load would do, and the YAML of each warning mends its fault."""

import hashlib
import random
import time

import pytest
import yaml

DAY = 86_400_000
START = 1_709_596_800_000
COLUMNS = {"id": "int32", "at": {"type": "timestamp", "format": "epoch_ms"}, "x": "float64"}


def write_positions(hbload, count, extra=""):
    """Rows in order of time, of fifty vehicles."""
    rng = random.Random(1)
    rows = (
        f"{rng.randrange(50)},{START + 1000 * n},{rng.random():.6f},{n},"
        f"{hashlib.md5(bytes(str(n), 'ascii')).hexdigest()[:8]}\n"
        for n in range(count)
    )
    hbload.write("data.csv", ("id,at,x,serial,hash\n" + "".join(rows) + extra).encode())


def write_mapping(hbload, **table):
    table = {"key": "id + at", "families": {"d": {"columns": ["x", "serial"]}}, **table}
    source = {"from": "data.csv", "columns": {**COLUMNS, "serial": "int64"}}
    hbload.write("m.yaml", yaml.safe_dump({"source": source, "tables": {"t": table}}))


def check(hbload, *args, code=0, **table):
    write_mapping(hbload, **table)
    return hbload.report("check", "m.yaml", *args, code=code)


def only_warning(report, kind):
    """Its line of YAML, parsed."""
    (warning,) = report["warnings"]
    assert warning["kind"] == kind
    assert warning["yaml"] in report["stderr"]
    return yaml.safe_load(warning["yaml"])


def test_shows_rows_and_writes_nothing(hbload):
    write_positions(hbload, 500)
    write_mapping(hbload, families={"d": {"packed": {"p": {1: "x", 2: "serial"}}}})
    before = set(hbload.folder.iterdir())
    result = hbload.run("check", "m.yaml", "--tmp", "tmp")
    assert set(hbload.folder.iterdir()) == before
    assert result.stderr == ""
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert lines[:6] == [
        "t: 500 rows read, 500 to load",
        "",
        "data.csv:2",
        r"key \x00\x00\x00\x08\x00\x00\x01\x8E\x0B\xE8\xF4\x00",
        r"id (int32) \x00\x00\x00\x08 is 8",
        r"at (timestamp) \x00\x00\x01\x8E\x0B\xE8\xF4\x00 is 2024-03-05T00:00:00.000Z",
    ]
    assert lines[6].startswith(r"cell d:p packed \x09")
    assert lines[6].endswith("serial = 0")
    assert "key length 12 bytes, fixed" in lines
    assert "duplicates none" in lines
    assert sum("#" in line and "%" in line for line in lines) == 8


def test_advises_short_keys(hbload):
    write_positions(hbload, 50)
    write_mapping(hbload, key="hash + '-' + text(at)")
    assert "16 bytes or fewer" in hbload.run("check", "m.yaml").stdout


def test_projected_sizes_are_those_of_real_loads(hbload):
    write_positions(hbload, 30_000)
    plain = check(hbload)["tables"]["t"]
    plain_load = hbload.load("m.yaml", store="plain")["tables"]["t"]
    packed = check(hbload, families={"d": {"packed": {"p": {1: "serial", 2: "x"}}}})["tables"]["t"]
    packed_load = hbload.load("m.yaml", store="packed")["tables"]["t"]
    assert (plain["cells"], packed["cells"]) == (plain_load["cells"], packed_load["cells"])
    for projected in [plain["bytes"], packed["bytes_unpacked"]]:
        assert projected == pytest.approx(plain_load["bytes"], rel=0.1)
    for projected in [packed["bytes"], plain["bytes_packed"]]:
        assert projected == pytest.approx(packed_load["bytes"], rel=0.1)


def test_a_source_larger_than_memory_is_sampled(hbload):
    write_positions(hbload, 200_000)
    report = check(hbload, "--memory", "32M", key="left(md5(hash), 2) + id", code=1)
    assert report["keys_per_sample"] > 1
    assert report["temporary_bytes"] > 0
    exact = check(hbload, key="left(md5(hash), 2) + id", code=1)
    assert (exact["keys_per_sample"], exact["temporary_bytes"]) == (1, 0)
    for figure in ["rows_duplicate", "cells"]:
        assert report["tables"]["t"][figure] == pytest.approx(
            exact["tables"]["t"][figure], rel=0.15
        )


@pytest.mark.parametrize("key", ["at + id", "'a' + inverse(at) + id", "serial"])
def test_hot_spot(hbload, key):
    write_positions(hbload, 4000)
    report = check(hbload, key=key, regions=8)
    regions = report["tables"]["t"]["regions"]
    assert [round(region["share"], 3) for region in regions] == [0.125] * 8
    assert max(region["newest_share"] for region in regions) == pytest.approx(1)
    mended = check(hbload, **only_warning(report, "hot_spot"), regions=8)
    assert mended["warnings"] == []
    assert max(region["newest_share"] for region in mended["tables"]["t"]["regions"]) < 0.3


def test_skewed_splits(hbload):
    write_positions(hbload, 1600)
    report = check(hbload, key="hash", splits=[f"\\x{n * 256 // 10:02x}" for n in range(1, 10)])
    mended = check(hbload, key="hash", **only_warning(report, "skewed_splits"))
    assert mended["warnings"] == []
    assert [round(region["share"], 2) for region in mended["tables"]["t"]["regions"]] == [0.1] * 10
    assert check(hbload, key="hash", splits=["4", "8", "c"])["warnings"] == []


def test_too_many_families(hbload):
    write_positions(hbload, 10)
    report = check(hbload, families={name: {"columns": ["x"]} for name in "abcd"})
    assert check(hbload, **only_warning(report, "many_families"))["warnings"] == []


def test_giant_row(hbload):
    write_positions(hbload, 110_000)
    wide = {"d": {"wide": {"qualifier": "md5(serial)", "value": "x"}}}
    report = check(hbload, key="'all'", families=wide)
    assert "110,000 cells" in report["stderr"]
    assert check(hbload, **only_warning(report, "giant_rows"), families=wide)["warnings"] == []


def test_giant_cell(hbload):
    write_positions(hbload, 3, extra=f"1,1,1,1,{'a' * 11 * 2**20}\n")
    report = check(hbload, families={"d": {"columns": ["x", "hash"]}})
    assert only_warning(report, "giant_rows") == {"large": {"columns": {"v": "hash"}}}


def test_cells_past_their_ttl(hbload):
    write_positions(hbload, 30, extra=f"1,{int(time.time() * 1000) - DAY},1,1,a\n")
    report = check(hbload, key="id", timestamp="at", families={"d": {"ttl": "7d"}})
    assert "30 rows" in report["stderr"]
    mended = {"d": only_warning(report, "expired_cells")}
    assert check(hbload, key="id", timestamp="at", families=mended)["warnings"] == []


@pytest.mark.parametrize(
    ("where", "kind", "words"),
    [
        (f"id in (1, 2) and at = {START}", "get", "a Get of 2 rows"),
        ("id = 7 and at > '2024-03-05'", "range_scan", "a range scan of 1 range"),
        ("at > '2024-03-05'", "full_scan", "a full scan"),
        ("id = 1 or x > 0", "full_scan", "a full scan"),
        ("id = 1 and id = 2", "nothing", "no key can match"),
    ],
)
def test_where(hbload, where, kind, words):
    write_positions(hbload, 100)
    assert check(hbload, "--where", where)["tables"]["t"]["query"] == kind
    assert words in hbload.run("check", "m.yaml", "--where", where).stdout


def test_mistyped_where(hbload):
    write_positions(hbload, 10)
    assert 'did you mean "id"' in check(hbload, "--where", "idd = 1", code=2)["stderr"]


@pytest.mark.parametrize(
    ("extra", "table", "flags", "code", "words"),
    [
        ("x,1,1,1,a\n", {}, [], 1, 'data.csv:22: column "id"'),
        ("x,1,1,1,a\n1,2\n", {}, ["--max-rejects", 2], 0, ""),
        (f"8,{START},1,1,a\n", {}, [], 1, "data.csv:2 and data.csv:22"),
        (f"8,{START},1,1,a\n", {"on_duplicate": "first"}, [], 0, ""),
        (f"8,{START},1,1,a\n", {"on_duplicate": "reject"}, [], 1, "duplicate"),
        (f"8,{START},1,1,a\n", {"on_duplicate": "reject"}, ["--max-rejects", 1], 0, ""),
        ("", {"key": "id", "families": {"d": {"counters": {"n": 1}}}}, [], 0, ""),
        ("", {"where": "id > 20", "delete_when": "id > 40"}, [], 0, ""),
        ("", {"where": "id > 99"}, [], 0, ""),
    ],
)
def test_verdict_and_counts_are_a_loads(hbload, extra, table, flags, code, words):
    write_positions(hbload, 20, extra)
    checked = check(hbload, *flags, code=code, **table)
    loaded = hbload.load("m.yaml", *flags, code=code)
    assert words in checked["stderr"]
    if code == 0:
        fates = ["read", "loaded", "filtered", "duplicate", "deleted", "rejected"]
        for figure in [f"rows_{fate}" for fate in fates]:
            assert checked["tables"]["t"][figure] == loaded["tables"]["t"][figure]


def test_control_characters_never_reach_the_terminal(hbload):
    write_positions(hbload, 0, extra="1,1,1,1,\x1b[2J\n\x1b[2J,1,1,1,a\n")
    write_mapping(hbload, key="id + hash", families={"d": {"packed": {"p": {1: "hash"}}}})
    result = hbload.run("check", "m.yaml", code=1)
    assert r"\x1B[2J" in result.stdout
    assert "\x1b" not in result.stdout + result.stderr
