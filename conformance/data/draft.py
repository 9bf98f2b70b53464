"""The numbers of any source before the gaps are taken out, and the notes on what is left out."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from qmlspec.conformance.errors import UsageError
from qmlspec.spec.arrays import Array

ASKED, TEXT, NOT_NUMBERS = "as asked", "as text", "as not numbers"
ROW_NUMBERS, SPARSE = "as row numbers", "as more than half missing"
_IDENTIFIER = re.compile(r"|#|id|index|row|no\.?|row_?(id|names?)|unnamed: 0", re.IGNORECASE)


@dataclass
class Draft:
    values: Array = field(default_factory=lambda: np.empty((0, 0)))
    """In C order, with NaN where a value is missing. Later steps work in this same memory."""
    names: list[str] = field(default_factory=list)
    """Of the columns of `values`."""
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(
        default_factory=lambda: {why: [] for why in (ASKED, TEXT, NOT_NUMBERS, ROW_NUMBERS, SPARSE)}
    )
    """Names of columns, by reason. Some may still be in `values`."""
    totals: list[int] = field(default_factory=list)
    """Rows of `values` that are not data."""

    def ask(self, drop: Sequence[str], names: list[str]) -> None:
        """Leave out the columns `drop`, which must be among `names`."""
        if unknown := [name for name in drop if name not in names]:
            raise UsageError(f"there is no column {unknown[0]!r}; there are {listed(names)}")
        self.left_out[ASKED] += dict.fromkeys(drop)

    def leave_out_row_numbers(self, heading: str) -> bool:
        """Leave out the first column if it is headed like `id` and holds distinct whole numbers."""
        if not _IDENTIFIER.fullmatch(heading):
            return False
        column = np.sort(self.values[:, 0])
        column = column[: np.isfinite(column).sum()]
        differ = np.all(column[:1] >= 0) and np.all(column[1:] > column[:-1])
        if counts := bool(differ and not np.any(column % 1)):
            self.left_out[ROW_NUMBERS].append(self.names[0])
        return counts


def distinct(names: list[str]) -> list[str]:
    """A column without a name of its own goes by its position, from 1."""
    counts = Counter(names)
    found = []
    for position, name in enumerate(names, 1):
        if not name or counts[name] > 1:
            name = f"{name} {position}".strip()
            while name in counts:
                name += "'"
        found.append(name)
    return found


def listed(names: list[str], most: int = 16, count: int | None = None) -> str:
    """Quoted, so that a control character in a name is shown and not obeyed."""
    shown = ", ".join(repr(name[:60]) for name in names[:most])
    more = (count or len(names)) - most
    return f"{shown} and {more:,} more" if more > 0 else shown
