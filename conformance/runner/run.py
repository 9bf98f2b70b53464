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
from qmlspec.conformance.adapters.implementation import Implementation, locate
from qmlspec.conformance.engine.finding import Finding
from qmlspec.conformance.errors import UsageError
from qmlspec.conformance.inputs.builder import CORPUS_VERSION
from qmlspec.conformance.results.records import Promise, Report, Result
from qmlspec.conformance.runner.baseline import Baseline
from qmlspec.conformance.runner.executors import execute
from qmlspec.conformance.runner.options import Options
from qmlspec.conformance.runner.plan import make_plan, selected
from qmlspec.conformance.runner.rehearsal import rehearse
from qmlspec.conformance.runner.spec_files import catalogue_of, read_specs
from qmlspec.conformance.runner.task import Task

INTERRUPTED = "the run was interrupted"


def check(*implementations: object, **options: Any) -> Report:
    """Judge implementations, given as on the command line or as modules or objects.

    With no implementation, the built-in pair is checked. The keywords are the options of
    `qmlspec check`, and `Options` explains each:

    spec: your own spec file, or several.
    pattern, workloads, profile, seed: which claims to check, on what, and how hard.
    against: a second implementation, with which each must agree.
    known, baseline: a known-failures file, and an earlier report.
    data, mnist: a table (with drop, header, separator, decimal, missing, sheet), and full MNIST.
    noise: on the machine, a depolarising probability or an Aer noise model as "file.py:name".
    jobs, scheduler: how many processes to use, or the address of a Dask cluster.
    timeout, memory, python: what a call may spend, and the adapter's interpreter.

    Raises UsageError for bad usage. The report's `status` is the command's exit status.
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
            release([implementation for pair in pairs for implementation in pair if implementation])


def _pairs(
    implementations: Sequence[object], options: Options, scratch: Path
) -> list[tuple[Implementation, Implementation | None]]:
    """Each implementation, with the one that it must agree with."""
    named = [
        locate(name, options.python, scratch)
        for name in implementations or ("reference", "quantum_sim")
    ]
    distinct = list({each.name: each for each in named}.values())
    if len(distinct) < len(named) and not all(isinstance(n, str | Path) for n in implementations):
        raise UsageError("two of the objects have the same name: give each a `__name__`")
    if options.against is not None:
        rival = locate(options.against, options.python, scratch)
        return [(each, rival) for each in distinct]
    if not implementations:
        return [(distinct[0], None), (distinct[1], distinct[0])]
    return [(each, None) for each in distinct]


class Run:
    """The plan, and the results so far."""

    def __init__(
        self, pairs: Sequence[tuple[Implementation, Implementation | None]], options: Options
    ) -> None:
        self.options, self.began = options, time.monotonic()
        self.created = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        self.specs = read_specs(options.spec)
        self.catalogue = catalogue_of(self.specs)
        rehearse(self.catalogue, ", ".join(file.name for file in self.specs))
        rivals = any(rival for _, rival in pairs)
        self.claims = set(selected(self.catalogue, options.pattern, rivals=rivals))
        self.baseline = Baseline(options) if options.baseline else None
        self.implementations = {
            implementation.name: implementation
            for pair in pairs
            for implementation in pair
            if implementation
        }
        self.plan = make_plan(pairs, self.specs, self.claims, options)
        self.smoked: dict[tuple[Implementation, str], Finding | None] = {}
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
            if (function := (task.implementation, task.operation)) not in self.smoked:
                self.smoked[function] = task.smoke()
            if broken := self.smoked[function]:
                self.plan.finish(index, tasks.pop(index).all_alike(broken))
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
        claims = {result.claim: self.catalogue.claims[result.claim] for result in results}
        return Report(
            created=self.created,
            seed=self.options.seed,
            profile=self.options.profile,
            pattern=self.options.pattern,
            options=self.options.given,
            specs={file.name: file.digest for file in self.specs},
            corpus=CORPUS_VERSION,
            commit=self.commit,
            versions=self.versions,
            seconds=round(time.monotonic() - self.began, 1),
            notices=[
                *self.plan.notices,
                *self.plan.known.stale(results, claim or self.options.pattern),
            ],
            implementations=self.plan.provenance,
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
