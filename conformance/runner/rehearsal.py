"""Trying a user's claims on made-up answers, so that their mistakes show before any call."""

import itertools
from typing import Any

import numpy as np

from qmlspec.conformance.engine.trivial import exact_batch, packed
from qmlspec.conformance.engine.witness import call_text
from qmlspec.conformance.inputs.builder import InputBuilder
from qmlspec.conformance.inputs.synthetic import Synthetic
from qmlspec.conformance.runner.guards import BATCH, mistake
from qmlspec.spec.case import Case
from qmlspec.spec.catalogue import Catalogue
from qmlspec.spec.claims import Always, Rate
from qmlspec.spec.limits import Limits
from qmlspec.spec.operations import Operation
from qmlspec.spec.parts import Integers

INPUTS, ANSWERS = 16, 11


def rehearse(catalogue: Catalogue, files: str) -> None:
    """Raise a UsageError for the first mistake. `files` names the specs."""
    for operation in catalogue.values():
        claims = [claim for claim in operation.claims if claim.added or not operation.built_in]
        for case in _inputs(operation, files) if claims else ():
            for claim in claims:
                if isinstance(claim, Always | Rate) and not claim.pairing:
                    _judge_made_up_answers(claim, case, files)


def _inputs(operation: Operation[Any], files: str) -> list[Case]:
    inputs = InputBuilder(operation, Synthetic(), Limits(), operation.admits)
    drawn = [case for case, _ in inputs.drawn(0, INPUTS, 200)]
    if not drawn:
        raise mistake(
            files,
            f"hardly any random input of {operation.name} meets its requirements. Give its parts "
            "a range or `normalise`, or give it a Hypothesis strategy as `inputs`",
        )
    return [*itertools.islice(inputs.pinned(0), 100), *drawn]


def _judge_made_up_answers(claim: Always | Rate, case: Case, files: str) -> None:
    if not (exact := exact_batch(case)):
        return
    rng, parts = np.random.default_rng(0), []
    for part, value in zip(case.operation.returns.values(), exact, strict=True):
        noise = rng.normal(size=(ANSWERS, *value.shape[1:])) * (case.precision or 0.1)
        parts.append(value + noise * (not isinstance(part, Integers)))
    together = claim.judge(case, packed(parts), case.exact)
    alone = claim.judge(case, packed([part[-1:] for part in parts]), case.exact)
    if together and alone and not np.isclose(together.ratio[-1], alone.ratio[0], atol=1e-3):
        problem = f"{claim.name} mixes the errors of different answers, on {call_text(case)}"
        raise mistake(files, f"{problem}. {BATCH}")
