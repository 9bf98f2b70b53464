"""The figures shown for a measurement. Every factor is the quotient of the two beside it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from qmlspec.conformance.tracking.pairs import LARGEST, NOISE, TOLERANCE, Values
from qmlspec.conformance.words import figure, times

Rows = Sequence[Values]
"""The values of the calls on each input."""
MISSES = "misses"
_QUANTILES = {"median": 0.5, "90th percentile": 0.9, "largest": 1}


@dataclass(frozen=True)
class Change:
    """One figure, before and after."""

    name: str
    before: float
    after: float

    @property
    def factor(self) -> float:
        """After ÷ before. What is under the rounding noise counts as that noise."""
        return max(self.after, NOISE) / max(self.before, NOISE)

    @property
    def direction(self) -> int:
        """1 if it rose by more than the tolerance, -1 if it fell by that, or 0."""
        return (self.factor > TOLERANCE) - (self.factor < 1 / TOLERANCE)

    @property
    def extent(self) -> str:
        """For example "×1.25 from 0.2 to 0.25"."""
        before, after = map(self._shown, (self.before, self.after))
        factor = "" if "0" in (before, after) else f"×{times(self.factor)} "
        return f"{factor}from {before} to {after}" + " of calls" * (self.name == MISSES)

    def __str__(self) -> str:
        if math.isclose(self.factor, 1):
            return f"{self.name} stayed at {self._shown(self.after)}"
        return f"{self.name} {'rose' if self.factor > 1 else 'fell'} {self.extent}"

    def _shown(self, value: float) -> str:
        if value <= 1.01 * NOISE:
            return "0"
        return f"{figure(100 * value)}%" if self.name == MISSES else figure(value)


def as_row(values: Sequence[float]) -> Values:
    """The values of one input, cut to a size whose square is finite."""
    return np.asarray(np.clip(values, 0, LARGEST), dtype=float)


def mean(rows: Rows) -> float:
    """The mean over the inputs of the mean of their calls."""
    return float(np.mean([row.mean() for row in rows]))


def missed(rows: Rows) -> Rows:
    """1 for each call whose error ÷ bound is a miss, and 0 for the others."""
    return [(row > 1).astype(float) for row in rows]


def quantiles(old: Rows, new: Rows, quantity: str) -> Iterator[Change]:
    """The margins that a report shows."""
    for name, level in _QUANTILES.items():
        ends = (np.quantile(np.concatenate(rows), level, method="nearest") for rows in (old, new))
        yield Change(f"{name} {quantity}", *map(float, ends))


def on_inputs(old: Rows, new: Rows, quantity: str, places: Sequence[int]) -> Change:
    """The mean on some of the inputs."""
    means = (mean([rows[place] for place in places]) for rows in (old, new))
    return Change(f"mean {quantity} on {len(places)} of {len(old)} inputs", *means)
