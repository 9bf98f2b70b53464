"""A history as text."""

from collections import defaultdict

import numpy as np

from qmlspec.conformance.tracking.history import RecordedRun
from qmlspec.conformance.tracking.pairs import NOISE, Values
from qmlspec.conformance.tracking.trends import Trend
from qmlspec.conformance.words import aligned, counted, figure, printable, subject

_BARS = "▁▂▃▄▅▆▇█"
_WIDTH = 20
_INCOMPLETE = (
    "Version 0.1.0 did not record the size of misses, so its runs that had any have no mean (?)."
    " If you have their reports, --add supplies it."
)


def render_history(history: list[RecordedRun], trends: list[Trend]) -> str:
    """Each margin over time, and then what changed at each run."""
    header = ["claim", "implementation", "workload", "verdict", "first", "over time", "last"]
    telling = list(filter(_has_news, trends)) or trends
    rows = [[*_names(trend), trend.verdict, *_figures(trend)] for trend in telling]
    changes: dict[int, list[list[str]]] = defaultdict(list)
    for trend in trends:
        for event in trend.events:
            changes[event.run.number].append([*_names(trend), event.what])
    blocks = [f"Mean error ÷ bound on the fixed corpus\n{aligned([header, *rows])}"]
    if any(trend.incomplete for trend in trends):
        blocks.append(_INCOMPLETE)
    for number in sorted(changes):
        blocks.append(f"{printable(f'At {history[number - 1]}')}\n{aligned(changes[number])}")
    outcome = f"changes at {len(changes):,} of them" if changes else "nothing was seen to move"
    blocks.append(printable(f"{counted(len(history), 'run')}, up to {history[-1]}: {outcome}."))
    return "\n\n".join(blocks)


def _names(trend: Trend) -> list[str]:
    return [trend.claim, subject(trend.implementation, trend.against), trend.workload]


def _has_news(trend: Trend) -> bool:
    return trend.verdict != "pass" or trend.incomplete or not np.isnan(trend.errors).all()


def _figures(trend: Trend) -> list[str]:
    errors = trend.errors
    if np.isnan(errors).all() and not trend.incomplete:
        return [""] * 3
    first, last = ("?" if np.isnan(value) else figure(value) for value in errors[[0, -1]])
    return [first, _bars(errors), last]


def _bars(errors: Values) -> str:
    """Bars that rise from 0, so that noise looks as small as it is."""
    parts = [part[~np.isnan(part)] for part in np.array_split(errors, min(_WIDTH, len(errors)))]
    means = [part.mean() if part.size else None for part in parts]
    unit = max([NOISE, *filter(None, means)]) / (len(_BARS) - 1)
    return "".join("?" if mean is None else _BARS[round(mean / unit)] for mean in means)
