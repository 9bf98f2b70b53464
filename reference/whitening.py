"""A basis that whitens the columns, with the faint directions that their covariance hides.

A covariance holds squares, and so only half of the digits: the seconds between two columns of Unix
times are lost in it. A second pass over the rows, along the lost directions alone, finds them.
"""

import numpy as np
from scipy.linalg import null_space

from qmlspec.reference.expansion import Expansion
from qmlspec.reference.scatter import Scatter, scatter_of
from qmlspec.reference.slow_problem import NEGLIGIBLE, principal_axes
from qmlspec.spec.arrays import Array


def may_hide(scatter: Scatter, rank: int, rows: int) -> bool:
    """Whether the rows and the columns that vary leave room for more than `rank` directions."""
    return rank < min(int(np.count_nonzero(scatter.spreads)), rows - 1)


def whitening_basis(rows: Array, centre: Array, scatter: Scatter, factors: Array) -> Array:
    """d × rank, given the rows' mean, and the `scatter` of the columns times `factors`."""
    spreads, axes = principal_axes(scatter.covariance)
    clear: Array = factors[:, None] * axes / spreads
    if not may_hide(scatter, len(spreads), len(rows)):
        return clear
    lost = factors[:, None] * null_space(axes.T)
    second = scatter_of(rows, None, Expansion(centre, lost))
    variances, turn = np.linalg.eigh(second.covariance, UPLO="L")
    faint, widths = lost @ turn, np.sqrt(np.maximum(variances, NEGLIGIBLE * abs(variances).max()))
    # Signal stands above the entries' own rounding, and above what leaks from the clear axes.
    rounding = np.linalg.norm(_rounding(rows)[:, None] * faint, axis=0)
    leak = spreads[-1] * max(1e-12, 1e-14 * spreads[-1] / spreads[0])
    real = (widths > 100 * rounding + leak) & (variances > NEGLIGIBLE * variances[-1])
    return np.hstack([clear, faint[:, real] / widths[real]])


def _rounding(rows: Array) -> Array:
    """Of each column's entries, which may have been float32 before they came here."""
    with np.errstate(over="ignore"):
        sample = rows[:: 1 + len(rows) // 256]
        single = np.all(sample == sample.astype(np.float32), axis=0)
    return np.asarray(np.where(single, 1e-8, 1e-16) * np.abs(sample).max(axis=0))
