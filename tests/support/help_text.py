"""The commands and flags that the binary's own --help lists."""

import functools
import re
import subprocess

from support.hbload import BINARY


@functools.cache
def help_of(*command: str) -> str:
    return subprocess.check_output([BINARY, *command, "--help"], text=True)


def commands() -> list[str]:
    return re.findall(r"^  (\w+)  ", help_of(), re.M)


def flags(command: str) -> list[str]:
    return re.findall(r"^  (--[\w-]+)", help_of(command), re.M)
