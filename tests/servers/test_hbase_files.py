"""HBase judges our HFiles, and our reader reads HBase's."""

import random
import re
import shutil
import struct

import pytest

from support.hbase import HBaseError, load_folders, needs, spell

MAPPING = """
    version: 1
    source:
      from: rows.csv
      columns:
        k: {{type: bytes, format: hex}}
        a: {{type: bytes, format: hex}}
        b: string
    tables:
      t:
        key: k
        families:
          d: {{columns: [a, b], {settings}}}
"""
NOISE = random.Random(1).randbytes(5_000_000)


def numbered(count):
    return [(b"row%07d" % n, b"%d" % (n * n), "same" if n % 3 else "") for n in range(count)]


def high_bytes():
    """Of every length modulo 4, since HBase's Bloom hash sign-extends the bytes of the tail."""
    rng = random.Random(2)
    edges = [0x00, 0x01, 0x5C, 0x7F, 0x80, 0x81, 0xFE, 0xFF]
    keys = {bytes(rng.choices(edges, k=rng.randint(1, 9))) for _ in range(500)}
    return [(key, key[::-1], "é") for key in keys | {b"\xff" * 300}]


def long_keys():
    """Keys that HBase cannot shorten, so that few rows give its own index several levels."""
    return [(b"k" * 6000 + b"%05d" % n, b"%d" % n, "") for n in range(1200)]


def big_cells():
    """Above the size at which the block codecs need several chunks, compressible and not."""
    return [(b"row0000100+noise", NOISE[:600_000], ""), (b"row0000200+zeros", bytes(600_000), "")]


def write(hbload, rows, *flags, **settings):
    """Loads the rows into a store, and returns their cells, checked against the rows."""
    lines = (f"{key.hex()},{a.hex()},{b}\n" for key, a, b in rows)
    hbload.write("rows.csv", ("k,a,b\n" + "".join(lines)).encode())
    spelled = ", ".join(f"{name}: {value}" for name, value in settings.items())
    hbload.load(hbload.write("m.yaml", MAPPING.format(settings=spelled)), "--timestamp", 7, *flags)
    cells = hbload.cells("t")
    assert cells == [
        (spell(key), column, "7", "Put", spell(value))
        for key, a, b in sorted(rows)
        for column, value in (("d:a", a), ("d:b", b.encode()))
        if value
    ]
    return cells


def only_file(hbload):
    (folder,) = load_folders(hbload.folder / "store", "t")
    (file,) = (folder / "d").iterdir()
    return file


def index_levels(file):
    """Field 8 of the trailer's protobuf, which follows varints only."""
    data = iter(file.read_bytes()[-4096 + 8 :])

    def varint():
        byte = next(data)
        return byte if byte < 0x80 else byte & 0x7F | varint() << 7

    varint()
    while True:
        tag, value = varint(), varint()
        if tag >> 3 == 8:
            return value


def assert_served(table, cells):
    rows = {}
    for cell in cells:
        rows.setdefault(cell[0], []).append(cell)
    assert table.scan() == cells
    assert table.get(*rows) == cells
    assert table.get(*rows, columns=["d:a"]) == [cell for cell in cells if cell[1] == "d:a"]
    assert table.get(*(row + "\\x00absent" for row in list(rows)[:200])) == []
    assert table.scan(reverse=True) == [cell for row in reversed(rows) for cell in rows[row]]


def judge(hbase, hbload, cells, split_row=None, **family):
    """Without `split_row`, the region splits at the mid-key that our file records."""
    warnings = hbase.checksum_warnings()
    table = hbase.create({"d": family})
    table.bulk_load(only_file(hbload).parents[1])
    assert_served(table, cells)
    table.split(split_row)
    (split,) = table.splits()
    if not split_row:
        assert table.scan(stop=split, limit=1) and table.scan(split, limit=1)
    table.major_compact()
    assert_served(table, cells)
    assert hbase.checksum_warnings() == warnings
    table.drop()


def test_one_cell(hbase, hbload):
    judge(hbase, hbload, write(hbload, [(b"k", b"v", "")]), split_row="m")


def test_an_index_of_three_levels(hbase, hbload):
    cells = write(hbload, numbered(1000), block_size=256)
    assert index_levels(only_file(hbload)) == 3
    judge(hbase, hbload, cells)


def test_a_cell_of_5_mb(hbase, hbload):
    cells = write(hbload, [*numbered(300), (b"row0000100+", NOISE, "")], block_size=1024)
    judge(hbase, hbload, cells)


def test_keys_with_high_bytes(hbase, hbload):
    judge(hbase, hbload, write(hbload, high_bytes(), block_size=1024))


def test_a_bloom_filter_of_several_chunks_from_several_threads(hbase, hbload):
    rows = [(b"%06d" % n, b"v", "") for n in range(120_000)]
    cells = write(hbload, rows, "--threads", 4, block_size=1024)
    assert only_file(hbload).read_bytes().count(b"BLMFBLK2") > 1
    table = hbase.create()
    table.bulk_load(only_file(hbload).parents[1])
    assert table.get(*(cell[0] for cell in cells[::11])) == cells[::11]
    table.drop()


@pytest.mark.parametrize("codec", ["none", "gz", "zstd", "lz4", "snappy", "zstd_jni"])
def test_each_codec(request, hbload, codec):
    needs(codec)
    hbase = request.getfixturevalue("hbase_on_hdfs" if codec == "zstd_jni" else "hbase")
    rows = numbered(400) + high_bytes() + big_cells()
    cells = write(hbload, rows, compression=codec, block_size=4096)
    judge(hbase, hbload, cells, COMPRESSION=codec.removesuffix("_jni").upper())


@pytest.mark.parametrize("server, codec", [("hbase", "zstd_jni"), ("hbase_on_hdfs", "zstd")])
def test_each_server_refuses_the_other_zstd_framing(request, hbload, server, codec):
    needs(codec)
    write(hbload, numbered(10), compression=codec)
    table = request.getfixturevalue(server).create({"d": {"COMPRESSION": "ZSTD"}})
    with pytest.raises(HBaseError, match="CorruptHFileException"):
        table.bulk_load(only_file(hbload).parents[1])


@pytest.mark.parametrize(
    "bloom, encoding",
    [
        ("rowcol", "none"),
        ("none", "none"),
        ("row", "fast_diff"),
        ("rowcol", "fast_diff"),
        ("row", "row_index_v1"),
    ],
)
def test_each_bloom_type_and_encoding(hbase, hbload, bloom, encoding):
    rows = numbered(400) + high_bytes()
    cells = write(hbload, rows, bloom=bloom, encoding=encoding, block_size=2048)
    judge(hbase, hbload, cells, BLOOMFILTER=bloom.upper(), DATA_BLOCK_ENCODING=encoding.upper())


def damaged_copy(hbload, damage):
    file = only_file(hbload)
    copy = shutil.copytree(file.parents[1], hbload.folder / "damaged") / "d" / file.name
    data = bytearray(file.read_bytes())
    damage(data)
    copy.write_bytes(data)
    return copy.parents[1]


def test_the_checksum_check_can_fail(hbase, hbload):
    def flip_first_checksum(data):
        data[struct.unpack_from(">i", data, 29)[0]] ^= 1

    cells = write(hbload, numbered(100))
    warnings = hbase.checksum_warnings()
    table = hbase.create()
    table.bulk_load(damaged_copy(hbload, flip_first_checksum))
    assert table.scan() == cells
    assert len(hbase.checksum_warnings()) > len(warnings)
    table.drop()


@pytest.mark.parametrize("bloom", ["row", "rowcol"])
def test_the_gets_do_consult_our_bloom_filter(hbase, hbload, bloom):
    def clear_bloom_bits(data):
        start = data.index(b"BLMFBLK2")
        (size,) = struct.unpack_from(">i", data, start + 12)
        data[start + 33 : start + 33 + size] = bytes(size)

    cells = write(hbload, numbered(100), compression="none", bloom=bloom)
    table = hbase.create({"d": {"BLOOMFILTER": bloom.upper()}})
    table.bulk_load(damaged_copy(hbload, clear_bloom_bits))
    assert table.scan() == cells
    assert table.get(*(cell[0] for cell in cells), columns=["d:a"]) == []
    table.drop()


@pytest.mark.parametrize(
    "codec, encoding, bloom",
    [
        ("none", "NONE", "ROW"),
        ("gz", "FAST_DIFF", "ROWCOL"),
        ("gz", "ROW_INDEX_V1", "NONE"),
        ("zstd", "NONE", "ROW"),
        ("zstd_jni", "FAST_DIFF", "ROW"),
        ("lz4", "NONE", "ROW"),
        ("snappy", "NONE", "ROW"),
    ],
)
def test_we_read_what_hbase_writes(request, hbload, codec, encoding, bloom):
    needs(codec)
    hbase = request.getfixturevalue("hbase_on_hdfs" if codec == "zstd_jni" else "hbase")
    family = {
        "COMPRESSION": codec.removesuffix("_jni").upper(),
        "DATA_BLOCK_ENCODING": encoding,
        "BLOOMFILTER": bloom,
        "BLOCKSIZE": 1024,
        "VERSIONS": 2,
    }
    table = hbase.create({"d": family})
    rows = numbered(500) + high_bytes() + big_cells() + (long_keys() if codec == "none" else [])
    table.put_all([(key, "d:a", a) for key, a, _ in rows], timestamp=5)
    table.put_all([(key, b"d:a", b"") for key, _, _ in rows[:100]], timestamp=6)
    table.put(b"row0000007", "d:", "no qualifier")
    table.delete(b"row0000300x", "d:a", timestamp=3)
    table.delete(b"row0000301x", timestamp=3)
    table.flush()
    (file,) = table.files()
    printed = hbload.run("inspect", hbase.fetch(file), "--cells").stdout
    assert [tuple(line.split("\t")) for line in printed.splitlines()] == table.scan(raw=True)
    table.drop()


def test_hbases_own_tool_reads_the_file(hbase, hbload):
    cells = write(hbload, high_bytes(), block_size=1024)
    printed = hbase.run("hfile", "-v", "-m", "-f", only_file(hbload).as_uri())
    assert f"Scanned kv count -> {len(cells)}" in printed
    assert re.search(r"BLOOM_FILTER_TYPE = ROW\b", printed)
