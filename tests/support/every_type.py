"""A table `every_type`, keyed on `id`, with a column of each built-in type at its extremes.

Each column lists its declaration, the type it must get, and its values: an SQL literal with what
`scan --format jsonl` must give back. A bare string stands for itself on both sides. Rows past the
end of a column's list hold NULL, and the last row is all NULL. Every value here survives a dump,
so MySQL's FLOAT has only six digits.
"""

import base64
from dataclasses import dataclass
from typing import Any

TRICKY = 'a\tb\nc\r\\N \\. "q" `b` ;-- /* é 中 😀 '


@dataclass
class Column:
    declaration: str
    type: str
    values: list[tuple[str, Any]]


def column(declaration: str, type: str, *values: Any) -> Column:
    def pair(value: Any) -> tuple[str, Any]:
        if isinstance(value, tuple):
            return value
        if isinstance(value, str):
            return "'" + value.replace("'", "''") + "'", value
        return repr(value), value

    return Column(declaration, type, [pair(value) for value in values])


def text(declaration: str, *values: Any) -> Column:
    return column(declaration, "string", *values)


def signed(declaration: str, type: str, bits: int) -> Column:
    return column(declaration, type, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1, 0, -1)


def unsigned(declaration: str, type: str, bits: int) -> Column:
    return column(declaration, type, 0, 2**bits - 1, 2 ** (bits - 1))


def binary(literal: str, data: bytes) -> tuple[str, str]:
    return literal.format(data.hex()), base64.b64encode(data).decode()


def utf8(value: str) -> tuple[str, str]:
    """A MySQL literal that means the same under every sql_mode."""
    return f"_utf8mb4 x'{value.encode().hex()}'", value


def rows(columns: dict[str, Column], side: int = 1) -> list[dict[str, Any]]:
    """As `scan` must give them; or, for side 0, their literals."""
    count = max(len(column.values) for column in columns.values()) + 1
    return [
        {"id": row}
        | {n: c.values[row][side] if row < len(c.values) else None for n, c in columns.items()}
        for row in range(count)
    ]


def table_sql(columns: dict[str, Column]) -> str:
    declarations = "".join(f", {name} {column.declaration}" for name, column in columns.items())
    tuples = (
        ", ".join("null" if literal is None else str(literal) for literal in row.values())
        for row in rows(columns, side=0)
    )
    return f"create table every_type (id integer primary key{declarations});\n" + "".join(
        f"insert into every_type values ({values});\n" for values in tuples
    )


ALL_BYTES = bytes(range(256))
DOUBLES = (1.7976931348623157e308, -5e-324, 0.1, 0.30000000000000004)
UUID = "123e4567-e89b-12d3-a456-426614174000"

POSTGRES_COLUMNS = {
    "c_smallint": signed("smallint", "int16", 16),
    "c_integer": signed("integer", "int32", 32),
    "c_bigint": signed("bigint", "int64", 64),
    "c_oid": unsigned("oid", "uint32", 32),
    "c_real": column("real", "float32", 3.4028235e38, -1e-45, 0.010516252, ("'-0'", -0.0)),
    "c_double": column("double precision", "float64", *DOUBLES),
    "c_odd_double": column(
        "float8", "float64", ("'NaN'", "NaN"), ("'inf'", "Infinity"), ("'-inf'", "-Infinity")
    ),
    "c_numeric": column(
        "numeric",
        "decimal",
        "12345678901234567890.123456789",
        "-0." + "0" * 200 + "1",
        "1" + "0" * 300,
        ("1.500", "1.5"),
        ("0.00", "0"),
        "10000",
    ),
    "c_fixed": column("numeric(8,2)", "decimal(8,2)", "999999.99", "-0.01", ("5", "5.00")),
    "c_rounded": column("numeric(3,-2)", "decimal", ("12345", "12300")),
    "c_boolean": column("boolean", "bool", True, False),
    "c_bytea": column("bytea", "bytes", binary(r"'\x{}'", ALL_BYTES), binary(r"'\x{}'", b"")),
    "c_date": column(
        "date", "date", "0001-01-01", "9999-12-31", "1969-12-31", "1582-10-10", "2024-02-29"
    ),
    "c_timestamp": column(
        "timestamp",
        "timestamp_us",
        "0001-01-01T00:00:00.000000Z",
        "9999-12-31T23:59:59.999999Z",
        "1969-12-31T23:59:59.999999Z",
    ),
    "c_timestamp3": column("timestamp(3)", "timestamp", "1969-12-31T23:59:59.999Z"),
    "c_timestamptz": column(
        "timestamptz",
        "timestamp_us",
        ("'2024-03-05 08:00:00.000001+05:30'", "2024-03-05T02:30:00.000001Z"),
        "1800-01-01T00:00:00.000000Z",
    ),
    "c_timestamptz0": column("timestamptz(0)", "timestamp", "2038-01-19T03:14:08.000Z"),
    "c_text": text("text", TRICKY, "", "it's", "NULL", "x" * 70000),
    "c_varchar": text("varchar(5)", "ééééé", " a "),
    "c_char": text("char(4)", ("'a'", "a   "), ("''", "    ")),
    "c_name": text("name", "a name"),
    "c_one_char": text('"char"', "x", ""),
    "c_uuid": text("uuid", UUID, "ffffffff-ffff-ffff-ffff-ffffffffffff"),
    "c_json": text("json", '{"b":  1, "a": "\\n"}', "null"),
    "c_jsonb": text("jsonb", ("""'{"b":1,"a":[1.50]}'""", '{"a": [1.50], "b": 1}'), "null"),
    "c_jsonpath": text("jsonpath", '$."a"[*]'),
    "c_xml": text("xml", "<a b='1'>é</a>"),
    "c_money": text("money", "-$92,233,720,368,547,758.08", "$1.50"),
    "c_time": text("time", "00:00:00", "24:00:00", "23:59:59.999999"),
    "c_timetz": text("timetz", "12:00:00+15:59", "00:00:00.5-08"),
    "c_interval": text("interval", "178000000 years", "-1 years -2 mons +3 days -04:05:06.000007"),
    "c_bit": text("bit(9)", "100000001"),
    "c_varbit": text("varbit", "0101", ""),
    "c_inet": text("inet", "192.0.2.1", "2001:db8::1/64"),
    "c_cidr": text("cidr", "192.0.2.0/24"),
    "c_macaddr": text("macaddr", "08:00:2b:01:02:03"),
    "c_macaddr8": text("macaddr8", "08:00:2b:01:02:03:04:05"),
    "c_point": text("point", "(0.30000000000000004,-1e+300)"),
    "c_line": text("line", "{1,-1,0}"),
    "c_lseg": text("lseg", "[(0,0),(1,1)]"),
    "c_box": text("box", "(1,1),(0,0)"),
    "c_path": text("path", "[(0,0),(1,1),(2,0)]"),
    "c_polygon": text("polygon", "((0,0),(1,1),(2,0))"),
    "c_circle": text("circle", "<(0,0),2>"),
    "c_tsvector": text("tsvector", "'cat':3 'fat':2A"),
    "c_tsquery": text("tsquery", "'fat' & !'rat'"),
    "c_lsn": text("pg_lsn", "FFFFFFFF/FFFFFFFF"),
    "c_snapshot": text("pg_snapshot", "10:20:10,14"),
    "c_tid": text("tid", "(4294967295,65535)"),
    "c_xid8": text("xid8", "18446744073709551615"),
    "c_regtype": text("regtype", "integer"),
    "c_int4range": text("int4range", "[1,5)", "empty", "(,)"),
    "c_daterange": text("daterange", "[2024-03-05,infinity)"),
    "c_tstzrange": text("tstzrange", '["2024-03-05 08:00:00+00",)'),
    "c_multirange": text("nummultirange", "{[1.5,2),[3,4]}"),
    "c_integers": text("integer[]", "{1,NULL,3}", "{}", "[0:1][1:1]={{1},{2}}"),
    "c_texts": text("text[]", '{"a b","NULL",NULL,"\\\\"}'),
    "c_byteas": text("bytea[]", '{"\\\\x00ff"}'),
    "c_enum": text("mood", "so so"),
    "c_composite": text("pair", '(1,"a b")', "(,)"),
    "c_domain": column("price", "decimal(6,3)", ("1.5", "1.500")),
    "c_nested_domain": column("discount", "decimal(6,3)", "0.250"),
}

POSTGRES_SQL = """
create type mood as enum ('good', 'so so');
create type pair as (a integer, b text);
create domain price as numeric(6,3) check (value >= 0);
create domain discount as price check (value < 1);
""" + table_sql(POSTGRES_COLUMNS)

POINT = bytes.fromhex("00000000 01 01000000 000000000000f03f 0000000000000040")

MYSQL_COLUMNS = {
    "c_tinyint": signed("tinyint", "int8", 8),
    "c_smallint": signed("smallint", "int16", 16),
    "c_mediumint": signed("mediumint", "int32", 24),
    "c_int": signed("int", "int32", 32),
    "c_bigint": signed("bigint", "int64", 64),
    "c_utinyint": unsigned("tinyint unsigned", "uint8", 8),
    "c_usmallint": unsigned("smallint unsigned", "uint16", 16),
    "c_umediumint": unsigned("mediumint unsigned", "uint32", 24),
    "c_uint": unsigned("int unsigned", "uint32", 32),
    "c_ubigint": unsigned("bigint unsigned", "uint64", 64),
    "c_zerofill": column("int(6) zerofill", "uint32", 42),
    "c_boolean": column("boolean", "int8", 1, 0, 5),
    "c_bit": column("bit(1)", "uint64", 1, 0),
    "c_bit9": unsigned("bit(9)", "uint64", 9),
    "c_bit64": unsigned("bit(64)", "uint64", 64),
    "c_year": column("year", "int16", 1901, 2155, 0),
    "c_float": column("float", "float32", 3.40282e38, -1.17549e-38, 0.1),
    "c_double": column("double", "float64", *DOUBLES),
    "c_decimal": column(
        "decimal(65,30)", "decimal(65,30)", "9" * 35 + "." + "9" * 30, "-0." + "0" * 29 + "1"
    ),
    "c_whole": column("decimal(65,0)", "decimal(65,0)", "-" + "9" * 65, "0"),
    "c_fraction": column("decimal(4,4)", "decimal(4,4)", "-0.9999"),
    "c_udecimal": column("decimal(8,2) zerofill", "decimal(8,2)", "999999.99", ("5", "5.00")),
    "c_date": column("date", "date", "0007-03-05", "9999-12-31", "1969-12-31", "1582-10-10"),
    "c_datetime": column(
        "datetime", "timestamp", ("'1000-01-01 00:00:00'", "1000-01-01T00:00:00.000Z")
    ),
    "c_datetime3": column(
        "datetime(3)", "timestamp", ("'1969-12-31 23:59:59.999'", "1969-12-31T23:59:59.999Z")
    ),
    "c_datetime6": column(
        "datetime(6)",
        "timestamp_us",
        ("'9999-12-31 23:59:59.999999'", "9999-12-31T23:59:59.999999Z"),
    ),
    "c_timestamp": column(
        "timestamp null", "timestamp", ("'1970-01-01 00:00:01'", "1970-01-01T00:00:01.000Z")
    ),
    "c_timestamp6": column(
        "timestamp(6) null",
        "timestamp_us",
        ("'2038-01-19 03:14:07.999999'", "2038-01-19T03:14:07.999999Z"),
    ),
    "c_time": text("time", "-838:59:59", "838:59:59", "00:00:00"),
    "c_time2": text("time(2)", "-00:00:00.05", "24:00:00.00"),
    "c_char": text("char(4)", ("'a '", "a"), ""),
    "c_varchar": text("varchar(60)", utf8(TRICKY), "", "it's", "NULL", utf8("\0\x1a%_")),
    "c_latin1": text("varchar(9) character set latin1", "€ÿ"),
    "c_gbk": text("varchar(9) character set gbk", "中文乗"),
    "c_utf16": text("varchar(9) character set utf16", "😀"),
    "c_collated": text("varchar(9) collate utf8mb4_bin", "Aa"),
    "c_tinytext": text("tinytext", "t"),
    "c_text": text("text", "é" * 300),
    "c_mediumtext": text("mediumtext", "x" * 70000),
    "c_longtext": text("longtext", ""),
    "c_binary": column("binary(3)", "bytes", binary("x'61'", b"a\0\0")),
    "c_varbinary": column("varbinary(256)", "bytes", binary("x'{}'", ALL_BYTES), binary("''", b"")),
    "c_tinyblob": column("tinyblob", "bytes", binary("x'{}'", b"'\\")),
    "c_blob": column("blob", "bytes", binary("x'{}'", ALL_BYTES * 3)),
    "c_mediumblob": column("mediumblob", "bytes", binary("x'{}'", b"\xff")),
    "c_longblob": column("longblob", "bytes", binary("x'{}'", b"\0")),
    "c_enum": text("enum('b','a (1)','')", "a (1)", ""),
    "c_set": text("set('x','y','z')", "x,z", ""),
    "c_json": text("json", '{"a": [1, "é"]}', "null"),
    "c_point": column("point", "bytes", binary("point(1, 2)", POINT)),
    "c_geometry": column("geometry", "bytes", binary("point(1, 2)", POINT)),
}

MARIADB_COLUMNS = MYSQL_COLUMNS | {
    "c_uuid": text("uuid", UUID),
    "c_inet4": text("inet4", "192.0.2.1"),
    "c_inet6": text("inet6", "2001:db8::1"),
}

MYSQL_SQL = "set time_zone = '+00:00';\n" + table_sql(MYSQL_COLUMNS)
MARIADB_SQL = "set time_zone = '+00:00';\n" + table_sql(MARIADB_COLUMNS)
