"""The outcome of comparing two reports, as plain text and as Markdown."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from qmlspec.conformance.reports.markup import code, joined, table
from qmlspec.conformance.reports.model import Result
from qmlspec.conformance.reports.text import aligned, counted, printable, subject
from qmlspec.conformance.tracking.shifts import Shift

_STEADY_SHOWN = 10
_LONGEST_COMMENT = 65_000  # GitHub refuses one of over 65,536 characters


@dataclass(frozen=True)
class Finding:
    """One difference. Its `direction` is 1 for a regression, -1 for an improvement, or 0."""

    direction: int
    result: Result
    change: str
    quote: str = ""
    """Words that came from the implementation or the user."""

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
    findings: list[Finding]
    """Differences in verdict and coverage."""
    left_out: list[Finding]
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
        return [_regression(finding) for finding in self._moved() if finding.direction > 0]

    def headline(self) -> str:
        """The outcome in one line."""
        worse, better = self._count(1), self._count(-1)
        rest = f", {self.uncompared:,} not compared" if self.uncompared else ""
        return (
            f"{counted(worse, 'regression') if worse else 'No regression'}"
            f" and {counted(better, 'improvement') if better else 'no improvement'}"
            f" ({counted(self.compared, 'result')} compared{rest})"
        )

    def text(self, *, everything: bool = False) -> str:
        """For a terminal. With `everything`, each steady measurement is listed too."""
        blocks = [printable(note) for note in self.notes]
        for title, findings in self._sections(everything).items():
            rows = [[*_names(each.result), str(each)] for each in findings]
            blocks.append(f"{title}\n{aligned(rows)}")
        return "\n\n".join([*blocks, *self._footnotes(), self.headline()])

    def markdown(self, *, everything: bool = False) -> str:
        """For a pull request."""
        blocks = [f"## qmlspec compare: {self.headline()}", *map(code, self.notes)]
        for title, findings in self._sections(everything).items():
            rows = [
                [*map(code, _names(each.result)), f"{each.change} {code(each.quote)}".strip()]
                for each in findings
            ]
            blocks += [
                f"### {title}",
                table(["Claim", "Implementation", "Workload", "Change"], rows),
            ]
        return joined([*blocks, *self._footnotes()], "\n\n", _LONGEST_COMMENT) + "\n"

    def _count(self, direction: int) -> int:
        changes: list[Finding | Shift] = [*self.findings, *self.shifts]
        return sum(change.direction == direction for change in changes)

    def _moved(self) -> list[Finding]:
        found = self.findings + [_describe(shift) for shift in self.shifts if shift.direction]
        return sorted(found, key=lambda finding: finding.result.claim)

    def _sections(self, everything: bool) -> dict[str, list[Finding]]:
        found = self._moved()
        steady = [
            s for s in self.shifts if not s.direction and (everything or s.measurement.differs)
        ]
        steady.sort(key=lambda shift: -abs(math.log(shift.evidence.factor)))
        shown = steady if everything else steady[:_STEADY_SHOWN]
        part = f" (the {len(shown)} largest of {len(steady)})" if len(shown) < len(steady) else ""
        sections = {
            "Regressions": [finding for finding in found if finding.direction > 0],
            "Improvements": [finding for finding in found if finding.direction < 0],
            "Other changes": [finding for finding in found if finding.direction == 0],
            "Not compared": self.left_out,
            f"Within 10%, or too few calls to tell from chance{part}": list(map(_describe, shown)),
        }
        return {title: findings for title, findings in sections.items() if findings}

    def _footnotes(self) -> list[str]:
        same = sum(not shift.measurement.differs for shift in self.shifts)
        counts = f"{same:,} of {counted(len(self.shifts), 'measurement')} did not change at all."
        return [counts] if self.shifts else []


def _names(result: Result) -> list[str]:
    return [result.claim, subject(result.implementation, result.against), result.workload]


def _regression(finding: Finding) -> Regression:
    result = finding.result
    text = f"against {result.against}: {finding}" if result.against else str(finding)
    return Regression(result.implementation, result.claim, result.workload, printable(text))


def _describe(shift: Shift) -> Finding:
    return Finding(shift.direction, shift.measurement.result, str(shift))
