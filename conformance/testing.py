"""An adapter as pytest tests. This is no plugin, so it touches no suite that does not call it."""

import contextlib
import warnings
from collections.abc import Callable
from typing import Any

import pytest

from qmlspec.conformance.errors import UsageError
from qmlspec.conformance.render.evidence import explanation
from qmlspec.conformance.results.records import Report
from qmlspec.conformance.runner.options import Options
from qmlspec.conformance.runner.plan import selected
from qmlspec.conformance.runner.run import Run, started
from qmlspec.conformance.runner.spec_files import catalogue_of, read_specs
from qmlspec.conformance.words import printable


def conformance_tests(implementation: object, **options: Any) -> Callable[..., None]:
    """A test for each claim. Assign it to a name that starts with `test_`.

    The keywords are those of `check`, and so are the verdicts. What is not implemented is
    skipped, a known failure is an expected one, and anything else but a pass fails,
    as does a regression from a `baseline`.
    """
    settings = Options(**{"jobs": 1, **options})
    runs: list[Run | UsageError] = []

    catalogue = catalogue_of(read_specs(settings.spec))
    claims = selected(catalogue, settings.pattern, rivals=settings.against is not None)

    @pytest.mark.parametrize("claim", claims)
    def test(claim: str, request: pytest.FixtureRequest) -> None:
        if not runs:
            stack = contextlib.ExitStack()
            request.config.add_cleanup(stack.close)
            try:
                runs.append(stack.enter_context(started([implementation], settings)))
            except UsageError as error:
                runs.append(error)
        if isinstance(run := runs[0], UsageError):
            pytest.fail(printable(str(run)), pytrace=False)
        for _ in run.work(claim):
            pass
        report = run.report(claim)
        _conclude(run.baseline.judge(report, claim)[0] if run.baseline else report)

    return test


def _conclude(report: Report) -> None:
    for notice in report.notices:
        warnings.warn(printable(notice), stacklevel=1)
    lines = [
        printable(f"REGRESSION  {each.claim}  ({each.workload})  {each.change}")
        for each in report.regressions or ()
    ]
    for result in report.results:
        if result.verdict not in ("pass", "not_implemented") and result.known is None:
            lines.append(f"{result.verdict.upper()}  {result.claim}  ({result.workload})")
            lines.append(explanation(report, result, None))
        elif result.restricted and result.verdict == "pass":
            print(
                printable(
                    f"restricted on {result.workload}: {result.limits}, {result.declined} declined"
                )
            )
    if lines:
        pytest.fail("\n".join(lines), pytrace=False)
    for result in report.results:
        if result.known is not None:
            pytest.xfail(printable("; ".join([result.known, *result.notes])))
    if report.status == 2:
        pytest.skip(printable(f"not implemented: {report.results[0].message}"))
