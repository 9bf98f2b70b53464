"""Each result's figures through a history, and what happened to them, in words."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qmlspec.conformance.reports.text import figure, times
from qmlspec.conformance.tracking.draws import freshly_drawn
from qmlspec.conformance.tracking.history import NAMES, RecordedRun, stacked_columns
from qmlspec.conformance.tracking.moves import Move, find_moves
from qmlspec.conformance.tracking.pairs import NOISE, Values

Series = dict[str, NDArray[Any]]
_QUANTITIES = {"errors": "error ÷ bound", "queries": "queries"}


@dataclass(frozen=True)
class Event:
    """Something that happened at a run: a move, a new verdict, or new inputs."""

    run: RecordedRun
    what: str
    move: Move | None = None


@dataclass(frozen=True)
class Trend:
    """One implementation, claim and workload through a history."""

    implementation: str
    against: str | None
    claim: str
    workload: str
    verdict: str
    """The latest."""
    runs: NDArray[np.intp]
    """The index of each run that checked it."""
    errors: Values
    """Mean error ÷ bound in each of those runs, or NaN."""
    events: list[Event]


def find_trends(history: list[RecordedRun], pattern: str = "") -> list[Trend]:
    """A trend for everything that was ever checked, and whose claim contains `pattern`."""
    columns = stacked_columns(history)
    names = zip(*(columns[name].tolist() for name in NAMES), strict=True)
    series = _numbered(names)
    columns["basis"] = _numbered(columns["basis"].tolist())
    order = np.argsort(series, kind="stable")
    trends = []
    for rows in np.split(order, np.flatnonzero(np.diff(series[order])) + 1):
        own = {name: column[rows] for name, column in columns.items()}
        if (own["verdict"] != "not_implemented").any() and pattern in own["claim"][0]:
            trends.append(_trend(history, own))
    return sorted(trends, key=lambda trend: trend.claim)


def _numbered(keys: Iterable[Hashable]) -> NDArray[np.int64]:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


def _trend(history: list[RecordedRun], own: Series) -> Trend:
    runs, verdicts = own["run"] - 1, own["verdict"]
    events = [
        Event(history[runs[at]], f"{verdicts[at - 1]} → {verdicts[at]}")
        for at in np.flatnonzero(verdicts[1:] != verdicts[:-1]) + 1
    ]
    events += _new_bases(history, own)
    for quantity in _QUANTITIES:
        events += _moves(history, own, quantity)
    events.sort(key=lambda event: event.run.number)
    implementation, against, claim, workload = (own[name][0] for name in NAMES)
    return Trend(
        implementation, against, claim, workload, verdicts[-1], runs, own["errors"], events
    )


def _stretches(own: Series, quantity: str) -> list[NDArray[np.intp]]:
    """The rows that have the figure, cut wherever it stops being comparable."""
    rows = np.flatnonzero(~np.isnan(own[quantity]))
    return np.split(rows, np.flatnonzero(np.diff(own["basis"][rows])) + 1) if rows.size else []


def _new_bases(history: list[RecordedRun], own: Series) -> Iterator[Event]:
    for rows in (_stretches(own, "errors") or _stretches(own, "queries"))[1:]:
        run = history[own["run"][rows[0]] - 1]
        yield Event(run, "the claim or its inputs changed, and comparison starts afresh")


def _moves(history: list[RecordedRun], own: Series, quantity: str) -> Iterator[Event]:
    means, uncertainties, draws = (own[quantity + end] for end in ("", "_uncertainty", "_draws"))
    for rows in _stretches(own, quantity):
        fresh = freshly_drawn(draws[rows])
        for move in find_moves(own["run"][rows] - 1, means[rows], uncertainties[rows], fresh):
            yield Event(history[move.at], f"{_QUANTITIES[quantity]} {_describe(move)}", move)


def _describe(move: Move) -> str:
    before, after = (figure(v) if v > 1.01 * NOISE else "0" for v in (move.before, move.after))
    factor = "" if "0" in (before, after) else f" ×{times(move.after / move.before)}"
    change, span = f"{factor} from {before} to {after}", f"runs {move.first + 1} to {move.last + 1}"
    rose = move.after > move.before
    if move.gradual:
        return f"crept {'up' if rose else 'down'}{change} over {span}, passing 10% here"
    doubt = f", here or elsewhere in {span}" if move.first < move.last else ""
    return f"{'rose' if rose else 'fell'}{change}{doubt}"
