"""The commands that a manual page shows in its ```console blocks, each with its output."""

import re
import shlex
from pathlib import Path


def transcript(page: Path) -> list[tuple[list[str], str]]:
    steps = []
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        for step in re.split(r"^\$ hbload ", block, flags=re.M)[1:]:
            command, _, output = step.partition("\n")
            steps.append((shlex.split(command), output))
    return steps
