"""From what was asked to the tasks that answer it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from qmlspec.conformance.adapters.adapter import Adapter, borrowed
from qmlspec.conformance.adapters.dependencies import digests, program_digests
from qmlspec.conformance.adapters.source import Source
from qmlspec.conformance.errors import UsageError, did_you_mean
from qmlspec.conformance.known import KnownFailures
from qmlspec.conformance.reports.model import Result, Subject
from qmlspec.conformance.running.options import Options
from qmlspec.conformance.running.task import Done, Task, studies
from qmlspec.conformance.running.workloads import choose_workloads
from qmlspec.spec.catalogue import CLAIMS, OPERATIONS


@dataclass
class Plan:
    """Every task of a run in the report's order, and the results of those that need not run."""

    tasks: list[Task] = field(default_factory=list)
    results: dict[int, list[Result]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    subjects: dict[str, Subject] = field(default_factory=dict)

    def finish(self, index: int, done: Done) -> None:
        """Keep a task's results, and a digest of whatever its calls first imported or read."""
        self.results[index] = done.results
        for name, places in done.used.items():
            known = self.subjects[name].dependencies
            known |= digests({key: path for key, path in places.items() if key not in known})


def selected(pattern: str | None, *, rivals: bool) -> list[str]:
    """The names of the claims that were asked for."""
    matching = [name for name in CLAIMS if (pattern or "") in name]
    names = [name for name in matching if rivals or not CLAIMS[name].rival]
    if not names:
        hint = (
            "; it needs --against"
            if matching
            else did_you_mean(pattern or "", [*OPERATIONS, *CLAIMS])
        )
        raise UsageError(f"no claim matches {pattern!r}{hint or '; `qmlspec specs` lists them'}")
    return names


def make_plan(
    pairs: Sequence[tuple[Source, Source | None]],
    wanted: set[str],
    options: Options,
    known: KnownFailures,
) -> Plan:
    """Load each implementation and the data, so that bad usage shows before any long work."""
    plan, adapters = Plan(), {}
    for source in dict.fromkeys(filter(None, itertools.chain(*pairs))):
        with borrowed(source, options.bounds) as adapters[source]:
            adapter = adapters[source]
            used = digests(adapter.dependencies())
        plan.notices += [f"{source.name}: {note}" for note in adapter.notes]
        plan.subjects[source.name] = Subject(
            python=source.python,
            digest=source.digest,
            versions=adapter.versions,
            dependencies=program_digests(source.arguments) if source.program else used,
        )
        if not adapter.functions:
            raise UsageError(
                f"{source.name} has none of the contract's functions: "
                + ("; ".join(adapter.notes) or "`qmlspec init` writes a starter")
            )
    workloads = choose_workloads(options, plan.notices)
    for (source, rival), operation in itertools.product(pairs, OPERATIONS.values()):
        for claims in studies(operation):
            names = tuple(claim.name for claim in claims)
            if wanted.isdisjoint(names) or (claims[0].rival and not rival):
                continue
            study = Task(
                source,
                operation.name,
                names,
                options.bounds,
                rival if claims[0].rival else None,
                seed=options.seed,
                profile=options.profile,
            )
            lacking = _lacking(study, adapters)
            for workload in workloads:
                excuses = tuple(known.excuses(source.name, names, workload.name))
                task = replace(study, workload=workload, excuses=excuses)
                if lacking:
                    plan.results[len(plan.tasks)] = task.results(**lacking)
                plan.tasks.append(task)
    return plan


def _lacking(task: Task, adapters: dict[Source, Adapter]) -> dict[str, Any]:
    for source in task.sources:
        if task.operation not in adapters[source].functions:
            return {
                "verdict": "not_implemented",
                "message": f"{source.name} has no {task.operation}",
            }
    if (
        CLAIMS[task.claims[0]].stretch
        and "meter" not in adapters[task.source].functions[task.operation].keywords
    ):
        return {"verdict": "not_implemented", "message": "it declares no `meter`"}
    return {}
