"""The inputs stay in the domain, cover it, respect limits, and the corpus does not drift."""

import numpy as np
import pytest

from qmlspec.conformance.engine.effort import effort
from qmlspec.conformance.engine.witness import from_input, to_input
from qmlspec.conformance.inputs.builder import InputBuilder, derive, fingerprint
from qmlspec.conformance.inputs.generator import generator_of
from qmlspec.conformance.inputs.real import WorkloadAddress, load_workload
from qmlspec.spec.catalogue import OPERATIONS
from qmlspec.spec.limits import Allowed, Limits


def inputs(name, workload="synthetic", **limits):
    operation, limits = OPERATIONS[name], Limits(limits)
    return InputBuilder(
        operation,
        load_workload(WorkloadAddress(workload)),
        limits,
        lambda c: operation.admits(c) and limits.admit(c),
    )


def drawn(name, count, **limits):
    return [case for case, _ in inputs(name, **limits).drawn(0, count, 20_000)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", OPERATIONS)
def test_inputs_have_finite_answers_and_survive_a_report(name):
    cases = [*inputs(name).pinned(0), *drawn(name, 60), *inputs(name, "mnist").corpus(4, 6000)]
    assert len(cases) >= 64
    for case in cases:
        parts = case.exact if isinstance(case.exact, tuple) else [case.exact]
        assert all(np.isfinite(part).all() for part in parts)
        assert case.sizes.get("d", 1) <= 64 or case.sizes["d"] == 784
        assert 1e-9 <= case.settings.get("failure", 0.1) <= 0.3
        assert from_input(case.operation, to_input(case)).key == case.key


def test_vectors_reach_the_edges_of_the_domain():
    cases = drawn("squared_distance", 1000)
    norms = np.array([[np.linalg.norm(case.v), np.linalg.norm(case.c)] for case in cases])
    assert norms.min() == 0
    assert 1e-3 <= norms[norms > 0].min() < 1.001e-3
    assert 999 < norms.max() <= 1e3
    assert {1, 3, 33, 64} <= {len(case.v) for case in cases}
    assert {0.3, 1e-9} <= {case.failure for case in cases}
    precisions = [case.precision for case in cases]
    assert 1e-4 <= min(precisions) < 1.05e-4
    assert 0.48 < max(precisions) <= 0.5
    assert any(np.array_equal(case.v, case.c) and case.v.any() for case in cases)


def test_mixtures_have_dead_components_far_rows_and_bad_conditioning():
    cases = drawn("em_step", 400)
    assert any((case.weights == 0).any() for case in cases)
    assert max(np.linalg.cond(case.covariances).max() for case in cases) > 990
    assert {1, 1100} <= {len(case.V) for case in cases}


@pytest.mark.parametrize("name", ["kmeans_fit", "em_fit"])
def test_a_good_share_of_fits_need_more_than_one_step(name):
    step = OPERATIONS[name.replace("fit", "step")].exact
    short = [
        np.abs(step(*c.data.values())[1] - c.exact[1]).max() > 2 * [*c.settings.values()][-2]
        for c in drawn(name, 100)
    ]
    assert sum(short) >= 10


def test_generators_steer_into_narrow_limits():
    cases = drawn(
        "solve",
        30,
        dimension=Allowed(10, 10, (10,)),
        condition=Allowed(2, 5),
        epsilon=Allowed(0.07, 0.07, (0.07,)),
    )
    assert len(cases) == 30
    assert all(case.A.shape == (10, 10) and case.epsilon == 0.07 for case in cases)
    assert all(2 <= np.linalg.cond(case.A) <= 5 for case in cases)


@pytest.mark.parametrize("name", OPERATIONS)
def test_the_corpus_is_the_one_that_its_file_of_inputs_states(name):
    operation, prints = OPERATIONS[name], []
    for workload in ("synthetic", "mnist"):
        budget = effort("quick", operation, [operation.finite], synthetic=workload == "synthetic")
        prints += map(fingerprint, inputs(name, workload).corpus(budget.corpus, budget.corpus_work))
    # For an operation that was released, a new digest needs a new CORPUS_VERSION and baseline.
    digest = f"{derive(prints):012x}"
    assert generator_of(operation).corpus == digest, f'its `builds` needs corpus="{digest}"'
