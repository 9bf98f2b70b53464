"""One self-contained HTML page: no script, and nothing fetched."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from qmlspec.conformance import words
from qmlspec.conformance.render import charts, evidence
from qmlspec.conformance.render.figures import claim_charts, trend_chart
from qmlspec.conformance.render.templates import template
from qmlspec.conformance.results.records import Promise, Report, Result
from qmlspec.conformance.tracking.history import RecordedRun
from qmlspec.conformance.tracking.trends import Trend, find_trends

_COLOURS = 6
_MARKS = {"pass": "✓", "fail": "✗", "error": "!", "inconclusive": "?", "not_implemented": "–"}


@dataclass
class Section:
    """All that the page says about one claim."""

    anchor: str
    claim: str
    operation: str
    promise: Promise | None
    results: list[Result] = field(default_factory=list)
    trends: list[Trend] = field(default_factory=list)

    @property
    def checked(self) -> list[Result]:
        """The results that have more to say than that they are not implemented."""
        return [result for result in self.results if result.verdict != "not_implemented"]


class Page:
    """The report, arranged by claim."""

    def __init__(self, report: Report, history: list[RecordedRun]) -> None:
        self.history = history
        self.subjects = list(dict.fromkeys(result.implementation for result in report.results))
        self.workloads = sorted({result.workload for result in report.results}, reverse=True)
        self.sections: dict[str, Section] = {}
        self.operations: dict[str, list[Section]] = defaultdict(list)
        for result in report.results:
            if result.claim not in self.sections:
                anchor, promise = f"claim-{len(self.sections)}", report.claims.get(result.claim)
                section = Section(anchor, result.claim, result.operation, promise)
                self.sections[result.claim] = section
                self.operations[result.operation].append(section)
            self.sections[result.claim].results.append(result)
        for trend in find_trends(history):
            shown = trend.implementation in self.subjects and trend.workload in self.workloads
            if shown and trend.claim in self.sections:
                self.sections[trend.claim].trends.append(trend)

    def style(self, item: Result | Trend) -> str:
        """CSS classes: a colour for the implementation, and a stroke for the workload."""
        colour = self.subjects.index(item.implementation) % _COLOURS
        return f"c{colour} w{min(1, self.workloads.index(item.workload))}"

    def cell(self, section: Section, subject: str, workload: str) -> Result | None:
        """One place of the matrix."""
        found = (
            r for r in section.results if (r.implementation, r.workload) == (subject, workload)
        )
        return next(found, None)

    def plots(self, section: Section) -> list[charts.Chart]:
        """The section's plots, with its trend last."""
        trend = trend_chart([(self.style(t), t) for t in section.trends], len(self.history))
        drawn = claim_charts([(self.style(result), result) for result in section.checked])
        return [*drawn, trend] if trend else drawn


def render_page(
    report: Report, source: Path | None = None, history: list[RecordedRun] | None = None
) -> str:
    """The page, with trends if there is a `history`."""
    layout = template("page.jinja", charts=charts, evidence=evidence, text=words, marks=_MARKS)
    return layout.render(report=report, source=source, page=Page(report, history or []))
