"""The zstd frames that hbload encodes itself, read by a decoder that is not libzstd."""

from support.hbase import needs
from support.loads import hfiles, load_rows, many_rows, write_mapping

# libzstd states a block's size in two bytes; our own frames take four.
OWN_FRAME = bytes.fromhex("28b52ffd a0")


def test_hbase_reads_frames_of_fixed_width_rows(hbase, hbload):
    needs("zstd")
    table = hbase.create({"d": {"COMPRESSION": "ZSTD"}})
    family = {"columns": ["b"], "compression": "zstd", "block_size": 16384}
    write_mapping(hbload, families={"d": family})
    load_rows(hbload, many_rows(20000))
    (path,) = hfiles(hbload.folder / "store")
    assert path.read_bytes().count(OWN_FRAME) > 20
    table.load_store(hbload.folder / "store", "t")
    assert table.scan() == hbload.cells("t")
