"""The unit of work: one study of one implementation on one workload."""

import contextlib
import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from threadpoolctl import ThreadpoolController

from qmlspec.conformance.adapters.adapter import Bounds, borrowed
from qmlspec.conformance.adapters.limits import Limits
from qmlspec.conformance.adapters.source import Source
from qmlspec.conformance.engine.bench import Bench, OutOfPatienceError
from qmlspec.conformance.engine.effort import effort
from qmlspec.conformance.engine.excuses import Excuse
from qmlspec.conformance.engine.study import study
from qmlspec.conformance.engine.trial import Trial
from qmlspec.conformance.engine.verdicts import error_fields
from qmlspec.conformance.inputs.real import Origin, load_workload
from qmlspec.conformance.inputs.supply import Supply, derive
from qmlspec.conformance.reports.model import Result
from qmlspec.spec.catalogue import CLAIMS, OPERATIONS
from qmlspec.spec.claim import Claim
from qmlspec.spec.operation import Operation

SMOKE_INPUTS = 8
ATTEMPTS = 3
LOST = f"the process that ran it was killed {ATTEMPTS} times"


@dataclass(frozen=True)
class Done:
    """What comes back from a task."""

    results: list[Result]
    used: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each implementation, where the modules and files are that it has used."""


def studies(operation: Operation) -> list[tuple[Claim, ...]]:
    """The operation's claims, grouped so that those which can share their calls do."""
    groups: dict[object, list[Claim]] = {}
    for claim in operation.claims:
        groups.setdefault(claim if claim.stretch else claim.partner, []).append(claim)
    return [tuple(group) for group in groups.values()]


@dataclass(frozen=True)
class Task:
    """All that its results depend on, in a form that can go to another process or machine."""

    source: Source
    operation: str
    claims: tuple[str, ...]
    bounds: Bounds
    rival: Source | None = None
    workload: Origin = field(default_factory=Origin)
    seed: int = 0
    profile: str = "quick"
    excuses: tuple[Excuse, ...] = ()
    """The known failures of its claims."""

    @property
    def sources(self) -> list[Source]:
        """The implementations that it calls."""
        return [self.source, self.rival] if self.rival else [self.source]

    @property
    def against(self) -> str | None:
        """The name of the implementation that this one must agree with."""
        return self.rival.name if self.rival else None

    def result(self, claim: str, **fields: Any) -> Result:
        """A result of this task."""
        return Result(
            implementation=self.source.name,
            against=self.against,
            operation=self.operation,
            claim=claim,
            workload=self.workload.name,
            **fields,
        )

    def results(self, **fields: Any) -> list[Result]:
        """The same result for every claim."""
        return [self.result(claim, **fields) for claim in self.claims]

    @contextlib.contextmanager
    def prepared(self) -> Iterator[tuple[Bench, Supply]]:
        """The adapters at a bench, and their inputs. No seed depends on the order of tasks."""
        operation = OPERATIONS[self.operation]
        with contextlib.ExitStack() as stack:
            stack.enter_context(_threads().limit(limits=1))
            adapter = stack.enter_context(borrowed(self.source, self.bounds))
            rival = stack.enter_context(borrowed(self.rival, self.bounds)) if self.rival else None
            bench = Bench(
                operation,
                [CLAIMS[name] for name in self.claims],
                adapter,
                rival,
                derive(self._stream, "calls"),
            )
            limits = Limits(
                {
                    **(rival.limits[self.operation] if rival else {}),
                    **adapter.limits[self.operation],
                }
            )
            yield (
                bench,
                Supply(operation, load_workload(self.workload), limits, bench.takes),
            )

    @property
    def _stream(self) -> int:
        return derive(self.seed, self.claims[0], self.workload.name)

    def smoke(self) -> dict[str, Any]:
        """Call simple inputs until one is answered. If none is, the fields of every result."""
        first = (OPERATIONS[self.operation].finite.name,)
        with Task(self.source, self.operation, first, self.bounds).prepared() as (bench, supply):
            drawn = (case for case, _ in supply.drawn(0, SMOKE_INPUTS, 2000))
            cases = itertools.chain(itertools.islice(supply.pinned(0), SMOKE_INPUTS), drawn)
            with contextlib.suppress(OutOfPatienceError):
                if any(not bench.draw(Trial(case), 1).error for case in cases):
                    return {}
        if not bench.error:
            return {}
        return error_fields(bench.error, self.source.name) | {"calls": bench.calls, "inputs": 1}

    def run(self) -> Done:
        """Search, confirm and shrink."""
        with self.prepared() as (bench, supply):
            synthetic = self.workload.name == "synthetic"
            budget = effort(self.profile, bench.operation, bench.claims, synthetic=synthetic)
            found = study(bench, supply, budget, self._stream, self.excuses)
            used = {each.source.name: each.dependencies() for each in {bench.adapter, bench.second}}
        shared = {
            "calls": bench.calls,
            "declined": bench.declined,
            "restricted": bool(bench.declined or supply.limits),
            "limits": {key: str(allowed) for key, allowed in supply.limits.items()},
            "queries": bench.queries or None,
        }
        results = [
            self.result(claim, **shared, **fields)
            for claim, fields in zip(self.claims, found, strict=True)
        ]
        return Done(results, used)

    def unfinished(self, why: str) -> Done:
        """What stands for the task's results while it has none."""
        return Done(self.results(verdict="inconclusive", finished=False, message=why))


@functools.cache
def _threads() -> Any:
    return ThreadpoolController()
