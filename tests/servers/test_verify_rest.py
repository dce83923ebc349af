"""`verify --store DIR --rest URL`, against the real gateway."""

import base64
import itertools
import json

import pytest

from support.databases import make_certificate
from support.hbase import load_folders, needs
from support.hbase_proxy import proxy
from support.publishing import load_rows, numbered

SPLITS = ["row00700", "row01400", "s", "t"]  # the last two regions are empty


@pytest.fixture
def table(hbase, hbload):
    needs("rest")
    table = hbase.create({"d": {"COMPRESSION": "GZ"}, "other": {}}, splits=SPLITS)
    load_rows(hbload, table.name, numbered(2000), "--timestamp", 100, splits=SPLITS)
    table.load_store(hbload.folder / "store", table.name)
    yield table
    table.drop()


def verify(hbload, url, *flags, **options):
    result = hbload.run(
        "verify", "--store", "store", "--rest", url, "--report", "report.json", *flags, **options
    )
    return result.stdout + result.stderr + (hbload.folder / "report.json").read_text()


def after_pages(count, act):
    pages = itertools.count(1)
    return lambda request: act() if "?c=" in request.path and next(pages) > count else None


def test_each_change_made_in_hbase_fails_and_names_its_row(hbase, hbload, table):
    table.put("row00001", "other:x", "a family that the store does not have")
    assert "2,000" in verify(hbload, hbase.rest)
    changes = {
        "row00003": lambda row: table.put(row, "d:v", "changed"),
        "row00700": lambda row: table.delete(row, timestamp=200),
        "row00701": lambda row: table.put(row, "d:v", "a701"),  # only the timestamp differs
        "row01399": lambda row: table.put(row, "d:w", "another column"),
        "a-first-row": lambda row: table.put(row, "d:v", "x"),
        "z\\xFF\\x00": lambda row: table.put(row, "d:v", "x"),
    }
    for row, change in changes.items():
        change(row)
        assert row in verify(hbload, hbase.rest, code=1)
    counts = json.loads((hbload.folder / "report.json").read_text())["tables"][table.name]
    assert [counts[f"rows_{kind}"] for kind in ("missing", "extra", "different")] == [1, 2, 3]


def test_a_cell_behind_a_newer_marker_is_missing(hbase, hbload):
    table = hbase.create({"d": {"COMPRESSION": "GZ"}})
    table.delete("hidden", timestamp=200)
    load_rows(hbload, table.name, {"hidden": "v"}, "--timestamp", 100)
    table.load_store(hbload.folder / "store", table.name)
    said = verify(hbload, hbase.rest, code=1)
    assert "hidden" in said and "missing" in said


def test_versions_families_and_rows_that_span_pages(hbase, hbload):
    table = hbase.create({"a": {"VERSIONS": 3}, "a-": {}})
    lines = (f"{n % 2},{n % 1500},{1000 + n},{n}\n" for n in range(6000))
    hbload.write("rows.csv", "k,q,at,v\n" + "".join(lines))
    mapping = f"""
        version: 1
        source: {{from: rows.csv, columns: {{k: int8, q: int32, at: int64, v: int32}}}}
        tables:
          {table.name}:
            key: k
            timestamp: at
            families:
              a: {{wide: {{qualifier: q, value: v}}, versions: 3, compression: none}}
              a-: {{columns: {{'': v}}, compression: none}}
    """
    hbload.load(hbload.write("m.yaml", mapping))
    table.load_store(hbload.folder / "store", table.name)
    verify(hbload, hbase.rest)
    table.put(b"\x01", b"a:\x00\x00\x00\x01", "an older version", timestamp=2501)
    verify(hbload, hbase.rest, code=1)


def test_a_table_that_is_not_there(hbase, hbload):
    load_rows(hbload, "never:made", numbered(1))
    assert "HBase has no table never:made" in verify(hbload, hbase.rest, code=1)


def test_the_gateway_dies_in_mid_scan(hbase, hbload, table):
    gateway, process = hbase.start_gateway()

    def kill():
        process.kill()
        process.wait()

    with proxy(gateway, after_pages(2, kill)) as url:
        assert 'broke off at row "row00143"' in verify(hbload, url, "--threads", 1, code=3)


def test_a_scan_that_ends_early_is_not_taken_for_missing_rows(hbase, hbload, table):
    with proxy(hbase.rest, after_pages(1, lambda: 204)) as url:
        said = verify(hbload, url, "--threads", 1, code=3)
    assert 'row "row00015"' in said and "before the end of the table" in said


def test_a_short_scan_cannot_hide_extra_rows(hbase, hbload):
    """The gateway gives every row of the store, meets a damaged block, and reports a normal end."""
    table = hbase.create({"d": {"COMPRESSION": "GZ"}})
    rows = numbered(3000)
    load_rows(hbload, table.name, rows, "--timestamp", 1, family="block_size: 1024", store="longer")
    (folder,) = load_folders(hbload.folder / "longer", table.name)
    (file,) = (folder / "d").iterdir()
    data = bytearray(file.read_bytes())
    block = data.index(b"DATABLK*", len(data) // 2)
    data[block : block + 8] = b"damaged!"
    file.write_bytes(data)
    table.bulk_load(folder)

    load_rows(hbload, table.name, rows, "--timestamp", 1)
    reached = verify(hbload, hbase.rest, code=3).split('broke off at row "')[1][:8]
    served = {key: value for key, value in rows.items() if key <= reached}
    assert len(served) < len(rows)
    (hbload.folder / "store").rename(hbload.folder / "whole")
    load_rows(hbload, table.name, served, "--timestamp", 1)
    assert "before the end of the table" in verify(hbload, hbase.rest, code=3)
    table.drop()


def test_tls_and_basic_authentication(hbase, hbload, table):
    tls = hbload.folder / "gateway.crt", hbload.folder / "gateway.key"
    make_certificate(*tls)
    wanted = "Basic " + base64.b64encode(b"ann:s3cret/@").decode()
    trust = ("--rest-ca", tls[0])

    def guard(request):
        return None if request.headers["Authorization"] == wanted else 401

    with proxy(hbase.rest, guard, tls) as url:
        as_ann = (url, *trust, "--rest-user", "ann")
        said = [
            verify(hbload, *as_ann, env={"HBLOAD_REST_PASSWORD": "s3cret/@"}),
            verify(hbload, url.replace("//", "//ann:s3cret%2F%40@") + "/", *trust),
            verify(hbload, *as_ann, env={"HBLOAD_REST_PASSWORD": "s3cret"}, code=3),
            verify(hbload, url.replace("//", "//ann:s3cret@"), *trust, code=3),
            verify(hbload, url.replace("//", "//ann:s3cret@"), code=3),
            verify(hbload, url.replace("//", "//ann:s3cret/@@"), *trust, code=2),
        ]
    assert "401" in said[2] and "401" in said[3] and "--rest-ca" in said[4]
    assert "s3cret" not in "".join(said)


def test_a_server_that_is_no_gateway(hbase, hbload):
    load_rows(hbload, "t", numbered(1))
    with proxy(hbase.rest, lambda _: 404) as url:
        assert "not one that HBase's REST gateway gives" in verify(hbload, url, code=3)
