"""Writing a file so that a crash leaves the old one or the new one, never a part."""

import os
import re
import shutil
import uuid
from pathlib import Path

from qmlspec.conformance.errors import UsageError


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path`, making its folder if there is none."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error


def check_writable(path: Path) -> None:
    """Say now, and not after a long run, that a file cannot be written."""
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if path.is_dir():
        raise UsageError(f"cannot write {path}: it is a folder")
    if path.exists() and not path.is_file():
        raise UsageError(f"cannot write {path}: it is not a regular file")
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UsageError(f"cannot write {path}: {folder} is not a folder that can be written")


def check_replaceable(path: Path, what: str, start: str) -> None:
    """Refuse to replace a file unless it is empty, or begins as the pattern says a `what` does."""
    check_writable(path)
    if not path.exists():
        return
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            head = file.read(2**24)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error
    if head and not re.match(start, head, re.DOTALL):
        raise UsageError(
            f"{path} is not an earlier {what} of qmlspec, and was left alone: "
            "name another file, or delete it first"
        )
