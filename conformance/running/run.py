"""A run of the harness, from names to a report."""

import contextlib
import datetime
import platform
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from qmlspec.conformance.adapters.adapter import release
from qmlspec.conformance.adapters.source import Source, locate
from qmlspec.conformance.errors import UsageError
from qmlspec.conformance.inputs.supply import CORPUS_VERSION
from qmlspec.conformance.known import KnownFailures, read_known
from qmlspec.conformance.reports.model import Promise, Report, Result
from qmlspec.conformance.running.baseline import Baseline
from qmlspec.conformance.running.executors import execute
from qmlspec.conformance.running.options import Options
from qmlspec.conformance.running.plan import make_plan, selected
from qmlspec.conformance.running.task import Task
from qmlspec.spec.catalogue import CLAIMS

INTERRUPTED = "the run was interrupted"


def check(*implementations: object, **options: Any) -> Report:
    """Judge implementations, given as on the command line or as modules or objects.

    The keywords are the fields of `Options`. With no implementation, the built-in pair is checked.
    """
    with started(implementations, Options(**options)) as run:
        for _ in run.work():
            pass
        return run.baseline.judge(run.report())[0] if run.baseline else run.report()


@contextlib.contextmanager
def started(implementations: Sequence[object], options: Options) -> Iterator["Run"]:
    """A run that is planned. No process of it outlives the block."""
    with tempfile.TemporaryDirectory() as scratch:
        pairs = _pairs(implementations, options, Path(scratch))
        try:
            yield Run(pairs, options)
        finally:
            release([source for pair in pairs for source in pair if source])


def _pairs(
    implementations: Sequence[object], options: Options, scratch: Path
) -> list[tuple[Source, Source | None]]:
    """Each implementation, with the one that it must agree with."""
    named = [
        locate(name, options.python, scratch)
        for name in implementations or ("reference", "quantum_sim")
    ]
    sources = list({source.name: source for source in named}.values())
    if len(sources) < len(named) and not all(
        isinstance(name, str | Path) for name in implementations
    ):
        raise UsageError("two of the objects have the same name: give each a `__name__`")
    if options.against is not None:
        rival = locate(options.against, options.python, scratch)
        return [(source, rival) for source in sources]
    if not implementations:
        return [(sources[0], None), (sources[1], sources[0])]
    return [(source, None) for source in sources]


class Run:
    """The plan, and the results so far."""

    def __init__(self, pairs: Sequence[tuple[Source, Source | None]], options: Options) -> None:
        self.options, self.began = options, time.monotonic()
        self.created = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        self.claims = set(selected(options.pattern, rivals=any(rival for _, rival in pairs)))
        self.known = read_known(options.known) if options.known else KnownFailures()
        self.baseline = Baseline(options) if options.baseline else None
        self.sources = {source.name: source for pair in pairs for source in pair if source}
        self.plan = make_plan(pairs, self.claims, options, self.known)
        self.smoked: dict[tuple[Source, str], dict[str, Any]] = {}
        self.commit = _commit()
        self.versions = {name: version(name) for name in ("qmlspec", "numpy", "hypothesis")}
        self.versions["python"] = platform.python_version()
        if self.baseline:
            self.baseline.refuse_unrelated(self.report())

    @property
    def pending(self) -> dict[int, Task]:
        """The tasks that have no results yet."""
        return {i: task for i, task in enumerate(self.plan.tasks) if i not in self.plan.results}

    def work(self, claim: str | None = None) -> Iterator[list[Result]]:
        """Run the pending tasks, or those of one claim, and give each one's results as it ends."""
        tasks = {i: task for i, task in self.pending.items() if claim in (None, *task.claims)}
        for index, task in list(tasks.items()):
            if task.excuses:
                continue
            if (function := (task.source, task.operation)) not in self.smoked:
                self.smoked[function] = task.smoke()
            if broken := self.smoked[function]:
                self.plan.results[index] = tasks.pop(index).results(**broken)
                yield self.plan.results[index]
        with contextlib.closing(execute(tasks, self.options)) as finished:
            for index, done in finished:
                self.plan.finish(index, done)
                yield done.results

    def report(self, claim: str | None = None) -> Report:
        """What is known so far, of all claims or of one. Unfinished results are marked so."""
        wanted = {claim} if claim else self.claims
        results = [
            result
            for index, task in enumerate(self.plan.tasks)
            if not wanted.isdisjoint(task.claims)
            for result in self.plan.results.get(index) or task.unfinished(INTERRUPTED).results
            if result.claim in wanted
        ]
        claims = {result.claim: CLAIMS[result.claim] for result in results}
        return Report(
            created=self.created,
            seed=self.options.seed,
            profile=self.options.profile,
            pattern=self.options.pattern,
            options=self.options.given,
            corpus=CORPUS_VERSION,
            commit=self.commit,
            versions=self.versions,
            seconds=round(time.monotonic() - self.began, 1),
            notices=[*self.plan.notices, *self.known.stale(results, claim or self.options.pattern)],
            implementations=self.plan.subjects,
            claims={
                name: Promise(kind=c.kind, statement=c.statement, source=c.source)
                for name, c in claims.items()
            },
            results=results,
        )


def _commit() -> str | None:
    if not shutil.which("git"):
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    return (
        subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip() or None
    )
