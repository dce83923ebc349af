"""CSV to zstd HFiles on Spark, beside Spark's own read, sort and write of zstd Parquet."""

import os
import shutil
from pathlib import Path

from pyspark import SparkConf
from pyspark.sql import SparkSession

import hbload_spark
from bench.harness import HBLOAD, TRACK, Bench, Side
from support.spark import LOOPBACK, environment

MASTER = "local-cluster[2,1,2048]"
SCHEMA = "car_id INT, create_at TIMESTAMP, org_id SMALLINT, type TINYINT, x DOUBLE, y DOUBLE"
MEMORY_MIB = 256
# Runs as hbload, and notes each task's peak and that of the Python worker above it, in KiB.
WATCHER = """#!/bin/sh
/usr/bin/time -a -o "{folder}/hbload.peaks" -f %M "{real}" "$@" || exit
case $1 in plan | commit) exit ;; esac
awk '/^VmHWM/ {{print $2}}' /proc/$PPID/status >>"{folder}/python.peaks"
"""


def peak_mib(log: Path) -> float:
    return max(map(int, log.read_text().split())) / 1024


def start_spark(bench: Bench) -> SparkSession:
    watcher = bench.scratch / "hbload"
    watcher.write_text(WATCHER.format(folder=bench.scratch, real=HBLOAD))
    watcher.chmod(0o755)
    os.environ.update(environment(bench.scratch, watcher))
    settings = SparkConf().setMaster(MASTER).setAll(list(LOOPBACK.items()))
    settings.set("spark.executor.memory", "2g").set("spark.sql.session.timeZone", "UTC")
    # One session serves both sides, so it keeps the default that suits Spark's own job.
    settings.set("spark.shuffle.compress", "true")
    return SparkSession.builder.config(conf=hbload_spark.configure(settings)).getOrCreate()


def race(bench: Bench, spark: SparkSession, source: Path, rounds: int) -> list[float]:
    store, parquet = bench.scratch / "store", bench.scratch / "parquet"
    words = [TRACK, "--from", source, "--store", store, "--memory", f"{MEMORY_MIB}M"]
    words += ["--report", bench.scratch / "ours.json"]

    def load() -> None:
        bench.same("exit codes", hbload_spark.run(spark.sparkContext, list(map(str, words))), 0)

    def sort() -> None:
        rows = spark.read.csv(str(source), schema=SCHEMA, header=True, mode="FAILFAST")
        rows = rows.sort("car_id", "create_at", "org_id", "type")
        rows.write.parquet(str(parquet), compression="zstd")

    seconds = bench.race(
        Side("hbload on Spark", load, lambda: shutil.rmtree(store, ignore_errors=True)),
        Side("Spark's DataFrame job", sort, lambda: shutil.rmtree(parquet, ignore_errors=True)),
        rounds=rounds,
    )
    bench.same("rows", bench.report("ours")["rows_read"], spark.read.parquet(str(parquet)).count())
    return seconds


def run(bench: Bench) -> None:
    source = bench.vehicles(bench.rows(30_000_000))
    before = dict(os.environ)
    with start_spark(bench) as spark:
        print("  warming up, so that neither side pays for Spark's start:", flush=True)
        race(bench, spark, bench.vehicles(bench.rows(1_000_000)), rounds=1)
        print("  measuring:", flush=True)
        ours, theirs = race(bench, spark, source, rounds=min(bench.rounds, 3))
    os.environ.clear()
    os.environ.update(before)
    bench.target("times faster than Spark's own job", theirs / ours, low=5)
    bench.target(
        "MiB in the largest hbload task", peak_mib(bench.scratch / "hbload.peaks"), high=MEMORY_MIB
    )
    bench.target(
        "MiB in the largest Python worker", peak_mib(bench.scratch / "python.peaks"), high=384
    )
