"""The whole corpus. Importing a file of this folder enters its implementations."""

import importlib
from pathlib import Path

from entries import ENTRIES

for path in sorted(Path(__file__).parent.glob("*.py")):
    if path.stem != "audit":  # it imports this file
        importlib.import_module(path.stem)

CORPUS = {entry.label: entry for entry in ENTRIES}
assert len(CORPUS) == len(ENTRIES), "two entries of one file have the same name"
