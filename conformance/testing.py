"""An adapter as pytest tests. This is no plugin, so it touches no suite that does not call it."""

import contextlib
import warnings
from collections.abc import Callable
from typing import Any

import pytest

from qmlspec.conformance.errors import UsageError
from qmlspec.conformance.render.evidence import as_text, explanation, remarks
from qmlspec.conformance.results.records import Report
from qmlspec.conformance.results.storage import read_report
from qmlspec.conformance.runner.options import Options
from qmlspec.conformance.runner.plan import selected
from qmlspec.conformance.runner.run import Run, offered, started
from qmlspec.conformance.runner.spec_files import catalogue_of, read_specs
from qmlspec.conformance.words import counted, printable


def conformance_tests(implementation: object, **options: Any) -> Callable[..., None]:
    """A test for each claim of the operations that it has. Assign it to a name `test_...`.

    The keywords are those of `check`, and so are the verdicts. What is not implemented is
    skipped, a known failure is an expected one, and anything else but a pass fails,
    as does a regression from a `baseline`.
    """
    settings = Options(**{"jobs": 1, **options})
    runs: list[Run | UsageError] = []

    groups = _groups(implementation, settings)

    @pytest.mark.parametrize("claim", groups)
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
        for _ in run.work(groups[claim][0]):
            pass
        report = run.report(groups[claim])
        _conclude(run.baseline.judge(report, groups[claim])[0] if run.baseline else report, claim)

    return test


def _groups(implementation: object, settings: Options) -> dict[str, list[str]]:
    """The claims of each test. All those of the operations that are missing make one."""
    catalogue = catalogue_of(read_specs(settings.spec))
    claims = selected(catalogue, settings.pattern, rivals=settings.against is not None)
    try:
        present = offered(implementation, catalogue, settings)
        # One that has gone missing keeps its tests, so that pytest's -k cannot hide the loss.
        earlier = read_report(settings.baseline).results if settings.baseline else []
        present |= {each.operation for each in earlier if each.verdict != "not_implemented"}
    except UsageError:  # the test gives the message
        return {"loading": claims}
    groups = {name: [name] for name in claims if catalogue.claims[name].operation in present}
    missing = [name for name in claims if name not in groups]
    operations = counted(len({catalogue.claims[name].operation for name in missing}), "operation")
    return groups | ({f"{operations} not implemented": missing} if missing else {})


def _conclude(report: Report, name: str) -> None:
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
            print(f"restricted on {result.workload}:\n{as_text(list(remarks(result)))}")
    if lines:
        pytest.fail("\n".join(lines), pytrace=False)
    for result in report.results:
        if result.known is not None:
            pytest.xfail(printable("; ".join([result.known, *result.notes])))
    if report.status == 2:
        why = f"not implemented: {report.results[0].message}"
        pytest.skip(printable(why if name in report.claims else name))
