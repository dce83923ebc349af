"""A first load: its counts, its files, and how it fails."""

import fcntl
import hashlib
import os
import random
import resource
import signal
import subprocess

import pytest

from support.loads import hfiles, load_rows, many_rows, write_mapping

SETTINGS = [("--threads", 1), ("--threads", 2, "--memory", "40M"), ("--threads", 5)]


def test_cells_are_sorted_and_reported(hbload):
    write_mapping(hbload, where="k != 'skip'")
    report = load_rows(hbload, ["b,y,", "skip,z,3", "a,x,1", "c,,"], "--timestamp", 7)
    assert hbload.cells("t") == [
        ("a", "d:a", "7", "Put", "x"),
        ("a", "d:b", "7", "Put", r"\x00\x00\x00\x01"),
        ("b", "d:a", "7", "Put", "y"),
        ("c", "d:_0", "7", "Put", ""),
    ]
    table = report["tables"]["t"]
    (path,) = hfiles(hbload.folder / "store")
    assert (report["status"], report["rows_read"], report["stderr"]) == ("ok", 4, "")
    assert (table["rows_loaded"], table["rows_filtered"], table["cells"]) == (3, 1, 4)
    assert (table["files"], table["bytes"]) == (1, path.stat().st_size)


def test_empty_rows_can_be_skipped(hbload):
    write_mapping(hbload, empty_row="skip")
    table = load_rows(hbload, ["a,,", "b,x,"])["tables"]["t"]
    assert (table["rows_loaded"], table["rows_filtered"]) == (1, 1)
    assert [cell[0] for cell in hbload.cells("t")] == ["b"]


def test_an_empty_source_makes_an_empty_table(hbload):
    write_mapping(hbload)
    assert load_rows(hbload, [])["tables"]["t"]["files"] == 0
    assert hbload.cells("t") == []
    assert load_rows(hbload, ["a,x,1"])["tables"]["t"]["rows_loaded"] == 1


def test_result_does_not_depend_on_threads_or_memory(hbload):
    tables = {
        "t": {"key": "k", "regions": 3, "families": {"d": {"columns": ["a", "b"]}}},
        "wide": {"key": "b", "families": {"w": {"wide": {"qualifier": "k", "value": "a"}}}},
        "sums": {"key": "b", "families": {"c": {"counters": {"n": "b"}}}},
    }
    write_mapping(hbload, tables=tables)
    rows = many_rows(150_000)
    results = [
        load_rows(hbload, rows, "--timestamp", 1, "--file-size", "1M", *flags, store=f"s{n}")
        for n, flags in enumerate(SETTINGS)
    ]
    summaries = [
        [(t["digest"], t["files"], t["cells"]) for t in r["tables"].values()] for r in results
    ]
    assert summaries[0] == summaries[1] == summaries[2]
    assert [cells for _, _, cells in summaries[0]] == [300_000, 150_000, 997]
    assert summaries[0][0][1] > 3
    assert [",".join(map(str, row.values())) for row in hbload.rows("t", store="s1")] == sorted(
        rows
    )


def test_memory_stays_under_the_cap(hbload):
    write_mapping(hbload)
    hbload.write("in.csv", "\n".join(["k,a,b", *many_rows(400_000, width=200), ""]).encode())
    for command in ("load", "verify"):
        flags = ("--store", "store", "--memory", "40M", "--threads", 8)
        assert hbload.peak_memory(command, "m.yaml", *flags) < 40 << 20


def test_duplicates_fail_and_both_are_named(hbload):
    write_mapping(hbload)
    report = load_rows(hbload, ["k,a,1", "j,b,2", "k,c,3"], code=1)
    assert "in.csv:2 and in.csv:4 both have the key k of t" in report["stderr"]
    assert "on_duplicate" in report["stderr"]
    assert report["status"] == "failed"
    assert not (hbload.folder / "store").exists()


@pytest.mark.parametrize("flags", SETTINGS)
@pytest.mark.parametrize("rule", ["first", "last"])
def test_first_and_last_go_by_input_order(hbload, rule, flags):
    write_mapping(hbload, on_duplicate=rule)
    rows = [f"k{n % 1000},{'x' * 100},{n}" for n in range(120_000)]
    table = load_rows(hbload, rows, *flags)["tables"]["t"]
    assert (table["rows_loaded"], table["rows_duplicate"]) == (1000, 119_000)
    start = 0 if rule == "first" else 119_000
    assert sorted(row["b"] for row in hbload.rows("t")) == list(range(start, start + 1000))


@pytest.mark.parametrize("event_time", [False, True])
@pytest.mark.parametrize(
    ("rule", "kept"),
    [("first", [("j", "d:_0"), ("k", "d:a")]), ("last", [("j", "d:a"), ("k", "d:b")])],
)
def test_a_duplicate_is_kept_whole_never_blended(hbload, rule, kept, event_time):
    columns = {"k": "string", "a": "string", "b": "int32", "at": "timestamp"}
    write_mapping(hbload, columns, on_duplicate=rule, **({"timestamp": "at"} if event_time else {}))
    rows = [f"{row},2024-01-01" for row in ("k,x,", "k,,2", "j,,", "j,y,")]
    assert load_rows(hbload, rows, header="k,a,b,at")["tables"]["t"]["rows_duplicate"] == 2
    assert [cell[:2] for cell in hbload.cells("t")] == kept


def test_later_duplicates_can_be_rejected(hbload):
    write_mapping(hbload, on_duplicate="reject")
    report = load_rows(
        hbload, ["k,a,1", "k,b,2", "j,c,3"], "--max-rejects", 1, "--rejects", "r.csv"
    )
    assert (report["rows_rejected"], report["tables"]["t"]["rows_loaded"]) == (1, 2)
    assert [row["a"] for row in hbload.rows("t")] == ["c", "a"]
    assert "\nk,b,2,in.csv:3," in (hbload.folder / "r.csv").read_text()


def test_entries_may_fill_different_families_of_one_row(hbload):
    tables = {
        "one": {"into": "t", "key": "k", "families": {"x": {"columns": ["a"]}}},
        "two": {"into": "t", "key": "k", "families": {"y": {"columns": ["b"]}}},
    }
    write_mapping(hbload, tables=tables)
    report = load_rows(hbload, ["k,a,1", "j,b,2"])
    assert report["tables"]["one"]["rows_loaded"] == 2
    assert [cell[:2] for cell in hbload.cells("t")] == [
        (row, column) for row in "jk" for column in ("x:a", "y:b")
    ]


def test_rows_that_share_a_cell_must_agree_on_it(hbload):
    families = {"p": {"columns": ["a"]}, "w": {"wide": {"qualifier": "text(b)", "value": "b"}}}
    write_mapping(hbload, families=families)
    load_rows(hbload, ["k,x,1", "k,x,2"])
    assert [cell[1] for cell in hbload.cells("t")] == ["p:a", "w:1", "w:2"]
    message = load_rows(hbload, ["k,x,1", "k,y,2"], store="other", code=1)["stderr"]
    assert "in.csv:2 and in.csv:3 give different values for key k, column p:a" in message


def test_counters_overflow_only_if_their_sum_does(hbload):
    columns = {"k": "string", "a": "string", "b": "int64"}
    write_mapping(hbload, columns, families={"c": {"counters": {"n": "b"}}})
    most = 2**63 - 1
    load_rows(hbload, [f"k,,{most}", f"k,,{most}", f"k,,-{most}", "k,,-1"])
    assert hbload.cells("t")[0][4] == r"\x7F" + r"\xFF" * 6 + r"\xFE"
    assert "does not fit" in load_rows(hbload, [f"k,,{most}", "k,,1"], store="s", code=1)["stderr"]
    assert "does not fit" in load_rows(hbload, ["k,,2"], "--mode", "upsert", code=1)["stderr"]


def rows_by_file(hbload):
    listings = [hbload.run("inspect", path, "--cells").stdout for path in hfiles(hbload.folder)]
    return sorted(sorted({line.split("\t")[0] for line in text.splitlines()}) for text in listings)


def test_files_are_cut_at_splits(hbload):
    write_mapping(hbload, splits=["02", "03", "09"])
    load_rows(hbload, [f"{key},x,1" for key in ("01", "02", "029", "03", "04")])
    assert rows_by_file(hbload) == [["01"], ["02", "029"], ["03", "04"]]


HEX_ROWS = [f"{hashlib.md5(str(n).encode()).hexdigest()},x,1" for n in range(1600)]


def test_sampled_regions_follow_the_keys(hbload):
    write_mapping(hbload, regions=10)
    assert load_rows(hbload, HEX_ROWS)["stderr"] == ""
    sizes = [len(rows) for rows in rows_by_file(hbload)]
    assert len(sizes) == 10 and min(sizes) > 120 and max(sizes) < 200


def test_splits_even_over_bytes_draw_a_skew_warning(hbload):
    write_mapping(hbload, splits=[f"\\x{n * 256 // 10:02X}" for n in range(1, 10)])
    assert "skewed" in load_rows(hbload, HEX_ROWS)["stderr"]


def test_a_region_gets_at_most_32_files(hbload):
    write_mapping(hbload)
    report = load_rows(hbload, many_rows(5000), "--file-size", "4K")
    assert report["tables"]["t"]["files"] == 32
    assert "regions" in report["stderr"]


@pytest.fixture
def loaded(hbload):
    """A store with one load, which every failing second load must leave as it is."""
    write_mapping(hbload, mode="upsert")
    load_rows(hbload, ["a,x,1"])
    before = hbload.tree()
    yield hbload
    assert hbload.tree() == before


def test_the_first_bad_value_is_named(loaded):
    rows = many_rows(60_000)
    for line in range(30_000, 60_000, 50):
        rows[line] = f"bad{line},x,12x"
    report = load_rows(loaded, rows, "--threads", 4, code=1)
    assert report["stderr"].startswith("error: in.csv:30002: ")
    assert all(part in report["stderr"] for part in ('"b"', '"12x"', "int32", "--max-rejects"))
    assert report["rows_rejected"] >= 1


def test_a_missing_file_is_named(loaded):
    assert "nowhere.csv" in loaded.load("m.yaml", "--from", "nowhere.csv", code=3)["stderr"]


@pytest.mark.parametrize("memory", ["1G", "32M"], ids=["in the store", "in the sort runs"])
def test_a_failed_write_is_exit_3(loaded, memory):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    flags = ("--memory", memory, "--tmp", "tmp")
    report = load_rows(loaded, many_rows(30_000), *flags, code=3, preexec_fn=limit_files)
    assert "cannot write" in report["stderr"]
    assert loaded.tree("tmp") == {}


def test_a_load_too_large_for_the_disk_is_refused_at_its_start(loaded):
    path = loaded.write("in.csv", "\n".join(["k,a,b", *many_rows(300_000, width=60), ""]).encode())
    disk = os.statvfs(path)
    os.truncate(path, min(8 * disk.f_bavail * disk.f_frsize, 15 << 40))  # sparse
    message = loaded.load("m.yaml", "--threads", 1, code=3)["stderr"]
    path.unlink()
    assert "not enough disk space" in message


def start_on_a_pipe(hbload, *args):
    """Returns once the load has taken rows from its pipe, and so holds the store."""
    arguments = ("load", "m.yaml", "--store", "store", "--from", "-", "--memory", "32M", *args)
    process = hbload.start(*arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    fcntl.fcntl(process.stdin, fcntl.F_SETPIPE_SZ, 4096)
    process.stdin.write("\n".join(["k,a,b", *many_rows(150_000, width=100), ""]).encode())
    process.stdin.flush()
    return process


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_stops_cleanly(loaded, stop):
    with start_on_a_pipe(loaded, "--tmp", "tmp", "--report", "report.json") as process:
        process.send_signal(stop)
        assert process.wait(timeout=30) == 128 + stop
        assert b"interrupted" in process.stderr.read()
    assert '"interrupted"' in (loaded.folder / "report.json").read_text()
    assert loaded.tree("tmp") == {}


def test_a_second_writer_is_refused(loaded):
    with start_on_a_pipe(loaded) as process:
        assert "store" in loaded.load("m.yaml", code=3)["stderr"]
        assert len(loaded.cells("t")) == 2
        process.terminate()
        process.wait(timeout=30)


@pytest.mark.parametrize("seed", range(6))
def test_a_first_load_writes_the_values_that_an_upsert_does(hbload, seed):
    """The first takes many rows at a time, and the second one cell at a time."""
    generator = random.Random(seed)
    names = [f"c{at}" for at in range(generator.randint(1, 12))]
    families = {}
    for name in names:
        families.setdefault(generator.choice("def"), {"columns": []})["columns"].append(name)
    design = {"key": "k", "families": families, "empty_row": generator.choice(["marker", "skip"])}
    write_mapping(hbload, dict.fromkeys(["k", *names], "string"), {"t": design, "u": design})
    sizes = [0, 0, 1, 5, 127, 128, *[9] * generator.randint(0, 9)]
    rows = [
        ",".join([str(key), *("v" * generator.choice(sizes) for _ in names)]) for key in range(3000)
    ]
    cells = []
    for store, flags in ("first", ()), ("upsert", ("--mode", "upsert")):
        header = ",".join(["k", *names])
        load_rows(hbload, rows, "--timestamp", 1, *flags, header=header, store=store)
        cells.append([hbload.cells(table, store=store) for table in "tu"])
    assert cells[0] == cells[1] and len(cells[0][1]) > 1000
