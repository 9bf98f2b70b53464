"""A history is a folder with one small file for each run.

No file is ever changed and there is no index, so writers need no lock and git merges never clash.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qmlspec.conformance.errors import UsageError
from qmlspec.conformance.files import write_atomically
from qmlspec.conformance.results.records import Report
from qmlspec.conformance.results.storage import read_versioned
from qmlspec.conformance.tracking.entry import Entry, Levels, fingerprint, summarise
from qmlspec.conformance.words import printable

NAMES = ("implementation", "against", "claim", "workload")


@dataclass(frozen=True)
class RecordedRun:
    """An entry, and its place in the history."""

    number: int
    """Counted from 1, oldest first."""
    path: Path
    entry: Entry

    def __str__(self) -> str:
        commit = f", commit {self.entry.commit[:10]}" if self.entry.commit else ""
        return f"run {self.number} ({self.entry.created.astimezone(UTC):%Y-%m-%d %H:%M}{commit})"


def record(report: Report, store: Path | str) -> Path:
    """Add `report` to the folder `store`, and return its file. Adding it again does nothing."""
    try:
        entry = summarise(report)
    except ValueError as error:
        problem = f"its date, {report.created}, is not ISO 8601 with a zone, or a figure is invalid"
        raise UsageError(printable(f"cannot record the report: {problem}")) from error
    content = json.dumps(entry.model_dump(), separators=(",", ":"), default=str).encode() + b"\n"
    started = entry.created.astimezone(UTC)
    path = Path(store) / f"{started:%Y%m%dT%H%M%SZ}-{fingerprint(content)}.json"
    if path.exists():
        read_versioned(path, Entry, "history entry")
    else:
        write_atomically(path, content)
    return path


def read_history(store: Path | str) -> list[RecordedRun]:
    """The runs in `store`, oldest first."""
    try:
        paths = [p for p in Path(store).iterdir() if p.suffix == ".json" and p.name[0] != "."]
    except OSError as error:
        raise UsageError(printable(f"cannot read the history {store}: {error.strerror}")) from error
    entries = {path: read_versioned(path, Entry, "history entry") for path in sorted(paths)}
    # A report that was recorded both with and without the figures of its misses is one run.
    whole = {_identity(entry) for entry in entries.values() if entry.columns.misses}
    kept = [(p, e) for p, e in entries.items() if e.columns.misses or _identity(e) not in whole]
    ordered = sorted(kept, key=lambda pair: pair[1].created)
    return [RecordedRun(number, path, entry) for number, (path, entry) in enumerate(ordered, 1)]


def stacked_columns(history: list[RecordedRun]) -> dict[str, NDArray[Any]]:
    """One row for each result of each run. A figure that is missing is NaN.

    The quantities are `errors` (of all calls), `hits` (of those that kept the bound), `misses`
    (their share) and `queries`, each with its `_uncertainty` and `_draws`.
    """
    tables = [run.entry.columns for run in history]
    lengths = [len(table.claim) for table in tables]
    columns: dict[str, NDArray[Any]] = {"run": np.arange(1, len(history) + 1).repeat(lengths)}
    columns |= {name: _stacked(tables, name, object) for name in (*NAMES, "verdict", "basis")}
    columns["largest"] = _stacked(tables, "largest", float)
    seals = (table.sealed or [False] * len(table.claim) for table in tables)
    columns["sealed"] = np.array(list(chain.from_iterable(seals)), dtype=bool)
    stored = {"hits": "errors", "errors": "all_errors", "misses": "misses", "queries": "queries"}
    for quantity, field in stored.items():
        levels = [getattr(table, field) or _unknown(len(table.claim)) for table in tables]
        columns[quantity] = _stacked(levels, "mean", float)
        columns[f"{quantity}_uncertainty"] = _stacked(levels, "uncertainty", float)
        columns[f"{quantity}_draws"] = _stacked(levels, "draws", np.int64)
    # Where no call missed, the hits are all the calls.
    clean = columns["largest"] <= 1
    for end in ("", "_uncertainty", "_draws"):
        columns[f"errors{end}"][clean] = columns[f"hits{end}"][clean]
        columns[f"misses{end}"][clean] = 0
    return columns


def _identity(entry: Entry) -> tuple[object, ...]:
    columns = entry.columns
    return entry.created, entry.seed, *columns.implementation, *columns.basis, *columns.verdict


def _stacked(records: Sequence[object], field: str, kind: type) -> NDArray[Any]:
    return np.array(list(chain.from_iterable(map(attrgetter(field), records))), dtype=kind)


def _unknown(results: int) -> Levels:
    return Levels(mean=[None] * results, uncertainty=[None] * results, draws=[0] * results)
