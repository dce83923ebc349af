"""Runs make's packaging targets on the binary under test, and the main job on what they install."""

import os
import subprocess
from pathlib import Path

from support.hbload import BINARY, ROOT

# Without the job server and the variables of a make that may have started the tests.
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS"))}


def make(*arguments: str) -> None:
    command = ["make", "-s", f"BINARY={BINARY}", f"--old-file={BINARY}", *arguments]
    subprocess.run(command, cwd=ROOT, env=ENVIRONMENT, check=True)


def run_the_main_job(prefix: Path, folder: Path) -> None:
    def run(*words: object) -> str:
        command = ["hbload", *map(str, words)]
        env = {"PATH": str(prefix / "bin")}
        return subprocess.check_output(command, cwd=folder, env=env, text=True)

    mapping = prefix / "share/hbload/mappings/vehicles.yaml"
    run("load", mapping, "--store", "store")
    run("verify", mapping, "--store", "store")
    assert run("scan", "store", "iov:track", "--count") == "36\n"
