"""The domain ends where float64 can no longer hold the answer to the precision asked for."""

import pytest

from qmlspec.spec.catalogue import OPERATIONS

ROWS = [[1], [2]]


@pytest.mark.parametrize(
    ("name", "data", "inside", "outside"),
    [
        ("kmeans_step", lambda x: (ROWS, [[x], [-x]]), 1e3, 1e6),
        ("kmeans_fit", lambda x: (ROWS, [[x]]), 1e3, 1e6),
        ("em_step", lambda x: (ROWS, [1], [[x]], [[[x * x]]]), 1e3, 1e6),
        ("responsibilities", lambda x: (ROWS, [1], [[0]], [[[x]]]), 1e50, 1e300),
        ("poisson_em_step", lambda x: (ROWS, [1], [[x]]), 1e3, 1e15),
        ("prepare_state", lambda x: ([x],), 1e50, 1e150),
        ("solve", lambda x: ([[x]], [1]), 1e50, 1e150),
        ("log_determinant", lambda x: ([[1 / x, 0], [0, x]],), 30, 1e9),
        ("slow_features", lambda x: ([[1, x], [1e3, 0], [3e3, 0]], None, 1), 1e-13, 1e-6),
        ("slow_features", lambda x: ([[1, x], [1e16, 0], [3e16, 0]], None, 1), 0, 1),
    ],
)
def test_the_domain_ends_before_float64_does(name, data, inside, outside):
    operation = OPERATIONS[name]
    precisions = dict.fromkeys(operation.precisions, 0.01)
    assert operation.admits(operation.case(*data(inside), **precisions))
    assert not operation.admits(operation.case(*data(outside), **precisions))
