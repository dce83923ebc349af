"""A plain pg_dump and a mysqldump of the benchmark table, beside our own load of it from CSV."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench.harness import TRACK, Bench

STATEMENT_BYTES = 700_000  # of CSV, which gives mysqldump's statements of about 1 MB


def copy_text(lines: list[bytes]) -> bytes:
    return b"".join(lines).replace(b",", b"\t")


def extended_insert(lines: list[bytes]) -> bytes:
    rows = (b"(%s,'%s',%s)" % tuple(line[:-1].split(b",", 2)) for line in lines)
    return b"INSERT INTO `vehicles` VALUES " + b",".join(rows) + b";\n"


@dataclass
class Form:
    name: str
    opening: str
    spell: Callable[[list[bytes]], bytes]
    closing: str


FORMS = [
    Form(
        "pg_dump",
        "-- PostgreSQL database dump\n-- Dumped by pg_dump version 15\n"
        "CREATE TABLE public.vehicles (car_id integer, create_at timestamp(3) without time zone,"
        " org_id smallint, type smallint, x double precision, y double precision);\n"
        "COPY public.vehicles (car_id, create_at, org_id, type, x, y) FROM stdin;\n",
        copy_text,
        "\\.\n-- PostgreSQL database dump complete\n",
    ),
    Form(
        "mysqldump",
        "-- MySQL dump 10.13\n/*!40101 SET NAMES utf8mb4 */;\n"
        "CREATE TABLE `vehicles` (`car_id` int, `create_at` datetime(3), `org_id` smallint,"
        " `type` tinyint, `x` double, `y` double) ENGINE=InnoDB;\n",
        extended_insert,
        "-- Dump completed\n",
    ),
]


def dump_of(csv: Path, form: Form) -> Path:
    path = csv.with_suffix(f".{form.name}.sql")
    if not path.exists():
        draft = path.with_suffix(".part")
        with csv.open("rb") as rows, draft.open("wb") as out:
            rows.readline()
            out.write(form.opening.encode())
            while lines := rows.readlines(STATEMENT_BYTES):
                out.write(form.spell(lines))
            out.write(form.closing.encode())
        draft.rename(path)
    return path


def run(bench: Bench) -> None:
    csv = bench.vehicles(bench.rows(10_000_000))
    named = bench.variant("named", "source:\n", "source:\n  table: vehicles\n")
    stamp = ("--timestamp", "1")
    csv_seconds, *dump_seconds = bench.race(
        bench.load("csv", TRACK, "--from", csv, *stamp),
        *(bench.load(form.name, named, "--from", dump_of(csv, form), *stamp) for form in FORMS),
    )
    for form, seconds in zip(FORMS, dump_seconds, strict=True):
        bench.same("digests", bench.table(form.name)["digest"], bench.table("csv")["digest"])
        bench.target(f"{form.name} load / CSV load", seconds / csv_seconds, high=2)
