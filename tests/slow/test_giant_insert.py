"""One INSERT statement, far larger than the memory that the load may use."""

import subprocess

MAPPING = """
    version: 1
    source: {from: '-', format: oracle_sql, table: people, columns: {id: int32, note: string}}
    tables:
      people: {key: id, families: {d: {columns: [note], compression: zstd}}}
"""


def test_one_giant_insert_streams(hbload):
    rows = 1_000_000  # of 1,000 bytes
    hbload.write("m.yaml", MAPPING)
    command = ("load", "m.yaml", "--store", "store", "--memory", "64M")
    load = hbload.start(*command, stdin=subprocess.PIPE)
    load.stdin.write(b"insert into people (id, note) values (0, null)")
    for row in range(1, rows):
        load.stdin.write(b",(%d,'%s')" % (row, b"x" * 990))
    load.stdin.flush()
    with open(f"/proc/{load.pid}/status") as status:
        (peak_kib,) = (int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    load.communicate(b";\n")
    assert load.returncode == 0
    assert peak_kib < 64 * 1024
    assert hbload.run("scan", "store", "people", "--count").stdout == f"{rows}\n"
