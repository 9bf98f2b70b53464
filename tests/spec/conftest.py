"""Cases from each operation's domain, and what the claims say of answers to them."""

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, find, given, settings

from qmlspec.conformance import cases
from qmlspec.spec.claims import Judged
from qmlspec.spec.limits import AXIS_KEYS
from qmlspec.spec.parts import Integers

WORK = 1000
SEEDED = settings(
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.filter_too_much, HealthCheck.too_slow],
)


@pytest.fixture
def for_all():
    """A decorator that runs a function on cases of an operation, there and then."""

    def decorator(name, count=20, where=lambda case: True, **limits):
        strategy = cases(name, limits=limits, work=WORK).filter(where)
        return lambda test: settings(SEEDED, max_examples=count)(given(strategy)(test))()

    return decorator


@pytest.fixture
def example():
    """Some case of an operation that meets a condition. It is an error if there is none."""

    def first(name, where=lambda case: True, **limits):
        search = settings(SEEDED, max_examples=2000, phases=[Phase.generate])
        return find(cases(name, limits=limits, work=WORK), where, settings=search)

    return first


@pytest.fixture
def wide():
    """Limits that leave no axis of length 1, where all norms are alike and weights cannot move."""
    return lambda operation: {AXIS_KEYS.get(axis, axis): (2, 40) for axis in operation.named_axes}


@pytest.fixture
def distances():
    """An operation's claims on how far real numbers are from the right ones, by short name."""

    def of(operation):
        real = [name for name, part in operation.returns.items() if not isinstance(part, Integers)]
        named = {claim.name.split(".")[1]: claim for claim in operation.claims}
        return {
            name: claim
            for name, claim in named.items()
            if isinstance(claim, Judged) and real
            if claim.judge in operation.metrics or name in real
        }

    return of


@pytest.fixture
def outcomes():
    """What each claim that applies says of `answer(case)`, a batch of answers to any case."""

    def judged(case, answer):
        answers, found, others = answer(case), {}, {}
        for claim in case.operation.claims:
            if not isinstance(claim, Judged):
                continue
            if claim.pairing and claim.pairing not in others:
                partner = claim.pairing.partner(case)
                if not case.operation.admits(partner.case):
                    continue
                others[claim.pairing] = partner.undo(answer(partner.case))
            found[claim] = claim.judge(case, answers, others.get(claim.pairing, case.exact))
        parts = answers if isinstance(answers, tuple) else [answers]
        assert all(np.isfinite(part).all() for part in parts)
        assert tuple(part.shape[1:] for part in parts) == case.answer_shapes
        return {claim: outcome for claim, outcome in found.items() if outcome is not None}

    return judged
