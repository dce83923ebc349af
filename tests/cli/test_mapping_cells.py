"""The bytes that a mapping gives, against values that Python works out by itself."""

import hashlib
import struct
import subprocess
import zlib
from datetime import datetime
from decimal import Decimal

import pytest
import yaml

from support.hbase import unspell


def millis(iso):
    return round(datetime.fromisoformat(iso).timestamp() * 1000)


def int64(number):
    return struct.pack(">q", number)


def big_decimal(text):
    sign, digits, exponent = Decimal(text).as_tuple()
    unscaled = int("".join(map(str, digits))) * (-1) ** sign
    size = (unscaled + (unscaled < 0)).bit_length() // 8 + 1
    return struct.pack(">i", -exponent) + unscaled.to_bytes(size, "big", signed=True)


def write(hbload, rows, columns, table, **source):
    hbload.write("data.csv", "\n".join([",".join(columns), *rows]) + "\n")
    source = {"from": "data.csv", "columns": columns, **source}
    text = yaml.safe_dump({"source": source, "tables": {"t": table}}, sort_keys=False)
    hbload.write("m.yaml", text)


def load(hbload, rows, columns, table, **source):
    """The cells, as row, column and value."""
    write(hbload, rows, columns, table, **source)
    hbload.load("m.yaml")
    return [(unspell(cell[0]), unspell(cell[1]), unspell(cell[4])) for cell in hbload.cells("t")]


def design(key="k", **family):
    return {"key": key, "families": {"d": family}}


NOON = millis("2024-03-05T12:00:00.250+00:00")

# The type, the source's text, then: binary, text, Sqoop's, and what protoc prints.
TYPES = [
    ("int8", "-128", b"\x80", "-128", "-128", "-128"),
    ("int16", "-2", struct.pack(">h", -2), "-2", "-2", "-2"),
    ("int32", "+007", struct.pack(">i", 7), "7", "7", "7"),
    ("int64", str(-(2**63)), int64(-(2**63)), *[str(-(2**63))] * 3),
    ("uint8", "255", b"\xff", "255", "255", "255"),
    ("uint16", "65535", b"\xff\xff", *["65535"] * 3),
    ("uint32", "4294967295", b"\xff" * 4, *["4294967295"] * 3),
    ("uint64", str(2**64 - 1), b"\xff" * 8, *[str(2**64 - 1)] * 3),
    ("float32", "0.1", struct.pack(">f", 0.1), "0.1", "0.1", "0.1"),
    ("float64", "-12500000", struct.pack(">d", -12.5e6), "-12500000", "-1.25E7", "-12500000"),
    ("decimal(8,2)", "-1.5", big_decimal("-1.50"), "-1.50", "-1.50", '"-1.50"'),
    ("decimal", "128.0", big_decimal("128"), "128", "128", '"128"'),
    ("bool", "true", b"\xff", "true", "true", "true"),
    ("string", "é", "é".encode(), "é", "é", r'"\303\251"'),
    ("bytes", "ab", b"ab", "ab", "61 62", '"ab"'),
    ("date", "1969-12-31", int64(-86400000), "1969-12-31", "1969-12-31", "-86400000"),
    (
        "timestamp",
        "2024-03-05 20:00:00.25",
        int64(NOON),
        "2024-03-05T12:00:00.250Z",
        "2024-03-05 20:00:00.25",
        str(NOON),
    ),
    (
        "timestamp_us",
        "2024-03-05 20:00:00",
        int64((NOON - 250) * 1000),
        "2024-03-05T12:00:00.000000Z",
        "2024-03-05 20:00:00.0",
        str((NOON - 250) * 1000),
    ),
]
COLUMNS = {f"c{at:02}": case[0] for at, case in enumerate(TYPES)}
ROW = ",".join(case[1] for case in TYPES)


@pytest.mark.parametrize(("style", "at"), [("binary", 2), ("text", 3), ("sqoop", 4)])
def test_every_type_in_a_key_and_a_cell(hbload, style, at):
    table = design(" + '|' + ".join(COLUMNS), columns=list(COLUMNS), values=style)
    cells = load(hbload, [ROW], COLUMNS, table, timezone="Asia/Shanghai")
    assert {cell[0] for cell in cells} == {b"|".join(case[2] for case in TYPES)}
    assert [cell[2] for cell in cells] == [
        case[at] if style == "binary" else case[at].encode() for case in TYPES
    ]


def test_protoc_reads_a_packed_cell_with_our_proto_file(hbload):
    numbers = [*range(1, len(TYPES)), 2**29 - 1]
    fields = dict(reversed(list(zip(numbers, COLUMNS, strict=True))))
    rows = [f"a,{ROW}", "b" + "," * len(TYPES), "c,0" + "," * (len(TYPES) - 1)]
    table = design(packed={"p": fields})
    cells = load(hbload, rows, {"k": "string", **COLUMNS}, table, timezone="Asia/Shanghai")
    hbload.write("t.proto", hbload.run("schema", "m.yaml", "--proto").stdout)

    def protoc(action, content):
        command = ["protoc", f"--{action}=TDP", "t.proto"]
        return subprocess.check_output(command, input=content, cwd=hbload.folder)

    decoded = protoc("decode", cells[0][2])
    expected = [f"{name}: {case[5]}" for name, case in zip(COLUMNS, TYPES, strict=True)]
    assert decoded.decode().splitlines() == expected
    assert protoc("encode", decoded) == cells[0][2]
    assert cells[1:] == [(b"b", b"d:_0", b""), (b"c", b"d:p", b"\x08\x00")]


FUNCTIONS = {
    "text(n)": b"-12",
    "text(at)": b"2024-03-05T12:00:00.250Z",
    "text(at, '%Y%m%d %H:%M')": b"20240305 17:30",
    "text(day, '%Y/%m/%d')": b"2024/03/05",
    "pad(u, 5)": b"00123",
    "pad(s, 10)": " É中x".encode().ljust(10, b"\0"),
    "reverse(u)": b"321",
    "reverse(s)": "x中É ".encode(),
    "reverse(bytes(u))": b"\x7b\0",
    "left(s, 3)": " É中".encode(),
    "left(md5(s), 2)": hashlib.md5(" É中x".encode()).digest()[:2],
    "left(u, 9)": b"123",
    "inverse(at)": int64(2**63 - 1 - NOON),
    "inverse(n)": struct.pack(">Q", 2**63 - 1 + 12),
    "ordered(n)": struct.pack(">I", 2**31 - 12),
    "ordered(u)": b"\0\x7b",
    "ordered(f)": bytes(255 - byte for byte in struct.pack(">d", -1.5)),
    "ordered(at)": struct.pack(">Q", 2**63 + NOON),
    "salt(256, n)": bytes([zlib.crc32(struct.pack(">i", -12)) % 256]),
    "salt(7, u, s)": bytes([zlib.crc32(b"\0\x7b" + " É中x".encode()) % 7]),
    "hex(md5(n))": hashlib.md5(struct.pack(">i", -12)).hexdigest().encode(),
    "trunc(at, 'second')": int64(NOON - 250),
    "trunc(at, 'hour')": int64(millis("2024-03-05T17:00+05:30")),
    "trunc(at, 'day')": int64(millis("2024-03-05T00:00+05:30")),
    "trunc(at, 'year')": int64(millis("2024-01-01T00:00+05:30")),
    "trunc(day, 'month')": int64(millis("2024-03-01T00:00+00:00")),
    "trunc(us, 'ms')": int64(NOON),
    "date(trunc(at, 'day'))": int64(millis("2024-03-05T00:00+00:00")),
    "millis(us)": int64(NOON),
    "timestamp(u)": int64(123),
    "lower(s)": " é中x".encode(),
    "UPPER(S)": " É中X".encode(),
    "trim(s)": "É中x".encode(),
    "coalesce(nothing, n)": struct.pack(">i", -12),
    "coalesce(nothing, 5)": struct.pack(">i", 5),
    "int8(n)": b"\xf4",
    "float32(f)": struct.pack(">f", -1.5),
    "decimal(f, 5, 2)": big_decimal("-1.50"),
    "'it''s' + x'00FF' + int16(1)": b"it's\0\xff\0\1",
    "n < 0 and u in (1, 123)": b"\xff",
    "7": int64(7),
}


def test_every_function(hbload):
    columns = {"n": "int32", "u": "uint16", "f": "float64", "s": "string", "nothing": "int32"}
    columns |= {"at": "timestamp", "us": "timestamp_us", "day": "date"}
    row = "-12,123,-1.5, É中x,,2024-03-05 17:30:00.25,2024-03-05 17:30:00.250999,2024-03-05"
    cells = {f"{at:02}": expression for at, expression in enumerate(FUNCTIONS)}
    cells["none"] = "md5(s + nothing)"
    got = load(hbload, [row], columns, design("n", columns=cells), timezone="Asia/Kolkata")
    assert dict(zip(FUNCTIONS, [cell[2] for cell in got], strict=True)) == FUNCTIONS


@pytest.mark.parametrize(
    ("key", "stored"),
    [
        ("n + s", []),
        ("reverse(pad(n, 3)) + hex(s)", []),
        ("salt(4, n) + md5(s)", ["N", "S"]),
        ("ordered(n) + lower(s)", ["S"]),
    ],
)
def test_star_is_all_that_the_key_cannot_give_back(hbload, key, stored):
    columns = {"N": "int32", "S": "string", "odd name": "string"}
    cells = load(hbload, ["1,a,b"], columns, design(key, columns="*"))
    assert [cell[1].decode() for cell in cells] == [f"d:{name}" for name in [*stored, "odd name"]]


def test_qualifiers_are_spelled_as_typed(hbload):
    listed = ["NAME", "odd name", {"": "name", r"\x00": '"odd name" + name', "q": "odd name"}]
    columns = {"k": "string", "name": "string", "odd name": "string"}
    cells = load(hbload, ["k,a,b"], columns, design(columns=listed))
    assert [cell[1:] for cell in cells] == [
        (b"d:", b"a"),
        (b"d:\0", b"ba"),
        (b"d:NAME", b"a"),
        (b"d:odd name", b"b"),
        (b"d:q", b"b"),
    ]


def test_a_name_that_looks_like_a_value(hbload):
    hbload.write("data.csv", "k,2024,driver's,a b\n1,x,y,z\n")
    hbload.write(
        "m.yaml",
        """
        source: {from: data.csv}
        tables:
          t: {key: k, families: {d: {columns: [2024, driver's, '"a b"', {q: "2024", r: 2024}]}}}
        """,
    )
    hbload.load("m.yaml")
    assert [(cell[1], unspell(cell[4])) for cell in hbload.cells("t")] == [
        ("d:2024", b"x"),
        ("d:a b", b"z"),
        ("d:driver's", b"y"),
        ("d:q", b"x"),
        ("d:r", int64(2024)),
    ]


PAIR = {"k": "string", "v": "string"}


def test_null_rows_exist_and_empty_text_is_a_value(hbload):
    table = {"key": "k", "families": {"z": {}, "d": {"columns": ["v"]}}}
    assert load(hbload, ["1,", "2,x", '3,""'], PAIR, table) == [
        (b"1", b"z:_0", b""),
        (b"2", b"d:v", b"x"),
        (b"3", b"d:v", b""),
    ]


def test_wide_value_whose_fields_are_null_is_the_empty_message(hbload):
    table = design("'r'", wide={"qualifier": "k", "value": {1: "v"}})
    assert load(hbload, ["a,", "b,x"], PAIR, table) == [
        (b"r", b"d:a", b""),
        (b"r", b"d:b", b"\x0a\x01x"),
    ]


def test_counters(hbload):
    table = design(counters={"rows": 1, "sum": "n", "large": "n > 5"})
    cells = load(hbload, ["a,7", "a,", "a,-2"], {"k": "string", "n": "int8"}, table)
    assert [cell[1:] for cell in cells] == [
        (b"d:large", int64(1)),
        (b"d:rows", int64(3)),
        (b"d:sum", int64(5)),
    ]


def test_negative_numbers_in_keys(hbload):
    cells = load(hbload, ["1", "-1", "0"], {"k": "int32"}, design("ordered(k) + k"))
    assert [cell[0].hex(" ", 4) for cell in cells] == [
        "7fffffff ffffffff",
        "80000000 00000000",
        "80000001 00000001",
    ]


def test_oracle_numbers_keep_every_digit(hbload):
    numbers = ["12.6", "12345678901234567890.123456789"]
    rows = [f"{at},{number}" for at, number in enumerate(numbers)]
    cells = load(hbload, rows, {"k": "string", "v": "decimal"}, design(columns=["v"]))
    assert [cell[2] for cell in cells] == [big_decimal(number) for number in numbers]


def test_zero_dates_are_null_when_listed(hbload):
    rows = ["a,0000-00-00", "b,0007-03-05", "c,2020-00-10"]
    table = design(columns=["v"], values="text")
    cells = load(hbload, rows, {**PAIR, "v": "date"}, table, nulls=["0000-00-00", "2020-00-10"])
    assert [cell[1:] for cell in cells] == [(b"d:_0", b""), (b"d:v", b"0007-03-05"), (b"d:_0", b"")]


WIDE = {"families": {"d": {"wide": {"qualifier": "v", "value": "k"}}}}

# The type of v, its design, a sound v, a bad v, and what the message holds.
BAD_ROWS = [
    ("int64", {}, "1", "12.6", 'column "v"', "12.6"),
    ("int64", {}, "1", "12345678901234567890.123456789", 'column "v"'),
    ("date", {}, "0007-03-05", "0000-00-00", 'column "v"', "0000-00-00"),
    ("date", {}, "0007-03-05", "2020-00-10", 'column "v"', "2020-00-10"),
    ("string", {"key": "v + '_' + k"}, "a", "a_b", '"a_b"', '"_"', "ambiguous_key"),
    ("string", {"key": "v + '--' + k"}, "a-b", "a-", '"a-"'),
    ("string", {"key": "md5(v + '_' + k)"}, "a", "a_b", '"a_b"'),
    ("string", {"key": "k + '-' + upper(v)"}, "a", "", 'column "v" is NULL', "coalesce(v"),
    ("string", {"key": "v"}, "a", '""', "is empty"),
    ("string", {"key": "v"}, "a" * 32767, "a" * 32768, "32768 bytes", "md5"),
    ("string", {"key": "pad(v, 2)"}, "é", "éa", "longer than 2 bytes"),
    ("int32", {"key": "pad(v, 2)"}, "99", "100", "pad(v, 2)", "100"),
    ("int32", {"key": "pad(v, 2)"}, "0", "-1", "negative", "ordered"),
    ("int32", {"key": "int8(v)"}, "127", "128", "int8(v)", "128"),
    ("uint64", {"key": "inverse(v)"}, str(2**63 - 1), str(2**63), "int64 maximum"),
    ("date", {"key": "text(v)"}, "9999-12-31", "+10000-01-01", "usual 10 bytes"),
    (
        "date",
        {"key": "text(v) + k", "ambiguous_key": "allow"},
        "0001-01-01",
        "-0005-01-01",
        "usual",
    ),
    ("string", WIDE, '""', "", "the qualifier needs it"),
    ("string", WIDE, "_1", "_0", "marks a row with no cells"),
    ("timestamp", {"timestamp": "v"}, "1970-01-01", "1969-12-31", "before 1970"),
    ("timestamp", {"timestamp": "v"}, "1970-01-01", "", "the timestamp needs it"),
    ("timestamp_us", {"timestamp": "v"}, "2024-03-05", "2024-03-05 00:00:00.0001", "trunc("),
    ("int64", {"timestamp": "v"}, "0", str(2**63 - 1), "too large"),
]


@pytest.mark.parametrize("case", BAD_ROWS, ids=[f"{case[0]} {case[4]}" for case in BAD_ROWS])
def test_bad_row(hbload, case):
    kind, table, sound, bad, *parts = case
    write(hbload, [f"1,{sound}", f"2,{bad}"], {**PAIR, "v": kind}, design(columns=["v"]) | table)
    message = hbload.load("m.yaml", code=1)["stderr"]
    for part in ["data.csv:3", *parts]:
        assert part in message
    counts = hbload.load("m.yaml", "--max-rejects", 1)["tables"]["t"]
    assert (counts["rows_loaded"], counts["rows_rejected"]) == (1, 1)


def test_ambiguous_key_can_be_allowed(hbload):
    table = design("k + '_' + v", columns="*") | {"ambiguous_key": "allow"}
    assert load(hbload, ["a_b,c"], PAIR, table) == [
        (b"a_b_c", b"d:k", b"a_b"),
        (b"a_b_c", b"d:v", b"c"),
    ]


def test_a_table_and_its_index_never_disagree(hbload):
    hbload.write("data.csv", "k,kind,n\n1,a,5\n2,a,x\n3,b,x\n")
    hbload.write(
        "m.yaml",
        """
        source: {from: data.csv, columns: {n: int32}}
        tables:
          all: {key: k, families: {d: {}}}
          some: {key: n + k, where: "kind = '${kind}'", families: {d: {}}}
        """,
    )
    hbload.load("m.yaml", "--max-rejects", 1, env={"kind": "a"})
    assert [cell[0] for cell in hbload.cells("all")] == ["1", "3"]
    assert [cell[0] for cell in hbload.cells("some")] == [r"\x00\x00\x00\x051"]


def test_a_variable_stays_text(hbload):
    sly = "x' or k != ': {#"
    table = design() | {"where": "v = '${v}'"}
    write(hbload, [f"1,{sly}", "2,y"], PAIR, table)
    hbload.load("m.yaml", "--set", "v=y", "--set", f"v={sly}", env={"v": "y"})
    assert [cell[0] for cell in hbload.cells("t")] == ["1"]
