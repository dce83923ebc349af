"""The zstd frames that hbload encodes itself, read by a decoder that is not libzstd."""

import random

from support.hbase import needs
from support.loads import hfiles, load_rows, write_mapping

# libzstd states a block's size in two bytes; our own frames take four.
OWN_FRAME = bytes.fromhex("28b52ffd a0")


def test_hbase_reads_frames_of_fixed_width_rows(hbase, hbload):
    needs("zstd")
    table = hbase.create({"d": {"COMPRESSION": "ZSTD"}})
    family = {"packed": {"p": {"1": "a", "2": "b"}}, "compression": "zstd", "block_size": 16384}
    write_mapping(hbload, {"k": "int64", "a": "float64", "b": "float64"}, families={"d": family})
    draw = random.Random(1)
    keys = draw.sample(range(1 << 36), 20000)
    load_rows(hbload, [f"{key},{100 + draw.random()},{30 + draw.random()}" for key in keys])
    (path,) = hfiles(hbload.folder / "store")
    assert path.read_bytes().count(OWN_FRAME) > 20
    table.load_store(hbload.folder / "store", "t")
    assert table.scan() == hbload.cells("t")
