"""Running one reported counterexample again."""

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from qmlspec.conformance.adapters.adapter import release
from qmlspec.conformance.adapters.source import locate
from qmlspec.conformance.engine.batches import refuse_copies
from qmlspec.conformance.engine.bench import Bench, OutOfPatienceError
from qmlspec.conformance.engine.confirm import QUIET, Court
from qmlspec.conformance.engine.cost import judge_cost
from qmlspec.conformance.engine.effort import Effort
from qmlspec.conformance.engine.margins import BATCH, measure
from qmlspec.conformance.engine.trial import Trial
from qmlspec.conformance.engine.verdicts import error_fields
from qmlspec.conformance.engine.witness import call_text, from_input, miss_witness
from qmlspec.conformance.errors import UsageError
from qmlspec.conformance.inputs.real import Origin
from qmlspec.conformance.inputs.supply import Supply
from qmlspec.conformance.reports.model import Report, Result
from qmlspec.conformance.running.options import Options
from qmlspec.conformance.running.task import Task
from qmlspec.spec.case import Case
from qmlspec.spec.catalogue import CLAIMS, OPERATIONS


def replay(
    report: Report, result: Result, *, timeout: float | None, python: str | None, worst: bool
) -> Result:
    """The verdict on that one input, from fresh calls to the implementation as it is now."""
    witness = result.worst if worst else result.smallest
    if witness is None or result.claim not in CLAIMS or result.operation not in OPERATIONS:
        raise UsageError(f"{result.claim} has no counterexample that this qmlspec can replay")
    try:
        case = from_input(OPERATIONS[result.operation], witness.input)
    except ValueError as error:
        raise UsageError(f"the input of {result.claim} cannot be used: {error}") from error
    subject = report.implementations.get(result.implementation)
    python = python or (subject.python if subject else None)
    limits: dict[str, Any] = {n: v for n, v in report.options.items() if n in ("timeout", "memory")}
    limits |= {} if timeout is None else {"timeout": timeout}
    sources = [
        locate(name, python, Path()) for name in (result.implementation, result.against) if name
    ]
    task = Task(
        sources[0],
        result.operation,
        (result.claim,),
        Options(**limits).bounds,
        sources[-1] if result.against else None,
        seed=report.seed,
    )
    try:
        with task.prepared() as (bench, supply):
            if any(result.operation not in a.functions for a in (bench.adapter, bench.second)):
                raise UsageError(f"{result.implementation} no longer has {result.operation}")
            fields: dict[str, Any] = {}
            with contextlib.suppress(OutOfPatienceError):
                fields = _judge(bench, supply, case, was_error=result.verdict == "error")
            if bench.error and fields.get("verdict") != "fail":
                fields = error_fields(bench.error, result.implementation)
    finally:
        release(sources)
    return replace(task, workload=Origin(result.workload)).result(
        result.claim, calls=bench.calls, **fields
    )


def _judge(bench: Bench, supply: Supply, case: Case, *, was_error: bool) -> dict[str, Any]:
    (claim,) = bench.claims
    if not bench.takes(case):
        return {
            "verdict": "not_implemented",
            "message": "the implementation now declines the input",
        }
    if claim.stretch and not was_error:
        return judge_cost(bench, supply, Effort(cost_inputs=0), [case])
    if was_error:
        bench.draw(Trial(case), 1)
        refuse_copies(bench, measure(bench, [case], QUIET // BATCH * BATCH))
    elif trial := Court(bench, 0).reproduce(case, claim, 2 * Effort.confirm):
        witness = miss_witness(claim, trial)
        return {"verdict": "fail", "smallest": witness, "worst": witness}
    return {
        "verdict": "pass",
        "message": f"{call_text(case)} did not break it in {bench.calls} calls",
    }
