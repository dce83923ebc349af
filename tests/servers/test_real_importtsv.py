"""The same command line, given to HBase's ImportTsv and to `hbload importtsv`."""

import gzip

import pytest

from support.hbase import needs

IMPORTTSV = "org.apache.hadoop.hbase.mapreduce.ImportTsv"
FAMILIES = {
    "d": {"VERSIONS": 9},
    "e": {"VERSIONS": 9, "COMPRESSION": "GZ", "BLOOMFILTER": "ROWCOL"},
}

ODD_LINES = [
    b"full\ta\tb\tc",
    b"short\ta",
    b"empties\t\t\t",
    b"too many\ta\tb\tc\td",
    b"no separator",
    b"",
    b"\tno key\tb\tc",
    b'"quoted"\t"a\tb"\t\\N',
    b" spaces \t a \t\\t\tNULL",
    "北京\té\t😀\t-0012.50".encode(),
    b"\xff\x00binary\t\x80\x00\t\xc3\t\x7f",
    b"crlf\ta\tb\tc\r",
    b"bare cr\ta\rafter cr\tb",
    b"twice\tsame\tsame\tsame",
    b"twice\tsame\tsame\tsame",
    b"#comment\ta",
]
CASES = {
    "odd lines": (
        ["columns=HBASE_ROW_KEY,d:a,e:b:c$ ,d", "timestamp=1700000000000"],
        {
            "part-0": b"\xef\xbb\xbfbom\ta\n" + b"\n".join(ODD_LINES),
            "part-1.gz": gzip.compress(b"".join(b"r%d\t%d\t\tx\n" % (n, n) for n in range(3000))),
            "_SUCCESS": b"hidden\ta\n",
            ".hidden": b"hidden\ta\n",
        },
    ),
    "timestamps in the lines": (
        [
            "columns=d:a,HBASE_TS_KEY,HBASE_ROW_KEY,e:b",
            "separator=|",
            "timestamp=5",
            "skip.empty.columns=true",
        ],
        {
            "lines": b"a|10|k|b\nnewer|30|k|\n|20|k|only b\n|7|no cells|\n"
            b"x|soon|bad time|y\nx||no time|y\nx|1.5|fraction|y\nx| 8|spaced|y\nx|9\n"
            b"x|+9|plus|y\nx|0|zero|y\nx|007|zeros|y\n"
            b"pooled|40|p|\n|40|p|from another line\n"
        },
    ),
    "no bad lines allowed": (
        ["columns=HBASE_ROW_KEY,d:a,e:b", "separator=\x01", "timestamp=0", "skip.bad.lines=false"],
        {"lines": b"k\x01a,b\tc\x01\nj\x01b\n"},
    ),
}


def layout(folder):
    """Files to a family, and the marker of success."""
    shown = (path for path in folder.iterdir() if path.is_dir() or path.name == "_SUCCESS")
    return {path.name: len(list(path.glob("[0-9a-f]" * 32))) for path in shown}


@pytest.mark.parametrize("case", CASES)
def test_both_write_the_same_cells(hbase, hbload, case):
    needs("importtsv")
    options, files = CASES[case]
    for name, content in files.items():
        hbload.write(f"input/{name}", content)
    theirs, ours = (hbase.create(FAMILIES, splits=["m"]) for _ in range(2))

    def command_line(table):
        output = f"bulk.output={hbload.folder / table.name}"
        defined = [f"-Dimporttsv.{option}" for option in (*options, output)]
        return *defined, table.name, hbload.folder / "input"

    hbase.run(IMPORTTSV, "-Dmapreduce.client.completion.pollinterval=100", *command_line(theirs))
    hbload.run("importtsv", *command_line(ours), "--rest", hbase.rest)
    for table in theirs, ours:
        table.bulk_load(hbload.folder / table.name)
    assert ours.scan(raw=True) == theirs.scan(raw=True)
    assert len(ours.scan()) >= 3
    assert layout(hbload.folder / ours.name) == layout(hbload.folder / theirs.name)
    described = hbload.run("inspect", next((hbload.folder / ours.name / "e").iterdir())).stdout
    assert "gz" in described.lower() and "rowcol" in described.lower()
