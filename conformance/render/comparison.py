"""A comparison of two reports, for the terminal and as Markdown."""

import math

from qmlspec.conformance.render.markup import code, joined, table
from qmlspec.conformance.results.records import Result
from qmlspec.conformance.tracking.differences import Comparison, Difference
from qmlspec.conformance.words import aligned, counted, printable, subject

_STEADY_SHOWN = 10
_LONGEST_COMMENT = 65_000  # GitHub refuses one of over 65,536 characters


def comparison_text(comparison: Comparison, *, everything: bool = False) -> str:
    """For a terminal. With `everything`, each steady measurement is listed too."""
    blocks = [printable(note) for note in comparison.notes]
    for title, differences in _sections(comparison, everything).items():
        rows = [[*_names(each.result), str(each)] for each in differences]
        blocks.append(f"{title}\n{aligned(rows)}")
    return "\n\n".join([*blocks, *_footnotes(comparison), comparison.headline()])


def comparison_markdown(comparison: Comparison, *, everything: bool = False) -> str:
    """For a pull request."""
    blocks = [f"## qmlspec compare: {comparison.headline()}", *map(code, comparison.notes)]
    for title, differences in _sections(comparison, everything).items():
        rows = [
            [*map(code, _names(each.result)), f"{each.change} {code(each.quote)}".strip()]
            for each in differences
        ]
        blocks += [
            f"### {title}",
            table(["Claim", "Implementation", "Workload", "Change"], rows),
        ]
    return joined([*blocks, *_footnotes(comparison)], "\n\n", _LONGEST_COMMENT) + "\n"


def _sections(comparison: Comparison, everything: bool) -> dict[str, list[Difference]]:
    found = comparison.moved()
    steady = [
        s for s in comparison.shifts if not s.direction and (everything or s.measurement.differs)
    ]
    steady.sort(key=lambda shift: -abs(math.log(shift.evidence.factor)))
    shown = steady if everything else steady[:_STEADY_SHOWN]
    part = f" (the {len(shown)} largest of {len(steady)})" if len(shown) < len(steady) else ""
    sections = {
        "Regressions": [difference for difference in found if difference.direction > 0],
        "Improvements": [difference for difference in found if difference.direction < 0],
        "Other changes": [difference for difference in found if difference.direction == 0],
        "Not compared": comparison.left_out,
        f"Within 10%, or too few calls to tell from chance{part}": list(map(Difference.of, shown)),
    }
    return {title: differences for title, differences in sections.items() if differences}


def _footnotes(comparison: Comparison) -> list[str]:
    same = sum(not shift.measurement.differs for shift in comparison.shifts)
    counts = f"{same:,} of {counted(len(comparison.shifts), 'measurement')} did not change at all."
    return [counts] if comparison.shifts else []


def _names(result: Result) -> list[str]:
    return [result.claim, subject(result.implementation, result.against), result.workload]
