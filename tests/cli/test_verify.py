"""`verify MAPPING`: the source against the store."""

import pytest

from support.loads import hfiles, load_rows, many_rows, write_mapping

ROWS = ["j,x,1", "k,y,2", "l,,"]


def verify(hbload, rows, *args, header="k,a,b", **options):
    hbload.write("in.csv", "\n".join([header, *rows, ""]).encode())
    return hbload.report("verify", "m.yaml", "--store", "store", *args, **options)


def counts(report, table="t"):
    return tuple(
        report["tables"][table][f"rows_{kind}"] for kind in ("missing", "extra", "different")
    )


def test_an_equal_store_passes_and_prints_its_counts(hbload):
    write_mapping(hbload, where="k != 'k'")
    load_rows(hbload, ROWS)
    result = hbload.run("verify", "m.yaml", "--store", "store")
    assert [line.split() for line in result.stdout.splitlines()] == [
        "table source loaded filtered duplicate rejected missing extra different".split(),
        "t 3 2 1 0 0 0 0 0".split(),
    ]


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("rows", "expected", "said"),
    [
        ([*ROWS, "m,z,3"], (1, 0, 0), 'k = "m"; only in the source'),
        (ROWS[1:], (0, 1, 0), 'k = "j"; only in the store'),
        (ROWS[:2], (0, 1, 0), 'k = "l"; only in the store'),
        (["j,X,1", *ROWS[1:]], (0, 0, 1), 'k = "j"; a is "X" in the source, "x" in the store'),
        (['j,"x\n",1', *ROWS[1:]], (0, 0, 1), r'k = "j"; a is "x\x0A" in the source, "x" in the'),
        (["j,x,2", "k,y,1", "l,,"], (0, 0, 2), 'k = "j"; b is 2 in the source, 1 in the store'),
        (["j,x,", *ROWS[1:]], (0, 0, 1), 'k = "j"; b is NULL in the source, 1 in the store'),
    ],
    ids=["missing", "extra", "extra and empty", "one byte", "a newline", "swapped", "nulled"],
)
def test_each_kind_of_difference_is_named(hbload, packed, rows, expected, said):
    write_mapping(
        hbload, **({"families": {"d": {"packed": {"p": {1: "a", 2: "b"}}}}} if packed else {})
    )
    load_rows(hbload, ROWS)
    report = verify(hbload, rows, code=1)
    assert counts(report) == expected
    assert report["tables"]["t"]["differences"][0].startswith(said)
    assert said in report["stderr"]


def test_a_difference_deep_in_a_long_value_is_shown(hbload):
    write_mapping(hbload)
    load_rows(hbload, [f"k,{'x' * 5000}old,1"])
    message = verify(hbload, [f"k,{'x' * 5000}new,1"], code=1)["stderr"]
    assert 'xnew" in the source' in message and 'xold" in the store' in message


def test_differences_are_counted_across_slices(hbload):
    wide = {"key": "b", "families": {"w": {"wide": {"qualifier": "k", "value": "a"}}}}
    write_mapping(
        hbload, tables={"t": {"key": "k", "families": {"d": {"columns": "*"}}}, "w": wide}
    )
    rows = many_rows(100_000)
    load_rows(hbload, rows[:-30])
    changed = [row[:10] + "!" + row[10:] for row in rows[20:60]]
    report = verify(hbload, changed + rows[60:], "--memory", "40M", code=1)
    assert counts(report) == counts(report, "w") == (30, 20, 40)


def test_event_time_versions_that_the_family_drops_are_not_missing(hbload):
    columns = {"k": "string", "a": "string", "at": {"type": "timestamp", "format": "epoch_ms"}}
    write_mapping(
        hbload, columns, timestamp="at", families={"d": {"columns": ["a"], "versions": 2}}
    )
    rows = ["j,only,5", "k,one,1", "k,two,2", "k,four,4"]
    load_rows(hbload, rows, header="k,a,at")
    verify(hbload, rows, header="k,a,at")
    for unloaded in ("k,three,3", "j,older,4"):
        assert counts(verify(hbload, [*rows, unloaded], header="k,a,at", code=1)) == (0, 0, 1)


def test_bad_rows_pass_only_if_a_load_set_them_aside(hbload):
    write_mapping(hbload)
    load_rows(hbload, [*ROWS, "m,x,oops"], "--max-rejects", 1)
    assert "1 bad row" in verify(hbload, [*ROWS, "m,x,oops"])["stderr"]
    worse = [*ROWS, "m,x,oops", "n,x,oops"]
    assert "2 bad rows" in verify(hbload, worse, "--rejects", "r.csv", code=1)["stderr"]
    assert "n,x,oops,in.csv:6" in (hbload.folder / "r.csv").read_text()


@pytest.mark.parametrize("damage", ["flip", "truncate", "remove"])
def test_a_damaged_file_fails(hbload, damage):
    write_mapping(hbload)
    load_rows(hbload, ROWS)
    (path,) = hfiles(hbload.folder / "store")
    data = path.read_bytes()
    path.unlink()
    if damage != "remove":
        path.write_bytes(
            data[:-100] if damage == "truncate" else data[:50] + bytes([data[50] ^ 1]) + data[51:]
        )
    assert path.name in verify(hbload, ROWS, code=1)["stderr"]


def test_counts_alone(hbload):
    write_mapping(hbload)
    load_rows(hbload, ROWS)
    verify(hbload, ["any,x,1", "three,x,1", "rows,x,1"], "--counts", "--expect", 3)
    assert "4 were expected" in verify(hbload, ROWS, "--counts", "--expect", 4, code=1)["stderr"]
    assert "accounts for 3" in verify(hbload, ROWS[1:], "--counts", code=1)["stderr"]
    load_rows(hbload, ["k,new,2", "m,new,3"], "--mode", "upsert")
    verify(hbload, [*ROWS, "m,new,3"], "--counts")
    assert "accounts for 4" in verify(hbload, ROWS, "--counts", code=1)["stderr"]


def test_a_table_that_was_never_loaded_fails(hbload):
    write_mapping(hbload)
    load_rows(hbload, ROWS)
    write_mapping(hbload, tables={"other": {"key": "k", "families": {"d": {"columns": ["a"]}}}})
    assert "other" in verify(hbload, ROWS, code=1)["stderr"]
