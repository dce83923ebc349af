import csv

from support.loads import load_rows, write_mapping

ROWS = ["good,x,5", 'comma,"say ""hi""\nthere","1,500"', 'empty,"",oops', "long,x,1,extra", ",x,1"]


def read_rejects(hbload, name="r.csv"):
    with open(hbload.folder / name, newline="") as file:
        return list(csv.reader(file))


def test_rejects_have_place_and_reason_and_load_again_once_mended(hbload):
    write_mapping(hbload)
    report = load_rows(hbload, ROWS, "--max-rejects", 4, "--rejects", "r.csv")
    assert (report["rows_rejected"], report["reject_files"]) == (4, ["r.csv"])
    assert "4 bad rows are in r.csv" in report["stderr"]
    header, *rows = read_rejects(hbload)
    assert header == ["k", "a", "b", "hbload_place", "hbload_reason"]
    assert [row[-2] for row in rows] == ["in.csv:3", "in.csv:5", "in.csv:6", "in.csv:7"]
    assert '"1,500"' in rows[0][-1]
    assert rows[2][0].rstrip() == "long,x,1,extra"

    path = hbload.folder / "r.csv"
    path.write_text(path.read_text().replace('"1,500"', "1500", 1).replace("oops", "7", 1))
    flags = ("--from", "r.csv", "--mode", "upsert", "--max-rejects", 2, "--rejects", "r.csv")
    assert hbload.load("m.yaml", *flags)["rows_rejected"] == 2
    assert hbload.rows("t") == [
        {"k": "comma", "a": 'say "hi"\nthere', "b": 1500},
        {"k": "empty", "a": "", "b": 7},
        {"k": "good", "a": "x", "b": 5},
    ]
    assert len(read_rejects(hbload)) == 3


def test_one_bad_row_too_many_fails_and_the_file_shows_why(hbload):
    write_mapping(hbload)
    report = load_rows(hbload, ROWS, "--max-rejects", 3, "--rejects", "r.csv", code=1)
    assert "--max-rejects 3" in report["stderr"] and "in.csv:3" in report["stderr"]
    assert len(read_rejects(hbload)) == 5
    assert not (hbload.folder / "store").exists()


def test_without_a_name_the_file_lies_beside_the_store(hbload):
    write_mapping(hbload)
    report = load_rows(hbload, ROWS, "--max-rejects", 9, "--timestamp", 5)
    assert report["reject_files"] == ["store.rejects-5.csv"]
    assert len(read_rejects(hbload, "store.rejects-5.csv")) == 5


def test_rejects_can_go_to_a_pipe(hbload):
    write_mapping(hbload)
    hbload.write("in.csv", "k,a,b\nk,x,oops\n")
    flags = ("--store", "store", "--max-rejects", 1, "--rejects", "/proc/self/fd/1")
    assert "\nk,x,oops,in.csv:2," in hbload.run("load", "m.yaml", *flags).stdout


def test_a_clean_night_removes_the_last_nights_file(hbload):
    write_mapping(hbload, mode="upsert")
    load_rows(hbload, ROWS, "--max-rejects", 9, "--rejects", "r.csv")
    load_rows(hbload, ROWS[:1], "--max-rejects", 9, "--rejects", "r.csv")
    assert not (hbload.folder / "r.csv").exists()


def test_rejects_never_replace_the_original_source(hbload):
    write_mapping(hbload)
    assert "in.csv" in load_rows(hbload, ROWS, "--rejects", "in.csv", code=2)["stderr"]
    assert (hbload.folder / "in.csv").read_text().startswith("k,a,b\ngood")


def test_a_bad_row_stays_out_of_the_index_too(hbload):
    tables = {
        "t": {"key": "k", "families": {"d": {"columns": ["b"]}}},
        "by_a": {"key": "a + '|' + k", "families": {"d": {}}},
    }
    write_mapping(hbload, tables=tables)
    report = load_rows(hbload, ["j,x,1", "k,y,oops"], "--max-rejects", 1)
    assert [table["rows_rejected"] for table in report["tables"].values()] == [1, 1]
    assert report["rows_rejected"] == 1
    assert [cell[0] for cell in hbload.cells("by_a")] == ["x|j"]


def test_the_first_table_with_bad_rows_gets_the_plain_file(hbload):
    """Here the dump has the tables in the other order."""
    tables = "".join(
        f"CREATE TABLE `{name}` (k int, n int);\nINSERT INTO `{name}` VALUES (1,'bad {name}');\n"
        for name in "ba"
    )
    hbload.write("in.sql", f"-- MySQL dump 10.13\n{tables}-- Dump completed\n")
    hbload.write(
        "m.yaml",
        """
        version: 1
        source: {from: in.sql}
        tables:
          a: {source: {table: a}, key: k, families: {d: {columns: [n]}}}
          b: {source: {table: b}, key: k, families: {d: {columns: [n]}}}
        """,
    )
    report = hbload.load("m.yaml", "--max-rejects", 2, "--rejects", "bad.csv")
    assert report["reject_files"] == ["bad.csv", "bad.csv.b.csv"]
    for name, table in zip(report["reject_files"], "ab", strict=True):
        assert f"bad {table}" in (hbload.folder / name).read_text()
