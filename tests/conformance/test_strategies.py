"""`cases` is a real strategy: it covers the domain, keeps its limits, and shrinks."""

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings

from qmlspec.conformance import UsageError, cases
from qmlspec.spec import OPERATIONS

SEARCH = settings(derandomize=True, database=None, max_examples=2000)
SPEC = """
from hypothesis import strategies
from qmlspec.spec import Complex, Part, Within, operation

@operation(takes={"U": Complex("mm")}, returns={"trace": Complex()}, precisions={"epsilon": 1})
def trace(U):
    return U.trace()

@operation(
    takes={"x": Part("d")},
    returns={"total": Part()},
    inputs=strategies.lists(strategies.integers(1, 99).map(lambda n: n / 7), min_size=1),
)
def sevenths(x):
    return x.sum()

@trace.claim("a lemma")
@sevenths.claim("a lemma")
def near(case, answer, exact):
    return Within(abs(answer - exact), 0.1)
"""


def drawn(strategy, count):
    """With Hypothesis's own health checks, which some profiles turn off."""
    found = []

    @settings(SEARCH, max_examples=count, deadline=None, suppress_health_check=[])
    @given(strategy)
    def keep(case):
        found.append(case)

    keep()
    return found


def is_round(values):
    """Whether each number has one significant digit."""
    return all(float(f"{value:.0e}") == pytest.approx(value, 1e-12) for value in np.ravel(values))


@pytest.mark.parametrize("name", OPERATIONS)
def test_it_passes_the_health_checks_and_varies(name):
    assert len({case.key for case in drawn(cases(name), 25)}) >= 10


@pytest.mark.parametrize(
    ("name", "fails", "sizes"),
    [
        ("inner_product", lambda case: abs(case.v @ case.c) - case.exact > case.epsilon, {"d": 1}),
        ("softmax", lambda case: len(case.z) > 4, {"d": 5}),
        ("solve", lambda case: len(case.A) > 2, {"d": 3}),
        ("kmeans_step", lambda case: len(case.V) > 4, {"n": 5, "d": 1, "k": 1}),
        ("em_step", lambda case: len(case.V) > 3, {"n": 4, "d": 1, "k": 2}),
    ],
)
def test_it_shrinks_to_small_arrays_of_round_numbers(name, fails, sizes):
    case = find(cases(name), fails, settings=SEARCH)
    assert all(case.sizes[axis] <= most for axis, most in sizes.items()), case
    assert is_round(next(iter(case.data.values()))), case
    assert is_round(list(case.settings.values())), case


@pytest.mark.parametrize(
    "reached",
    [
        lambda case: len(case.v) > 32,
        lambda case: len(case.v) > 3 and not case.v.any(),
        lambda case: len(case.v) > 3 and np.linalg.norm(case.v) > 500,
        lambda case: len(case.v) > 3 and 0 < np.linalg.norm(case.v) < 2e-3,
        lambda case: len(case.v) > 3 and case.v.any() and np.array_equal(case.v, case.c),
        lambda case: case.precision < 2e-4 and case.failure == 1e-9,
        lambda case: case.precision > 0.4 and case.failure == 0.3,
    ],
)
def test_it_reaches_the_edges_of_the_domain(reached):
    find(cases("squared_distance"), reached, settings=settings(SEARCH, phases=[Phase.generate]))


def test_a_failure_prints_the_call_that_makes_its_case():
    @settings(SEARCH, deadline=None)
    @given(cases("inner_product"))
    def unsigned(case):
        assert abs(case.v @ case.c) - case.exact <= case.epsilon

    with pytest.raises(AssertionError) as failure:
        unsigned()
    call = "OPERATIONS['inner_product'].case([1.0], [-1.0], epsilon=0.1, failure=0.1)"
    assert call in failure.value.__notes__[0]


def test_it_keeps_its_limits():
    limits = {"dimension": {3, 10}, "condition": (2, 5), "epsilon": {0.07}, "failure": (0, 0.01)}
    found = drawn(cases("solve", limits=limits), 40)
    assert {len(case.A) for case in found} == {3, 10}
    assert all(2 <= np.linalg.cond(case.A) <= 5 for case in found)
    assert all(case.epsilon == 0.07 and case.failure <= 0.01 for case in found)


def test_work_bounds_the_sizes():
    def largest(work):
        return max(case.V.size for case in drawn(cases("kmeans_step", work=work), 60))

    assert largest(100) <= 100 < largest(10_000)


def test_the_workload_mnist_gives_its_own_cases():
    found = drawn(cases("squared_distance", workload="mnist", work=10_000), 100)
    assert all(case.operation.admits(case) for case in found)
    assert any(len(case.v) == 784 for case in found)


def test_a_test_may_write_into_its_case():
    @settings(SEARCH, max_examples=60, deadline=None)
    @given(cases("softmax"))
    def spoil(case):
        assert np.isfinite(case.z).all()
        case.z[:] = np.nan

    spoil()


def test_a_spec_s_own_operations_have_cases(tmp_path):
    (spec := tmp_path / "mine.py").write_text(SPEC)
    case = find(cases("trace", spec=spec), lambda case: case.exact.imag < 0, settings=SEARCH)
    assert case.U.shape == (1, 1)
    case = find(cases("sevenths", spec=spec), lambda case: len(case.x) > 1, settings=SEARCH)
    assert case.x.tolist() == [1 / 7, 1 / 7]


@pytest.mark.parametrize(
    ("operation", "keywords", "message"),
    [
        ("slove", {}, "solve"),
        (print, {}, "an operation or its name"),
        ("solve", {"spec": "absent.py"}, "cannot read"),
        ("solve", {"workload": "iris"}, "synthetic or mnist"),
        ("solve", {"work": 0}, "at least 1"),
        ("solve", {"work": "much"}, "at least 1"),
        ("solve", {"limits": [2, 3]}, "tuple or a set"),
        ("solve", {"limits": {"dimension": 3}}, "tuple or a set"),
        ("solve", {"limits": {"dimension": ("a", "b")}}, "tuple or a set"),
        ("solve", {"limits": {"dimensoin": (1, 2)}}, "dimension"),
        ("solve", {"limits": {"dimension": (5, 2)}}, "low end first"),
        ("solve", {"limits": {"epsilon": (2, 3)}}, "no case of solve"),
    ],
)
def test_a_bad_argument_is_named(operation, keywords, message):
    with pytest.raises(UsageError, match=message):
        cases(operation, **keywords)
