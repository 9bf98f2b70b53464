"""The unit of work: claims that share their calls, for one implementation on one workload."""

import contextlib
import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from threadpoolctl import ThreadpoolController

from qmlspec.conformance.adapters.adapter import Bounds, borrowed
from qmlspec.conformance.adapters.implementation import Implementation
from qmlspec.conformance.engine.caller import Caller, OutOfPatienceError
from qmlspec.conformance.engine.decide import decide
from qmlspec.conformance.engine.effort import effort
from qmlspec.conformance.engine.finding import Finding
from qmlspec.conformance.engine.margins import per_call
from qmlspec.conformance.engine.trial import Trial
from qmlspec.conformance.engine.witness import error_finding
from qmlspec.conformance.inputs.builder import InputBuilder, derive
from qmlspec.conformance.inputs.real import WorkloadAddress, load_workload
from qmlspec.conformance.results.known import Excuse
from qmlspec.conformance.results.records import Result
from qmlspec.conformance.runner.spec_files import SpecFile, catalogue_of

SMOKE_INPUTS = 8
ATTEMPTS = 3
LOST = f"the process that ran it was killed {ATTEMPTS} times"


@dataclass(frozen=True)
class Done:
    """What comes back from a task."""

    results: list[Result]
    used: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each implementation, where the modules and files are that it has used."""


@dataclass(frozen=True)
class Task:
    """All that its results depend on, in a form that can go to another process or machine."""

    implementation: Implementation
    operation: str
    claims: tuple[str, ...]
    bounds: Bounds
    specs: tuple[SpecFile, ...] = ()
    rival: Implementation | None = None
    workload: WorkloadAddress = field(default_factory=WorkloadAddress)
    seed: int = 0
    profile: str = "quick"
    excuses: tuple[Excuse, ...] = ()
    """The known failures of its claims."""

    @property
    def implementations(self) -> list[Implementation]:
        """Those that it calls."""
        return [self.implementation, self.rival] if self.rival else [self.implementation]

    @property
    def against(self) -> str | None:
        """The name of the implementation that this one must agree with."""
        return self.rival.name if self.rival else None

    def result(self, claim: str, finding: Finding, caller: Caller | None = None) -> Result:
        """A result of this task, with what the caller counted if any call was made."""
        result = Result(
            implementation=self.implementation.name,
            against=self.against,
            operation=self.operation,
            claim=claim,
            workload=self.workload.name,
            **vars(finding),
        )
        if caller is None:
            return result
        counted = {
            "calls": caller.calls,
            "declined": caller.declined,
            "restricted": bool(caller.declined or caller.limits),
            "limits": {key: str(allowed) for key, allowed in caller.limits.items()},
            "queries": caller.queries or None,
            "sealed": caller.sealed,
            "machine": per_call(caller.usage, caller.answered) if caller.usage.circuits else None,
            "notes": [*finding.notes, *_false_accounting(caller)],
        }
        return result.model_copy(update=counted)

    def all_alike(self, finding: Finding) -> Done:
        """The same finding for every claim."""
        return Done([self.result(claim, finding) for claim in self.claims])

    def unfinished(self, why: str) -> Done:
        """What stands for the task's results while it has none."""
        return self.all_alike(Finding("inconclusive", why, finished=False))

    @contextlib.contextmanager
    def prepared(self) -> Iterator[tuple[Caller, InputBuilder]]:
        """The adapters, ready to be called, and their inputs. No seed depends on other tasks."""
        catalogue = catalogue_of(self.specs)
        operation, claims = catalogue[self.operation], [catalogue.claims[c] for c in self.claims]
        with contextlib.ExitStack() as stack:
            stack.enter_context(_threads().limit(limits=1))
            adapters = [
                stack.enter_context(borrowed(implementation, self.bounds, catalogue))
                for implementation in self.implementations
            ]
            if any(self.operation in adapter.sealed for adapter in adapters):
                operation = operation.sealed
            caller = Caller(
                operation, claims, adapters[0], adapters[-1], derive(self._seed, "calls")
            )
            workload = load_workload(self.workload)
            limits = caller.limits.for_building(operation)
            yield caller, InputBuilder(operation, workload, limits, caller.takes)

    @property
    def _seed(self) -> int:
        return derive(self.seed, self.claims[0], self.workload.name)

    def smoke(self) -> Finding | None:
        """Call simple inputs until one is answered. If none is, the finding on every claim."""
        finite = (catalogue_of(self.specs)[self.operation].finite.name,)
        alone = Task(self.implementation, self.operation, finite, self.bounds, self.specs)
        with alone.prepared() as (caller, inputs):
            drawn = (case for case, _ in inputs.drawn(0, SMOKE_INPUTS, 2000))
            cases = itertools.chain(itertools.islice(inputs.pinned(0), SMOKE_INPUTS), drawn)
            with contextlib.suppress(OutOfPatienceError):
                if any(not caller.draw(Trial(case), 1).error for case in cases):
                    return None
        return error_finding(caller.error, self.implementation.name) if caller.error else None

    def run(self) -> Done:
        """Decide its claims."""
        with self.prepared() as (caller, inputs):
            synthetic = self.workload.name == "synthetic"
            budget = effort(self.profile, caller.operation, caller.claims, synthetic=synthetic)
            found = decide(caller, inputs, budget, self._seed, self.excuses)
            used = {each.name: each.dependencies() for each in {caller.adapter, caller.second}}
        return Done([self.result(c.name, finding, caller) for c, finding in found.items()], used)


def _false_accounting(caller: Caller) -> Iterator[str]:
    if caller.sealed and 0 < caller.metered < 0.9 * caller.queries:
        share = caller.metered / caller.queries
        yield f"`meter` was told {share:.1g} times the queries that were counted, and is ignored"


@functools.cache
def _threads() -> Any:
    return ThreadpoolController()
