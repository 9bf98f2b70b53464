"""Whether a broken claim is the known failure, or more than that."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qmlspec.conformance.engine.bench import OutOfPatienceError
from qmlspec.conformance.engine.footprint import Survey
from qmlspec.conformance.engine.trial import Trial
from qmlspec.conformance.engine.witness import error_witness, from_input, miss_witness
from qmlspec.conformance.reports.model import Footprint, Input, Witness
from qmlspec.spec.claim import Claim

PATIENCE = 400
"""Crashes to sit through under a known error, so that the other inputs are still searched."""
UNSEARCHED = (
    "it crashed or hung too often for the other inputs to be searched: "
    "decline these inputs with LIMITS or accepts"
)
UNPINNED = (
    "the known failure records no misses to compare with, so it excuses the whole claim: "
    "`qmlspec accept` on this run's report ties it to the fault as it is now"
)


@dataclass(frozen=True)
class Excuse:
    """What the known failures of one claim allow on one workload."""

    claim: str
    verdict: str
    reason: str
    witness: Input
    native: bool
    """Whether the witness came from this workload, and so is tried first."""
    footprint: Footprint
    error: str = ""
    """The kind of error on the witness."""


def kind_of_error(message: str) -> str:
    """For example "ValueError" or "timed out"."""
    return message.partition(":")[0]


def excused(excuse: Excuse, *, compared: bool) -> dict[str, Any]:
    """The fields of a result that is the known failure."""
    return {"known": excuse.reason} | ({} if compared else {"notes": [UNPINNED]})


def refused(excuse: Excuse, why: object) -> dict[str, Any]:
    """The fields of a result that is more than the known failure."""
    return {"notes": [f"not excused by the known failure ({excuse.reason}): {why}"]}


def judge_excuse(
    survey: Survey, claim: Claim, excuse: Excuse, broken: Sequence[Trial], *, searched: bool
) -> dict[str, Any]:
    """`broken` are the trials on which this run saw the claim fail."""
    if not searched and excuse.verdict == "error":
        return refused(excuse, UNSEARCHED)
    if excess := survey.excess(claim, excuse.footprint):
        witness = _witness(claim, excess.trial)
        shown = (
            {"smallest": witness, "worst": witness, "message": witness.observed} if witness else {}
        )
        return refused(excuse, excess) | shown
    with contextlib.suppress(OutOfPatienceError):
        if why := _another_fault(survey, claim, excuse, broken):
            return refused(excuse, why)
    compared = not excuse.footprint.keys().isdisjoint(survey.readings)
    return excused(excuse, compared=compared or not excuse.native)


def _another_fault(survey: Survey, claim: Claim, excuse: Excuse, broken: Sequence[Trial]) -> str:
    bench = survey.bench
    if not bench.takes(witness := from_input(bench.operation, excuse.witness)):
        return ""
    if excuse.error and (error := bench.draw(Trial(witness), 1).error):
        same = kind_of_error(str(error)) == excuse.error
        return "" if same else f"the accepted error was {excuse.error}"
    if bench.error and excuse.verdict == "error":
        steady = all(bench.draw(Trial(bench.error.case), 1).error for _ in range(8))
    else:
        steady = any(2 * trial.tallies[claim].misses >= trial.calls for trial in broken)
    now = survey.footprint(claim)
    remains = any(any(old) and any(now.get(name, ())) for name, old in excuse.footprint.items())
    if steady and not remains and not survey.shows(claim, witness, 200):
        return "the accepted fault no longer shows on its witness, so this is another"
    return ""


def _witness(claim: Claim, trial: Trial) -> Witness | None:
    if trial.error:
        return error_witness(trial.error)
    tally = trial.tallies.get(claim)
    return miss_witness(claim, trial) if tally and tally.misses else None
