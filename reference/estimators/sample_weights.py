"""scikit-learn's `sample_weight`, for which a row of weight 2 is that row twice."""

import numpy as np
from numpy.typing import ArrayLike

from qmlspec.reference.arguments import vector
from qmlspec.spec.arrays import Array


def checked_weights(sample_weight: ArrayLike | None, rows: int) -> Array:
    """One weight for each row. A single number serves for all of them."""
    given = np.asarray(1.0 if sample_weight is None else sample_weight)
    weights = vector(given if given.ndim else np.full(rows, given), "sample_weight", rows)
    if weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must be non-negative, and not all zero")
    return weights


def distinct_rows(rows: Array, weights: Array) -> tuple[Array, Array | None]:
    """Each row that has weight, once, with its total weight; None where all of those are 1.

    Weighted rows come sorted, so that a seed gives the same fit however they were written down.
    """
    if not weights.all():
        rows, weights = rows[weights > 0], weights[weights > 0]
    plain = bool(np.all(weights == 1))
    # Rows whose projections differ are distinct, which usually saves sorting them.
    direction = np.random.default_rng(0).normal(size=rows.shape[1])
    if plain and np.diff(np.sort(np.einsum("ij,j->i", rows, direction))).all():
        return rows, None
    as_bytes = (rows + 0.0).view(f"V{rows[0].nbytes}").ravel()  # the sum turns −0 into 0
    _, first, group = np.unique(as_bytes, return_index=True, return_inverse=True)
    if plain and len(first) == len(rows):
        return rows, None
    return rows[first], np.bincount(group, weights)
