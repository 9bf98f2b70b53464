"""Whether a broken claim is the known failure, or more than that."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from qmlspec.conformance.engine.caller import OutOfPatienceError
from qmlspec.conformance.engine.finding import Finding
from qmlspec.conformance.engine.footprint import Survey
from qmlspec.conformance.engine.search import Search
from qmlspec.conformance.engine.trial import Trial
from qmlspec.conformance.engine.witness import error_witness, from_input, miss_witness
from qmlspec.conformance.results.known import Excuse, kind_of_error
from qmlspec.conformance.results.records import Witness
from qmlspec.spec.claims import Claim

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


def excused(finding: Finding, excuse: Excuse, *, compared: bool) -> Finding:
    """It is the known failure."""
    return replace(finding, known=excuse.reason, notes=finding.notes if compared else [UNPINNED])


def refused(
    finding: Finding, excuse: Excuse, why: object, witness: Witness | None = None
) -> Finding:
    """It is more than the known failure, as the witness shows."""
    if witness:
        finding = replace(finding, smallest=witness, worst=witness, message=witness.observed)
    return replace(finding, notes=[f"not excused by the known failure ({excuse.reason}): {why}"])


def judge_excuse(
    finding: Finding, excuse: Excuse, claim: Claim, search: Search, survey: Survey
) -> Finding:
    """The finding of a broken claim, excused or refused."""
    if not search.finished and excuse.verdict == "error":
        return refused(finding, excuse, UNSEARCHED)
    if excess := survey.excess(claim, excuse.footprint):
        return refused(finding, excuse, excess, _witness(claim, excess.trial))
    with contextlib.suppress(OutOfPatienceError):
        if why := _another_fault(survey, claim, excuse, search.broken().get(claim, [])):
            return refused(finding, excuse, why)
    compared = not excuse.footprint.keys().isdisjoint(survey.readings)
    return excused(finding, excuse, compared=compared or not excuse.native)


def _another_fault(survey: Survey, claim: Claim, excuse: Excuse, broken: Sequence[Trial]) -> str:
    caller = survey.caller
    if not caller.takes(witness := from_input(caller.operation, excuse.witness)):
        return ""
    if excuse.error and (error := caller.draw(Trial(witness), 1).error):
        same = kind_of_error(str(error)) == excuse.error
        return "" if same else f"the accepted error was {excuse.error}"
    if caller.error and excuse.verdict == "error":
        steady = all(caller.draw(Trial(caller.error.case), 1).error for _ in range(8))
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
