"""Writing the renderings that were asked for. Each renderer is imported only then."""

import contextlib
from pathlib import Path

from qmlspec.conformance.errors import UsageError
from qmlspec.conformance.files import check_replaceable, write_atomically
from qmlspec.conformance.results.records import Report
from qmlspec.conformance.results.storage import check_report_target
from qmlspec.conformance.words import printable

MARKS = {
    "junit": ("JUnit report", r'<\?xml[^>]*>\s*<testsuites name="qmlspec"'),
    "html": ("HTML report", r"<!DOCTYPE html>.{,500}<title>Conformance report: "),
    "markdown": ("Markdown report", "## qmlspec check: "),
    "measurements": (
        "file of measurements",
        r'\{\s*"format": ?1,\s*"created".*"measurements": ?\[',
    ),
    "measured_page": ("page of measurements", r"<!DOCTYPE html>.{,500}<title>Measured precision: "),
    "plot": ("plot", r"(%PDF|<\?xml|.PNG).*qmlspec measure"),
    "comparison": ("comparison", "## qmlspec compare: "),
}
"""Each kind of output, and how every release has begun it."""


def write_outputs(
    report: Report,
    *,
    source: Path | None = None,
    junit: Path | None = None,
    html: Path | None = None,
    markdown: Path | None = None,
    history: Path | None = None,
) -> None:
    """`source` is where the JSON is, for replay commands; `history` is a store, for trends."""
    check_targets(junit=junit, html=html, markdown=markdown, keep=[source])
    with contextlib.ExitStack() as steps:  # one that cannot be written costs no other
        if html:
            steps.callback(_write_page, report, source, history, html)
        if junit:
            from qmlspec.conformance.render.junit import render_junit

            steps.callback(write_atomically, junit, render_junit(report, source))
        if markdown:
            from qmlspec.conformance.render.markdown import render_markdown

            steps.callback(write_atomically, markdown, render_markdown(report, source))


def _write_page(report: Report, source: Path | None, history: Path | None, html: Path) -> None:
    from qmlspec.conformance.render.page import render_page
    from qmlspec.conformance.tracking.history import read_history

    write_atomically(html, render_page(report, source, read_history(history) if history else []))


def check_targets(*, keep: list[Path | None], **targets: Path | None) -> None:
    """Refuse outputs, by kind, that would replace one another, `keep` or anything foreign."""
    taken = {path.resolve() for path in keep if path}
    for kind, target in targets.items():
        if target is None:
            continue
        if target.resolve() in taken:
            raise UsageError(printable(f"{target} is named twice: give each output its own file"))
        taken.add(target.resolve())
        if kind == "report":
            check_report_target(target)
        else:
            check_replaceable(target, *MARKS[kind])
