"""Singular values, products, solutions and log-determinants, by LAPACK."""

import numpy as np
from numpy.typing import ArrayLike

from qmlspec.reference.arguments import matrix, square_matrix, symmetric_matrix, vector
from qmlspec.reference.contract import exact
from qmlspec.spec.arrays import Array


@exact
def singular_values(A: ArrayLike) -> Array:
    """All min(n, d) singular values, descending."""
    return np.linalg.svd(matrix(A, "A"), compute_uv=False)


@exact
def multiply(A: ArrayLike, x: ArrayLike) -> Array:
    """Ax."""
    entries = matrix(A, "A")
    product: Array = entries @ vector(x, "x", entries.shape[1])
    return product


@exact
def solve(A: ArrayLike, b: ArrayLike) -> Array:
    """A⁻¹b."""
    entries = square_matrix(A, "A")
    target = vector(b, "b", len(entries))
    solution: Array = np.linalg.solve(entries, target)
    # LAPACK notices only a pivot of exactly 0. Otherwise b is lost in the rounding of Ay.
    if (np.abs(entries) @ np.abs(solution)).min() > 1e15 * np.abs(target).max():
        raise np.linalg.LinAlgError("A is singular to the precision of float64")
    return solution


@exact
def log_determinant(S: ArrayLike) -> float:
    """ln det S, from the Cholesky factor."""
    entries = symmetric_matrix(S, "S")
    pivots = np.linalg.cholesky(entries).diagonal()
    if np.any(pivots**2 < 1e-15 * entries.diagonal()):
        raise np.linalg.LinAlgError("S is singular to the precision of float64")
    return float(2 * np.log(pivots).sum())
