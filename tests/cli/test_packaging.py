"""`make install`, and the man page and completions that it installs."""

import re
import subprocess

import pytest

from support.hbload import BINARY, ROOT
from support.help_text import commands, flags
from support.installing import make, run_the_main_job
from support.terminal import Terminal


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    destination = tmp_path_factory.mktemp("staged here")
    make("install", f"DESTDIR={destination}", "PREFIX=/opt/hb")
    return destination / "opt/hb"


def test_the_installed_program_runs_outside_the_checkout(prefix, tmp_path):
    run_the_main_job(prefix, tmp_path)
    assert (prefix / "bin/hbload_spark.py").is_file()
    assert (prefix / "share/hbload/mapping.schema.json").is_file()
    assert (prefix / "share/doc/hbload/docs/mapping.md").is_file()


def test_uninstall_removes_all_that_was_installed_and_nothing_else(tmp_path):
    make("install", f"PREFIX={tmp_path}")
    mine = tmp_path / "share/hbload/mappings/mine.yaml"
    mine.touch()
    make("uninstall", f"PREFIX={tmp_path}")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [mine]
    mine.unlink()
    make("uninstall", f"PREFIX={tmp_path}")
    assert not list(tmp_path.rglob("hbload"))


def test_the_man_page_renders_cleanly_and_has_every_flag(prefix):
    page = prefix / "share/man/man1/hbload.1"
    env = {"PATH": "/usr/bin:/bin", "MANWIDTH": "80", "LC_ALL": "C.UTF-8"}
    shown = subprocess.run(
        ["man", "--warnings=w", "-l", page], env=env, capture_output=True, text=True, check=True
    )
    assert shown.stderr == ""
    sections = re.split(r"^   (\w+)\n", shown.stdout, flags=re.M)
    assert sections[1::2] == commands()
    for name, text in zip(sections[1::2], sections[2::2], strict=True):
        assert all(re.search(rf"^ +{flag}\s", text, re.M) for flag in flags(name)), name
    assert r"--prefix '\x00\x00\x00\x07'" in shown.stdout
    assert "/opt/hb/share/doc/hbload/README.md" in shown.stdout


COMPLETIONS = {
    "ver\t": "verify",
    "p\t": "publish",
    "--v\t": "--version",
    "load --max-r\t": "load --max-rejects",
    "load my\t": "load my.yaml",
    "load my.yaml --mode s\t": "load my.yaml --mode sync",
    "load my.yaml --mode=u\t": "load my.yaml --mode=upsert",
    "load --resume --store st\t": "load --resume --store store",
    "load my.yaml --report sta\t": "load my.yaml --report stamp",
    "load my.yaml --timestamp sta\t": "load my.yaml --timestamp sta",
    "scan store iov:track --format j\t": "scan store iov:track --format jsonl",
    "scan --where 'a = 1' store iov:t\t": "scan --where a = 1 store iov:track",
    "get store i\ta\t": "get store iov:alarms",
    "inspect store/man\t": "inspect store/manifest.json",
}


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_tab_completes(prefix, hbload, shell):
    hbload.load(ROOT / "mappings" / "vehicles.yaml")
    hbload.write("my.yaml", "")
    hbload.write("stamp", "")
    command, setup = {
        "bash": (["bash", "--norc"], '. "$SHARE/bash-completion/completions/hbload"'),
        "zsh": (
            ["zsh", "-f"],
            'bindkey -e; fpath+="$SHARE/zsh/site-functions"; autoload compinit; compinit -uD',
        ),
    }[shell]
    env = {"SHARE": str(prefix / "share"), "PATH": f"{BINARY.parent}:/usr/bin:/bin"}
    with Terminal(command, hbload.folder, HOME=str(hbload.folder), PS1="ready>", **env) as terminal:
        terminal.read(until="ready>")
        terminal.type(setup + '; show() { shift; echo "got<$*>" DO""NE; }\n')
        for typed, expected in COMPLETIONS.items():
            terminal.read(until="ready>")
            # Ctrl-A goes to the start of the line, so that it is shown instead of run.
            terminal.type(f"hbload {typed}\x01show \n")
            line = re.findall(r"got<(.*)> DONE", terminal.read(until=" DONE"))[-1]
            assert line.rstrip("/=") == expected
