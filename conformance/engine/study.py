"""A study, from the first call to each claim's result."""

from collections.abc import Sequence
from typing import Any

from qmlspec.conformance.engine.bench import Bench
from qmlspec.conformance.engine.cost import judge_cost
from qmlspec.conformance.engine.effort import Effort
from qmlspec.conformance.engine.excuses import PATIENCE, Excuse, judge_excuse
from qmlspec.conformance.engine.footprint import Survey
from qmlspec.conformance.engine.search import Search
from qmlspec.conformance.engine.verdicts import Verdicts
from qmlspec.conformance.engine.witness import from_input
from qmlspec.conformance.inputs.supply import Supply

SURVEY_PATIENCE = 12


def study(
    bench: Bench, supply: Supply, effort: Effort, seed: int, excuses: Sequence[Excuse]
) -> list[dict[str, Any]]:
    """The fields of the result of each of the bench's claims."""
    claims = {claim.name: claim for claim in bench.claims}
    known = [
        (claims[excuse.claim], from_input(bench.operation, excuse.witness))
        for excuse in excuses
        if excuse.native
    ]
    witnesses = [case for _, case in known]
    if any(excuse.verdict == "error" for excuse in excuses):
        bench.patience = PATIENCE
    if bench.claims[0].stretch:
        return [judge_cost(bench, supply, effort, witnesses, excuses)]
    search = Search(bench, supply, effort, seed)
    search.run(known)
    verdicts = Verdicts(search)
    found = {claim: verdicts.of(claim) for claim in bench.claims}
    broken = {claim: fields for claim, fields in found.items() if "worst" in fields}
    if broken:
        worst = [from_input(bench.operation, fields["worst"].input) for fields in broken.values()]
        bench.patience = PATIENCE if excuses else SURVEY_PATIENCE
        survey = Survey(bench, supply, effort, [*witnesses, *worst])
        for claim, fields in broken.items():
            fields["footprint"] = survey.footprint(claim)
            for excuse in excuses:
                if (excuse.claim, excuse.verdict) == (claim.name, fields["verdict"]):
                    trials = verdicts.broken.get(claim, [])
                    fields |= judge_excuse(survey, claim, excuse, trials, searched=search.finished)
    return list(found.values())
