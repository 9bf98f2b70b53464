"""A run at the terminal: the files that were asked for, and the exit status."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from qmlspec.conformance.cli.commentary import Commentary
from qmlspec.conformance.cli.progress import watched
from qmlspec.conformance.errors import UsageError
from qmlspec.conformance.files import check_writable
from qmlspec.conformance.render.comparison import comparison_text
from qmlspec.conformance.render.outputs import check_targets, write_outputs
from qmlspec.conformance.render.terminal import render
from qmlspec.conformance.results.records import Report
from qmlspec.conformance.results.storage import read_report, write_report
from qmlspec.conformance.runner.options import Options
from qmlspec.conformance.runner.resuming import resume
from qmlspec.conformance.runner.run import Run, started
from qmlspec.conformance.runner.schedule import Forecast

INTERRUPTED = 130


@dataclass(frozen=True)
class Files:
    """What the run reads and writes besides its implementations."""

    json: Path | None
    junit: Path | None
    html: Path | None
    markdown: Path | None
    record: Path | None
    resume: bool


def check_and_report(implementations: Sequence[str], options: Options, files: Files) -> int:
    """Everything that `qmlspec check` does. Bad usage is refused before the long work."""
    check_targets(
        report=files.json,
        junit=files.junit,
        html=files.html,
        markdown=files.markdown,
        keep=[options.baseline],
    )
    if files.record:
        check_writable(files.record / "run")
    if files.resume and not files.json:
        raise UsageError("--resume needs --json, the file in which the run is saved")
    saved = files.json if files.resume and files.json and files.json.is_file() else None
    earlier = read_report(saved) if saved and saved.stat().st_size else None
    with started(implementations, options) as run:
        if earlier:
            resume(run, earlier)
        try:
            _work(run, files.json if options.profile == "deep" or files.resume else None)
        except BaseException as error:  # whatever ended the run, what it finished is kept
            _publish(run.report(), files)
            if isinstance(error, KeyboardInterrupt):
                return INTERRUPTED
            raise
    if run.queue.stopping.is_set():
        _publish(run.report(), files)
        return INTERRUPTED
    return _conclude(run, files)


def _work(run: Run, checkpoint: Path | None) -> None:
    with watched(run.stop) as progress:
        commentary = Commentary(run, progress)
        for news in run.work():
            if isinstance(news, Forecast):
                commentary.forecast(news)
                continue
            commentary.results(news)
            if checkpoint and news[0].finished:  # so that even a kill loses nothing that was done
                write_report(run.report(), checkpoint)


def _conclude(run: Run, files: Files) -> int:
    report, comparison = run.report(), ""
    finished = all(result.finished for result in report.results)
    try:
        if run.baseline and finished:
            report, found = run.baseline.judge(report)
            comparison = f"\n{comparison_text(found)}\n"
    finally:
        _publish(report, files, record=finished and report.status != 2)
    print(comparison, end="")
    if report.status == 2:
        raise UsageError("nothing was checked: no claim that was asked for is implemented")
    return report.status


def _publish(report: Report, files: Files, *, record: bool = False) -> None:
    """Each step is taken even if one before it failed. The stack takes them from the last."""
    with contextlib.ExitStack() as steps:
        steps.callback(Console(soft_wrap=True, highlight=False).print, render(report, files.json))
        steps.callback(_render, report, files)
        if files.record and record:
            from qmlspec.conformance.tracking import history

            steps.callback(history.record, report, files.record)
        if files.json:
            steps.callback(write_report, report, files.json)


def _render(report: Report, files: Files) -> None:
    write_outputs(
        report,
        source=files.json,
        junit=files.junit,
        html=files.html,
        markdown=files.markdown,
        history=files.record if files.record and files.record.exists() else None,
    )
