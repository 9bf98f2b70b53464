"""The outcome of comparing two reports."""

from dataclasses import dataclass
from typing import NamedTuple

from qmlspec.conformance.results.records import Result
from qmlspec.conformance.tracking.shifts import Shift
from qmlspec.conformance.words import counted, printable


@dataclass(frozen=True)
class Difference:
    """One difference. Its `direction` is 1 for a regression, -1 for an improvement, or 0."""

    direction: int
    result: Result
    change: str
    quote: str = ""
    """Words that came from the implementation or the user."""

    @classmethod
    def of(cls, shift: Shift) -> "Difference":
        """A measurement, in words."""
        return cls(shift.direction, shift.measurement.result, str(shift))

    def __str__(self) -> str:
        return self.change + (f": {self.quote}" if self.quote else "")


class Regression(NamedTuple):
    """One thing that got worse."""

    implementation: str
    """Its name in the new report, or in the old one if it has none there."""
    claim: str
    workload: str
    text: str
    """One plain line on what got worse."""


@dataclass(frozen=True)
class Comparison:
    """What `compare` found."""

    compared: int
    """How many results the two reports have in common."""
    uncompared: int
    """How many checked results of the new report could not be compared."""
    differences: list[Difference]
    """Differences in verdict and coverage."""
    left_out: list[Difference]
    """The results, and the parts of results, that were not compared, and why."""
    shifts: list[Shift]
    """Every error ÷ bound and query count that both reports measured, moved or not."""
    notes: list[str]

    @property
    def regressed(self) -> bool:
        """Whether anything got worse."""
        return self._count(1) > 0

    @property
    def regressions(self) -> list[Regression]:
        """Everything that got worse, in the order of the claims' names."""
        return [_regression(difference) for difference in self.moved() if difference.direction > 0]

    def headline(self) -> str:
        """The outcome in one line."""
        worse, better = self._count(1), self._count(-1)
        rest = f", {self.uncompared:,} not compared" if self.uncompared else ""
        return (
            f"{counted(worse, 'regression') if worse else 'No regression'}"
            f" and {counted(better, 'improvement') if better else 'no improvement'}"
            f" ({counted(self.compared, 'result')} compared{rest})"
        )

    def _count(self, direction: int) -> int:
        changes: list[Difference | Shift] = [*self.differences, *self.shifts]
        return sum(change.direction == direction for change in changes)

    def moved(self) -> list[Difference]:
        """All but the steady measurements, in the order of the claims' names."""
        found = self.differences + [
            Difference.of(shift) for shift in self.shifts if shift.direction
        ]
        return sorted(found, key=lambda difference: difference.result.claim)


def _regression(difference: Difference) -> Regression:
    result = difference.result
    text = f"against {result.against}: {difference}" if result.against else str(difference)
    return Regression(result.implementation, result.claim, result.workload, printable(text))
