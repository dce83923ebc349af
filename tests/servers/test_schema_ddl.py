"""The real HBase shell runs what `schema --ddl` prints."""

import yaml

from support.hbase import needs

SPLITS = [b"01", b"it's", b'"#{1 + 1}"', b"\\x41\\", b"\x80\x00", bytes(range(256))]
ODD_FAMILY = 'it\'s "#{é}"'


def settings(compression="GZ", encoding="NONE", bloom="ROW", size=65536, versions=1, ttl=2**31 - 1):
    return {
        "COMPRESSION": compression,
        "DATA_BLOCK_ENCODING": encoding,
        "BLOOMFILTER": bloom,
        "BLOCKSIZE": str(size),
        "VERSIONS": str(versions),
        "TTL": str(ttl),
    }


def test_the_table_has_exactly_the_mappings_splits_and_settings(hbload, hbase):
    needs("zstd")
    tables = {
        "ddl_space:split.table-1": {
            "key": "k",
            "splits": ["".join(f"\\x{byte:02x}" for byte in split) for split in SPLITS],
            "families": {"d": {}},
        },
        "ddl_space:settings": {
            "key": "k",
            "families": {
                "a": {"compression": "zstd", "encoding": "fast_diff", "versions": 3, "ttl": "2h"},
                "b": {"compression": "lz4", "encoding": "row_index_v1", "bloom": "rowcol"},
                "c": {"compression": "snappy", "block_size": "8K"},
                ODD_FAMILY: {"compression": "none", "bloom": "none"},
            },
        },
    }
    hbload.write("m.yaml", yaml.safe_dump({"tables": tables}))
    statements = hbload.run("schema", "m.yaml", "--ddl").stdout
    # The namespace may exist already.
    hbase.shell(statements.splitlines(keepends=True)[0] + statements)

    split = hbase.table("ddl_space:split.table-1")
    assert split.splits() == sorted(SPLITS)
    assert split.describe() == {"d": settings()}
    split.drop()
    assert hbase.table("ddl_space:settings").describe() == {
        "a": settings("ZSTD", "FAST_DIFF", versions=3, ttl=7200),
        "b": settings("LZ4", "ROW_INDEX_V1", "ROWCOL"),
        "c": settings("SNAPPY", size=8192),
        ODD_FAMILY: settings("NONE", bloom="NONE"),
    }
