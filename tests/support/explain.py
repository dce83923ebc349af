"""What `--explain` says."""

import re


def explained(stderr: str) -> dict[str, int]:
    """Its figures by name: "key ranges", "data blocks read", "bloom skips" and so on."""
    return {name: int(figure) for name, figure in re.findall(r"^([a-z ]+): (\d+)", stderr, re.M)}
