"""The benchmark table as SQL Developer's INSERT script, beside our own load of it from CSV."""

from bench.bench_dumps import Form, dump_of
from bench.harness import TRACK, Bench

MONTHS = b"JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split()
INSERT = (
    b"Insert into IOV.VEHICLES (CAR_ID,CREATE_AT,ORG_ID,TYPE,X,Y) values "
    b"(%s,to_timestamp('%s-%s-%s %02d.%s.%s000000 %s','DD-MON-RR HH.MI.SSXFF AM'),%s);\n"
)


def insert(line: bytes) -> bytes:
    car, when, rest = line[:-1].split(b",", 2)
    hour = int(when[11:13])
    date = (when[8:10], MONTHS[int(when[5:7]) - 1], when[2:4])
    clock = ((hour + 11) % 12 + 1, when[14:16], when[17:], b"AM" if hour < 12 else b"PM")
    return INSERT % (car, *date, *clock, rest)


SCRIPT = Form(
    "oracle",
    "REM INSERTING into IOV.VEHICLES\nSET DEFINE OFF;\n",
    lambda lines: b"".join(map(insert, lines)),
    "",
)


def run(bench: Bench) -> None:
    csv = bench.vehicles(bench.rows(10_000_000))
    script = dump_of(csv, SCRIPT)
    named = bench.variant("named", "source:\n", "source:\n  table: vehicles\n")
    stamp = ("--timestamp", "1")
    csv_seconds, script_seconds = bench.race(
        bench.load("csv", TRACK, "--from", csv, *stamp),
        bench.load("oracle", named, "--from", script, *stamp),
    )
    bench.same("digests", bench.table("oracle")["digest"], bench.table("csv")["digest"])
    ratio = (script.stat().st_size / script_seconds) / (csv.stat().st_size / csv_seconds)
    bench.target("INSERT script / CSV, in bytes per second", ratio, low=0.5)
