"""Each command that shares out its work, on four threads. `make tsan` runs these too."""

import gzip

import pytest

from support.loads import COLUMNS, load_rows, many_rows, write_mapping

ROWS = [row.split(",") for row in many_rows(30_000, width=100)]
FOUR = ("--threads", 4, "--memory", "48M")
DDL = "CREATE TABLE t (k varchar(9), a varchar(100), b integer);\n"


def spelled(pattern):
    return "".join(pattern.format(*row) for row in ROWS)


SOURCES = {
    "in.csv": "k,a,b\n" + spelled('{},"{}",{}\n'),
    "in.csv.gz": "k,a,b\n" + spelled("{},{},{}\n"),
    "pg.sql": "-- PostgreSQL database dump\n"
    + f"{DDL}COPY t (k, a, b) FROM stdin;\n"
    + spelled("{}\t{}\t{}\n")
    + "\\.\n-- PostgreSQL database dump complete\n",
    "mysql.sql": f"-- MySQL dump 10.13\n{DDL}"
    + spelled("INSERT INTO `t` VALUES ('{}','{}',{});\n")
    + "-- Dump completed\n",
    "oracle.sql": "REM INSERTING into T\nSET DEFINE OFF;\n"
    + spelled("Insert into T (K,A,B) values ('{}','{}',{});\n"),
    "loader.ctl": "LOAD DATA INFILE * INTO TABLE t FIELDS TERMINATED BY ',' (k, a, b)\nBEGINDATA\n"
    + spelled("{},{},{}\n"),
}


@pytest.mark.parametrize("name", SOURCES)
def test_every_reader(hbload, name):
    text = SOURCES[name].encode()
    hbload.write(name, gzip.compress(text, 1) if name.endswith(".gz") else text)
    table = "" if "csv" in name else "table: t, "
    hbload.write(
        "m.yaml",
        f"""
        version: 1
        source: {{from: {name}, {table}columns: {{k: string, a: string, b: int32}}}}
        tables:
          t: {{key: k, regions: 3, families: {{d: {{columns: [a, b]}}}}}}
        """,
    )
    hbload.load("m.yaml", *FOUR)
    lines = hbload.run("scan", "store", "t", "--threads", 4).stdout.splitlines()
    assert lines[1:] == sorted(map(",".join, ROWS))


def test_a_night_with_duplicates_and_bad_rows(hbload):
    write_mapping(hbload, COLUMNS, on_duplicate="last", mode="sync")
    rows = many_rows(100_000, width=100)
    changed = rows[5000:] + [row + "1" for row in rows[::50]] + ["bad,x,y"]
    digests = []
    for store, flags in ("one", ("--threads", 1)), ("four", FOUR):
        load_rows(hbload, rows, "--timestamp", 1, *flags, store=store)
        night = load_rows(
            hbload, changed, "--timestamp", 2, "--max-rejects", 1, *flags, store=store
        )
        digests.append(night["tables"]["t"]["digest"])
    assert digests[0] == digests[1]
    load_rows(hbload, changed[:-1], "--timestamp", 3, *FOUR, store="four")
    hbload.run("verify", "m.yaml", "--store", "four", "--counts", *FOUR)
    hbload.run("compact", "four", *FOUR)
    hbload.run("verify", "m.yaml", "--store", "four", *FOUR)
    hbload.run("verify", "--store", "four", *FOUR)
    assert hbload.run("scan", "four", "t", "--count", "--threads", 4).stdout == "95100\n"
    assert hbload.report("check", "m.yaml", *FOUR)["rows_read"] == len(changed) - 1
