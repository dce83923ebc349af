"""A row of five million columns is loaded and read in bounded memory."""

import subprocess

from support.explain import explained
from support.hbload import BINARY, ROOT

COLUMNS = 5_000_000
CAP = 64 << 20


def streamed(hbload, *args):
    """A scan's count of lines, and its second and last lines. It must stay under the cap."""
    scan = ["/usr/bin/time", "-o", "peak", "-f", "%M", BINARY, "scan", "store", "web:users"]
    command = [*scan, "--threads", "2", *args]
    with subprocess.Popen(command, cwd=hbload.folder, stdout=subprocess.PIPE) as process:
        head = tail = process.stdout.read(1 << 20)
        count = head.count(b"\n")
        while chunk := process.stdout.read(1 << 20):
            count += chunk.count(b"\n")
            tail = tail[-200:] + chunk
    assert process.returncode == 0
    assert int((hbload.folder / "peak").read_text()) * 1024 < CAP
    return count, head.splitlines()[1].decode(), tail.splitlines()[-1].decode()


def test_a_row_of_five_million_columns(hbload):
    with (hbload.folder / "in.csv").open("w") as out:
        out.write("uid,time,url\n")
        out.writelines(f"7,{n * 7919 % COLUMNS},/{n * 7919 % COLUMNS}\n" for n in range(COLUMNS))
    design = (ROOT / "mappings" / "history-wide.yaml").read_text()
    hbload.write("m.yaml", design.replace("time: timestamp", "time: int64"))
    flags = ("--from", "in.csv", "--store", "store", "--memory", "64M")
    assert hbload.peak_memory("load", "m.yaml", *flags) < CAP

    newest, oldest = f"7,{COLUMNS - 1},/{COLUMNS - 1}", "7,0,/0"
    assert streamed(hbload) == (COLUMNS + 1, newest, oldest)
    assert streamed(hbload, "--reverse") == (COLUMNS + 1, oldest, newest)
    count, _, last = streamed(hbload, "--reverse", "--format", "cells")
    assert count == COLUMNS and last.endswith("\t/0")

    for query, urls in [
        (["--where", "uid = 7 and time = 1234567"], ["/1234567"]),
        (["--where", "uid = 7", "--limit", 2], ["/4999999", "/4999998"]),
        (["--row", "\\x00" * 7 + "\\x07", "--limit", 1, "--format", "cells"], ["/4999999"]),
    ]:
        result = hbload.run("get", "store", "web:users", *query, "--explain")
        assert [
            line[line.index("/") :] for line in result.stdout.splitlines() if "/" in line
        ] == urls
        assert explained(result.stderr)["data blocks read"] == 1
