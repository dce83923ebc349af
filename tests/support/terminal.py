"""A real pseudo-terminal, and what a program writes to it."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
from pathlib import Path
from typing import Any


class Terminal:
    def __init__(
        self, command: list[Any], folder: Path, columns: int = 80, keys: str = "", **env: str
    ) -> None:
        self.ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.unread = b""
        self.type(keys)
        self.process = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **env},
            start_new_session=True,
        )
        os.close(theirs)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.ours)

    def type(self, keys: str) -> None:
        os.write(self.ours, keys.encode())

    def read(self, until: str = "") -> str:
        """Through that text, or to the program's end. Bytes that are not UTF-8 raise an error."""
        end = until.encode()
        while not end or end not in self.unread:
            assert select.select([self.ours], [], [], 60)[0], self.unread
            try:
                self.unread += os.read(self.ours, 65536)
            except OSError:  # the other end has closed
                break
        screen, end, self.unread = self.unread.partition(end) if end else (self.unread, b"", b"")
        return (screen + end).decode().replace("\r\n", "\n")
