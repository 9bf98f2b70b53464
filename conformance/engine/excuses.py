"""Whether a broken claim is the known failure, or more than that."""

import contextlib
from dataclasses import replace

from qmlspec.conformance.engine.caller import NoMoreCallsError
from qmlspec.conformance.engine.finding import Finding
from qmlspec.conformance.engine.footprint import Survey, label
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


def judge_excuse(finding: Finding, excuse: Excuse, claim: Claim, survey: Survey) -> Finding:
    """The finding of a broken claim, excused or refused."""
    if excess := survey.excess(claim, excuse.footprint):
        return refused(finding, excuse, excess, _witness(claim, excess.trial))
    with contextlib.suppress(NoMoreCallsError):
        if why := _another_fault(survey, claim, excuse, finding):
            return refused(finding, excuse, why)
    compared = len(excuse.footprint.keys() & survey.readings.keys())
    if survey.caller.stopped == "calls" and compared < len(excuse.footprint):
        seen = f"{compared} of the {len(excuse.footprint)} inputs of the known failure"
        return replace(finding, known=excuse.reason, notes=[f"--calls allowed only {seen}"])
    return excused(finding, excuse, compared=bool(compared) or not excuse.native)


def _another_fault(survey: Survey, claim: Claim, excuse: Excuse, finding: Finding) -> str:
    caller = survey.caller
    if not finding.worst or not caller.takes(
        witness := from_input(caller.operation, excuse.witness)
    ):
        return ""
    if excuse.error and (error := caller.draw(Trial(witness), 1).error):
        same = kind_of_error(str(error)) == excuse.error
        return "" if same else f"the accepted error was {excuse.error}"
    now = survey.footprint(claim)
    # A fault that shows only now and then could be on the witness unseen.
    steady = all(now.get(label(from_input(caller.operation, finding.worst.input)), [0]))
    remains = any(any(old) and any(now.get(name, ())) for name, old in excuse.footprint.items())
    if steady and not remains and not survey.shows(claim, witness, 200):
        return "the accepted fault no longer shows on its witness, so this is another"
    return ""


def _witness(claim: Claim, trial: Trial) -> Witness | None:
    if trial.error:
        return error_witness(trial.error)
    tally = trial.tallies.get(claim)
    return miss_witness(claim, trial) if tally and tally.misses else None
