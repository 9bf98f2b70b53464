"""Digests of what an implementation is made of, so that a resumed run can tell a change."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

CODE = (".py", ".so")
LARGEST_READ = 2**24


def digests(places: Mapping[str, str]) -> dict[str, str]:
    """From the names of modules and files, and where they are."""
    return {name: digest(Path(path)) for name, path in places.items() if os.path.exists(path)}


def digest(place: Path, suffixes: Sequence[str] = CODE) -> str:
    """Of a file, or of the code in a folder. What is installed or large goes by size and date."""
    installed, summary = "-packages" in str(place), hashlib.sha256()
    for path in sorted(_files(place, tuple(suffixes))) if place.is_dir() else [str(place)]:
        try:
            status = os.stat(path)
            if installed or status.st_size > LARGEST_READ:
                summary.update(f"{status.st_size} {status.st_mtime_ns} ".encode())
            else:
                summary.update(hashlib.sha256(Path(path).read_bytes()).digest())
        except OSError:
            continue  # the implementation cannot read it either
    return summary.hexdigest()[:12]


def program_digests(words: Sequence[str]) -> dict[str, str]:
    """A program does not say what it loads, so take all the code beside its scripts."""
    scripts = [Path(word) for word in words if os.path.isfile(word) and Path(word).suffix]
    return {
        f"{script.name} or a file beside it": digest(script.parent, [script.suffix])
        for script in scripts
    }


def _files(folder: Path, suffixes: tuple[str, ...]) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        yield from (os.path.join(parent, name) for name in names if name.endswith(suffixes))
