"""How wide the clusters of some rows are, judged before any fit. Defaults follow these sizes.

A variance would follow the farthest row, or the gaps between the clusters. But however the rows
fall into k clusters, about one pair in k shares a cluster, so the nearest pairs show its width.
"""

import math

import numpy as np

from qmlspec.spec.arrays import Array

SAMPLE = 256
ROUNDING = 1e-15
"""Numbers that differ by under this share of their size are one number."""


def cluster_spread(rows: Array, clusters: int) -> float:
    """About a typical row's distance from its cluster's centre, or less; 0 if all are equal."""
    from scipy.spatial.distance import pdist

    points = np.unique(_sample(rows), axis=0)
    if len(points) < 2:
        points = _sample(np.unique(rows, axis=0))
    distances = pdist(points)
    sizes = np.linalg.norm(points, axis=1)[np.triu_indices(len(points), 1)[0]]
    distances = distances[distances > ROUNDING * sizes]
    if not len(distances):
        return 0.0
    together = max(len(points) / clusters - 1, 0) / (len(points) - 1)
    return float(np.quantile(distances, together / 2, method="lower")) / math.sqrt(2)


def column_spreads(rows: Array, clusters: int) -> Array:
    """The same for each column alone, and so in its own units; 0 for a constant one."""
    columns = zip(_sample(rows).T, rows.T, strict=True)
    return np.array([_width(few, clusters) or _width(every, clusters) for few, every in columns])


def column_units(rows: Array, clusters: int) -> Array:
    """`column_spreads`, with 1 for a constant column, or more if that is lost in its rounding."""
    spreads = column_spreads(rows, clusters)
    return np.where(spreads > 0, spreads, np.maximum(1e-9 * np.abs(rows[0]), 1))


def tamed(rows: Array, clusters: int) -> Array:
    """The rows with each wild entry, such as a code for a missing value, at its column's median."""
    middle = np.median(_sample(rows), axis=0)
    # A column's standard deviation is about `clusters` times its spread.
    wild = np.abs(rows - middle) > 100 * clusters * column_units(rows, clusters)
    return np.where(wild, middle, rows) if wild.any() else rows


def _width(column: Array, clusters: int) -> float:
    """The median length of a run of sorted values that is half as long as a cluster."""
    values = np.unique(column)
    values = values[np.diff(values, prepend=-np.inf) > ROUNDING * np.abs(values) + 1e-100]
    run = max(len(values) // (2 * clusters), 1)
    lengths = np.sort(values[run:] - values[:-run])
    return float(lengths[(len(lengths) - 1) // 2]) if len(lengths) else 0.0


def _sample(rows: Array) -> Array:
    if len(rows) <= SAMPLE:
        return rows
    return rows[np.random.default_rng(0).choice(len(rows), SAMPLE, replace=False)]
