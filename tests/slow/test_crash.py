"""kill -9 never leaves half a load, and --resume goes on only when that is provably right."""

import json
import random
import shutil
import subprocess
import time

import pytest

from support.hbload import ROUNDS
from support.loads import load_rows, many_rows, write_mapping

TABLES = {
    "t": {"key": "k", "regions": 4, "families": {"d": {"columns": ["a"]}, "e": {"columns": ["b"]}}},
    "sums": {"key": "b", "families": {"c": {"counters": {"n": "b"}}}},
}


def fingerprint(report):
    return {
        name: (t["digest"], t["files"], t["rows_loaded"]) for name, t in report["tables"].items()
    }


def state(hbload):
    return [
        hbload.run("scan", "store", name, "--format", "cells", "--raw").stdout for name in TABLES
    ]


def test_a_kill_at_any_moment_leaves_the_old_generation_or_the_new(hbload):
    write_mapping(hbload, tables=TABLES)
    store, original = hbload.folder / "store", hbload.folder / "original"
    load_rows(hbload, many_rows(300), "--timestamp", 1)
    shutil.copytree(store, original)
    old = state(hbload)
    flags = ("--mode", "upsert", "--timestamp", 2, "--memory", "32M")
    unbroken = load_rows(hbload, many_rows(2000, seed=2), *flags)
    new, new_names = state(hbload), set(hbload.tree())

    moments = random.Random(1)
    duration = unbroken["seconds"]
    outcomes = {"old": 0, "new": 0, "old, with leftovers": 0}
    for done in range(5 * ROUNDS):
        if done >= ROUNDS and all(outcomes.values()):
            break
        shutil.rmtree(store)
        shutil.copytree(original, store)
        process = hbload.start("load", "m.yaml", "--store", "store", *flags)
        time.sleep(moments.uniform(0, duration))
        process.kill()
        process.wait()
        hbload.run("verify", "--store", "store")
        found = state(hbload)
        assert found in (old, new)
        # Follows the machine's speed, so that about one kill in seven comes after the commit.
        duration *= 0.85 if found == new else 1.03
        if found == new:
            outcomes["new"] += 1
            continue
        outcomes["old" if hbload.tree() == hbload.tree("original") else "old, with leftovers"] += 1
        resume = ("--resume",) if moments.random() < 0.5 else ()
        assert fingerprint(hbload.load("m.yaml", *flags, *resume)) == fingerprint(unbroken)
        assert set(hbload.tree()) == new_names
    assert all(outcomes.values()), outcomes


@pytest.fixture(scope="module")
def big_source(tmp_path_factory):
    rows = many_rows(500_000, width=40)
    for line in range(7, len(rows), 50_000):
        rows[line] = f"bad{line},x,oops"
    path = tmp_path_factory.mktemp("source") / "in.csv"
    path.write_text("\n".join(["k,a,b", *rows, ""]))
    return path


FLAGS = ("--memory", "40M", "--max-rejects", 10, "--rejects", "r.csv", "--tmp", "tmp")


@pytest.fixture
def crashed(hbload, big_source):
    """A load killed after it has spilled some runs."""
    write_mapping(hbload, tables=TABLES)
    shutil.copy(big_source, hbload.folder / "in.csv")
    process = hbload.start("load", "m.yaml", "--store", "store", *FLAGS, stderr=subprocess.DEVNULL)
    while sum(path.stat().st_size for path in hbload.folder.glob("tmp/*/records")) < 25 << 20:
        assert process.poll() is None
        time.sleep(0.001)
    process.kill()
    process.wait()
    return hbload


def assert_equals_an_unbroken_run(hbload, report):
    rejected = sorted((hbload.folder / "r.csv").read_text().splitlines())
    assert hbload.tree("tmp") == {}
    unbroken = hbload.load("m.yaml", *FLAGS, "--timestamp", report["timestamp"], store="unbroken")
    assert fingerprint(report) == fingerprint(unbroken)
    assert (report["rows_read"], report["rows_rejected"]) == (unbroken["rows_read"], 10)
    assert rejected == sorted((hbload.folder / "r.csv").read_text().splitlines())


def test_resume_reuses_runs_and_the_first_timestamp(crashed):
    restarted = time.time() * 1000
    report = crashed.load("m.yaml", *FLAGS, "--resume", "--threads", 3, "--memory", "64M")
    assert report["rows_resumed"] > 50_000 and "resuming" in report["stderr"]
    assert report["timestamp"] < restarted
    assert_equals_an_unbroken_run(crashed, report)


def test_resume_redoes_a_damaged_run(crashed):
    (records,) = crashed.folder.glob("tmp/*/records")
    with records.open("r+b") as file:
        file.seek(1000)
        file.write(b"damage")
    assert_equals_an_unbroken_run(crashed, crashed.load("m.yaml", *FLAGS, "--resume"))


@pytest.mark.parametrize("edited", ["mapping", "source"])
def test_resume_starts_afresh_after_an_edit(crashed, edited):
    if edited == "mapping":
        write_mapping(crashed, tables=json.loads(json.dumps(TABLES).replace('"n"', '"m"')))
    else:
        with (crashed.folder / "in.csv").open("r+b") as file:
            file.seek(6)
            file.write(b"z")
    report = crashed.load("m.yaml", *FLAGS, "--resume")
    assert report["rows_resumed"] == 0 and "afresh" in report["stderr"]
    assert_equals_an_unbroken_run(crashed, report)
