"""Standard output and error that may be closed or full, without that ending a run."""

import io
import os
import sys
from typing import Any


class Forgiving(io.RawIOBase):
    """Drops what cannot be written, and remembers why."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.error: OSError | None = None

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.descriptor

    def isatty(self) -> bool:
        return os.isatty(self.descriptor)

    def write(self, content: Any) -> int:
        try:
            return os.write(self.descriptor, content)
        except OSError as error:
            self.error = error
            return len(content)


def forgive(name: str, descriptor: int) -> Forgiving:
    """Replace `sys.stdout` or `sys.stderr`."""
    old = getattr(sys, name)
    if old is None:  # closed from the start: the next file to be opened must not take its place
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        os.set_inheritable(descriptor, True)
    raw = Forgiving(descriptor)
    text = io.TextIOWrapper(
        io.BufferedWriter(raw), old and old.encoding, "backslashreplace", line_buffering=True
    )
    setattr(sys, name, text)
    return raw
