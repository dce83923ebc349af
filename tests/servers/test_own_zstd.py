"""The zstd frames that hbload encodes itself, read by a decoder that is not libzstd."""

import random

import pytest

from support.hbase import needs
from support.loads import hfiles, load_rows, write_mapping

# libzstd states a block's size in two bytes; our own frames take four.
OWN_FRAME = bytes.fromhex("28b52ffd a0")
FIXED = {"k": "int64", "a": "float64", "b": "float64"}
DESIGNS = {
    "rows of one width": (FIXED, {"packed": {"p": {"1": "a", "2": "b"}}}),
    "cells of text": (dict.fromkeys(FIXED, "string"), {"columns": ["a", "b"]}),
}


@pytest.mark.parametrize("design", DESIGNS)
def test_hbase_reads_our_own_frames(hbase, hbload, design):
    needs("zstd")
    table = hbase.create({"d": {"COMPRESSION": "ZSTD"}})
    columns, family = DESIGNS[design]
    family = {**family, "compression": "zstd", "block_size": 16384}
    write_mapping(hbload, columns, families={"d": family})
    draw = random.Random(1)
    keys = draw.sample(range(1 << 36), 12000)
    load_rows(hbload, [f"{key},{100 + draw.random()},{30 + draw.random()}" for key in keys])
    (path,) = hfiles(hbload.folder / "store")
    assert path.read_bytes().count(OWN_FRAME) > 20
    table.load_store(hbload.folder / "store", "t")
    assert table.scan() == hbload.cells("t")
