"""A history as text."""

from collections import defaultdict

import numpy as np

from qmlspec.conformance.reports.text import aligned, counted, figure, printable, subject
from qmlspec.conformance.tracking.history import RecordedRun
from qmlspec.conformance.tracking.pairs import NOISE, Values
from qmlspec.conformance.tracking.trends import Trend

_BARS = "▁▂▃▄▅▆▇█"
_WIDTH = 20


def render_history(history: list[RecordedRun], trends: list[Trend]) -> str:
    """Each margin over time, and then what changed at each run."""
    header = ["claim", "implementation", "workload", "verdict", "first", "over time", "last"]
    telling = [t for t in trends if t.verdict != "pass" or not np.isnan(t.errors).all()] or trends
    rows = [[*_names(trend), trend.verdict, *_figures(trend.errors)] for trend in telling]
    changes: dict[int, list[list[str]]] = defaultdict(list)
    for trend in trends:
        for event in trend.events:
            changes[event.run.number].append([*_names(trend), event.what])
    blocks = [f"Mean error ÷ bound on the fixed corpus\n{aligned([header, *rows])}"]
    for number in sorted(changes):
        blocks.append(f"{printable(f'At {history[number - 1]}')}\n{aligned(changes[number])}")
    outcome = f"changes at {len(changes):,} of them" if changes else "nothing was seen to move"
    blocks.append(printable(f"{counted(len(history), 'run')}, up to {history[-1]}: {outcome}."))
    return "\n\n".join(blocks)


def _names(trend: Trend) -> list[str]:
    return [trend.claim, subject(trend.implementation, trend.against), trend.workload]


def _figures(errors: Values) -> list[str]:
    errors = errors[~np.isnan(errors)]
    return [figure(errors[0]), _bars(errors), figure(errors[-1])] if errors.size else [""] * 3


def _bars(errors: Values) -> str:
    """Bars that rise from 0, so that noise looks as small as it is."""
    means = np.array([part.mean() for part in np.array_split(errors, min(_WIDTH, len(errors)))])
    heights = np.rint(means / max(means.max(), NOISE) * (len(_BARS) - 1))
    return "".join(_BARS[int(height)] for height in heights)
