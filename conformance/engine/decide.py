"""The engine's main sequence: from the first call to a finding on each claim."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from qmlspec.conformance.engine.caller import Caller
from qmlspec.conformance.engine.cost import decide_cost
from qmlspec.conformance.engine.effort import Effort
from qmlspec.conformance.engine.excuses import PATIENCE, excused, judge_excuse
from qmlspec.conformance.engine.finding import Finding
from qmlspec.conformance.engine.floor import decide_floor
from qmlspec.conformance.engine.footprint import Survey
from qmlspec.conformance.engine.search import Search
from qmlspec.conformance.engine.verdicts import verdicts
from qmlspec.conformance.engine.witness import from_input
from qmlspec.conformance.inputs.builder import InputBuilder
from qmlspec.conformance.results.known import Excuse
from qmlspec.spec.claims import Claim, Cost, Floor
from qmlspec.spec.operations import Operation

SURVEY_PATIENCE = 12


def sharing_calls(operation: Operation[Any]) -> list[tuple[Claim, ...]]:
    """The operation's claims, in groups that are decided on the same calls. Those that a user
    added stay apart, so that they change no figure of the others."""
    groups: dict[object, list[Claim]] = {}
    for claim in operation.claims:
        key = claim if claim.kind == "cost" else (claim.pairing, claim.added)
        groups.setdefault(key, []).append(claim)
    return [tuple(group) for group in groups.values()]


def decide(
    caller: Caller, inputs: InputBuilder, effort: Effort, seed: int, excuses: Sequence[Excuse]
) -> dict[Claim, Finding]:
    """Search, test and shrink. Then hold each broken claim against its known failure."""
    claims = {claim.name: claim for claim in caller.claims}
    known = [
        (claims[e.claim], from_input(caller.operation, e.witness)) for e in excuses if e.native
    ]
    witnesses = [case for _, case in known]
    if any(excuse.verdict == "error" for excuse in excuses):
        caller.patience = PATIENCE
    if isinstance(first := caller.claims[0], Cost):
        return {first: decide_cost(first, caller, inputs, effort, witnesses, excuses)}
    if isinstance(first, Floor):
        finding = decide_floor(first, caller, inputs, effort.cost_inputs, witnesses)
        alike = [excuse for excuse in excuses if excuse.verdict == finding.verdict]
        return {first: excused(finding, alike[0], compared=True) if alike else finding}
    search = Search(caller, inputs, effort, seed)
    search.run(known)
    found = verdicts(search)
    worst = {c: from_input(caller.operation, f.worst.input) for c, f in found.items() if f.worst}
    if worst:
        caller.patience = PATIENCE if excuses else SURVEY_PATIENCE
        survey = Survey(caller, inputs, effort, [*witnesses, *worst.values()])
        for claim in worst:
            found[claim] = replace(found[claim], footprint=survey.footprint(claim))
            for excuse in excuses:
                if (excuse.claim, excuse.verdict) == (claim.name, found[claim].verdict):
                    found[claim] = judge_excuse(found[claim], excuse, claim, search, survey)
    return found
