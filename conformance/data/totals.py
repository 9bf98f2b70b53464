"""The rows that sum up the others. Arithmetic decides: a name alone never does."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from qmlspec.spec.arrays import Array

_STATISTICS: dict[str, Callable[[Array], float]] = {
    "mean": np.mean,
    "average": np.mean,
    "median": np.median,
    "min": np.min,
    "max": np.max,
    "std": lambda column: column.std(ddof=1),
    "sd": lambda column: column.std(ddof=1),
}
TOTAL = re.compile(r"((grand |sub-?)?totals?|sum):?", re.IGNORECASE)
LABEL = re.compile(rf"{TOTAL.pattern}|({'|'.join(_STATISTICS)}):?", re.IGNORECASE)
_COLUMNS = 20
"""As many as are looked at."""
_GROUP = 1000
"""The most rows that a subtotal without such a name may add."""


@dataclass(frozen=True)
class _Sums:
    """Of each column of some rows."""

    rows: int
    total: Array
    low: Array
    high: Array

    @classmethod
    def of(cls, values: Array) -> "_Sums":
        known = np.isfinite(values)
        return cls(
            len(values),
            values.sum(axis=0, where=known),
            values.min(axis=0, where=known, initial=np.inf),
            values.max(axis=0, where=known, initial=-np.inf),
        )

    def __add__(self, other: "_Sums") -> "_Sums":
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return _Sums(self.rows + other.rows, self.total + other.total, low, high)

    def roughly(self, row: Array) -> bool:
        """Enough for a row that is called a total: one column adds up."""
        return bool(np.any((row != 0) & np.isclose(row, self.total, rtol=0.05, atol=0)))

    def surely(self, row: Array, labelled: bool) -> bool:
        """Enough for any row: most columns add up, the rest may be averages, and it is no fluke."""
        filled = np.isfinite(row) & ((row != 0) | (self.total != 0))
        exact = filled & np.isclose(row, self.total, rtol=1e-9, atol=0)
        adds = filled & np.isclose(row, self.total, rtol=2e-3, atol=0) if labelled else exact
        others = filled & ~adds
        averages = np.all((self.low <= row) & (row <= self.high), where=others)
        # Small whole numbers add up by chance, unless the sum is larger than any of them.
        telling = adds & (np.abs(row) > np.maximum(-self.low, self.high)) | exact & (row % 1 != 0)
        enough = self.rows >= (2 if labelled and not others.any() else 3)
        return bool(enough and adds.sum() > others.sum() and averages and telling.any())


@np.errstate(all="ignore")
def totals(
    values: Array, labels: dict[int, str], worded: Collection[int], labelled: bool
) -> list[int]:
    """The positions of the totals, subtotals and closing statistics among the rows.

    `labels` has the rows that are called like one, and `worded` those with any word in place of
    a number. `labelled` says whether the table has a column of text.
    """
    values = values[:, :_COLUMNS]
    end = len(values)
    while end and np.isnan(values[end - 1]).all():
        end -= 1
    closing = end
    while closing - 1 in labels and end - closing < 10:
        closing -= 1
    named = {row for row, label in labels.items() if TOTAL.fullmatch(label) or row >= closing}
    subtotals = _subtotals(values[:closing]) if labelled else set()
    found: list[int] = []
    group = everything = nothing = _Sums.of(values[:0])
    done = 0
    for row in sorted({*named, *worded, *subtotals, closing - 1, end - 1} - {-1}):
        between = _Sums.of(values[done:row])
        group, everything, done = group + between, everything + between, row
        if row in named and not TOTAL.fullmatch(labels[row]):
            sums_up = _is_statistic(values, row, labels[row], found)
        elif row in named:
            sums_up = group.roughly(values[row]) or everything.roughly(values[row])
        else:
            has_label = labelled or row in worded
            sums_up = row in subtotals or everything.surely(values[row], has_label)
            sums_up = sums_up or (row in worded and group.surely(values[row], has_label))
        if sums_up:
            found.append(row)
            group, done = nothing, row + 1
    if not found and end > 2 and (labelled or 0 in worded):  # a total may also come first
        below = _Sums.of(values[1:])
        if below.roughly(values[0]) if 0 in named else end > 3 and below.surely(values[0], True):
            return [0]
    return found


def _subtotals(values: Array) -> set[int]:
    """Rows that add up those since the last such row, if that accounts for the whole table."""
    found: set[int] = set()
    start = 0
    while True:
        rows = np.nan_to_num(values[start : start + _GROUP])
        adds = np.isclose(rows[2:], rows.cumsum(axis=0)[1:-1], rtol=1e-6, atol=0).all(axis=1)
        closes = np.flatnonzero(adds & rows[2:].any(axis=1))
        if not closes.size:
            return found if len(found) > 1 and start >= len(values) - 1 else set()
        found.add(start + int(closes[0]) + 2)
        start += int(closes[0]) + 3


def _is_statistic(values: Array, row: int, label: str, left_out: list[int]) -> bool:
    """Whether every cell of the row is that statistic of its column."""
    statistic = _STATISTICS[label.lower().rstrip(":")]
    for column in values.T:
        known = np.isfinite(column[:row])
        known[left_out] = False
        above = column[:row][known]
        if len(above) < 2 or abs(column[row] - statistic(above)) > 0.02 * abs(column[row]):
            return False
    return True
