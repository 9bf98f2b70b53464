"""Running one reported counterexample again."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from qmlspec.conformance.adapters.adapter import release
from qmlspec.conformance.adapters.implementation import locate
from qmlspec.conformance.engine.batches import refuse_copies
from qmlspec.conformance.engine.caller import Caller, NoMoreCallsError
from qmlspec.conformance.engine.cost import decide_cost
from qmlspec.conformance.engine.effort import Effort
from qmlspec.conformance.engine.finding import Finding
from qmlspec.conformance.engine.floor import decide_floor
from qmlspec.conformance.engine.margins import BATCH, on_corpus
from qmlspec.conformance.engine.sequential import enough_to_fail
from qmlspec.conformance.engine.tester import QUIET, Tester
from qmlspec.conformance.engine.tilting import refute
from qmlspec.conformance.engine.trial import Trial
from qmlspec.conformance.engine.witness import (
    call_text,
    error_finding,
    from_input,
    miss_witness,
    tilted_finding,
)
from qmlspec.conformance.errors import UsageError
from qmlspec.conformance.inputs.builder import InputBuilder
from qmlspec.conformance.inputs.real import WorkloadAddress
from qmlspec.conformance.results.records import Report, Result
from qmlspec.conformance.runner.options import Options
from qmlspec.conformance.runner.spec_files import catalogue_of, read_specs
from qmlspec.conformance.runner.task import Task
from qmlspec.spec.case import Case
from qmlspec.spec.claims import Cost, Floor, Rate


def replay(report: Report, result: Result, given: Mapping[str, Any], *, worst: bool) -> Result:
    """The verdict on that one input, from fresh calls to the implementation as it is now.

    `given` are the options that replace the report's: `timeout`, `python` and `spec`.
    """
    provenance = report.implementations.get(result.implementation)
    saved: dict[str, Any] = {
        n: v for n, v in report.options.items() if n in ("timeout", "memory", "noise", "set")
    }
    saved |= {"python": provenance and provenance.python, "spec": list(report.specs)}
    options = Options(**saved | {name: value for name, value in given.items() if value is not None})
    catalogue = catalogue_of(specs := read_specs(options.spec))
    witness = result.worst if worst else result.smallest
    if witness is None or result.claim not in catalogue.claims:
        raise UsageError(f"{result.claim} has no counterexample that this qmlspec can replay")
    task = Task(
        locate(result.implementation, options.python, Path()),
        result.operation,
        (result.claim,),
        options.bounds,
        specs,
        locate(result.against, options.python, Path()) if result.against else None,
        seed=report.seed,
    )
    try:
        with task.prepared() as (caller, inputs):
            if any(result.operation not in a.functions for a in (caller.adapter, caller.second)):
                raise UsageError(f"{result.implementation} no longer has {result.operation}")
            try:
                case = from_input(caller.operation, witness.input)
            except ValueError as error:
                raise UsageError(f"the input of {result.claim} cannot be used: {error}") from error
            tilted = witness.tilted and caller.sealed
            finding = _judge(
                caller, inputs, case, was_error=result.verdict == "error", tilted=tilted
            )
    finally:
        release(task.implementations)
    task = replace(task, workload=WorkloadAddress(result.workload))
    return task.result(result.claim, finding, caller)


def _judge(
    caller: Caller, inputs: InputBuilder, case: Case, *, was_error: bool, tilted: bool
) -> Finding:
    (claim,) = caller.claims
    with contextlib.suppress(NoMoreCallsError):
        if not caller.takes(case):
            if not caller.error:
                return Finding("not_implemented", "the implementation now declines the input")
        elif was_error:
            caller.draw(Trial(case), 1)
            refuse_copies(caller, on_corpus(caller, [case], QUIET // BATCH * BATCH))
        elif isinstance(claim, Cost):
            return decide_cost(claim, caller, inputs, Effort(cost_inputs=0), [case])
        elif isinstance(claim, Floor):
            return decide_floor(claim, caller, inputs, 0, [case])
        elif isinstance(claim, Rate) and tilted:
            if found := refute(caller, [claim], [case], 4 * Effort.tilts, enough_to_fail(1)):
                return tilted_finding(claim, found[claim])
        elif trial := Tester(caller, 0).reproduce(case, claim, 2 * Effort.confirm):
            witness = miss_witness(claim, trial)
            return Finding("fail", witness.observed, smallest=witness, worst=witness)
    if caller.error:
        return error_finding(caller.error, caller.adapter.name)
    return Finding("pass", f"{call_text(case)} did not break it in {caller.calls} calls")
