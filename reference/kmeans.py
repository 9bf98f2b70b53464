"""k-means: the exact step, k-means++ seeding, and the loop that any step is fitted by."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from qmlspec.reference.arguments import matrix
from qmlspec.reference.contract import exact
from qmlspec.reference.glossary import documented
from qmlspec.reference.nearest import (
    Ranking,
    assign,
    rows_and_centroids,
    squared_lengths,
    sweep,
    weighted,
)
from qmlspec.spec.arrays import Array, Rng

Step: TypeAlias = Callable[[Array, Array], tuple[Array, Array]]
"""From rows and centroids to labels and new centroids."""

MOST_STEPS = 10_000
PATIENCE = 5
"""How many steps in a row a noisy fit may go without a better clustering."""


class Fit(NamedTuple):
    labels: Array
    centroids: Array
    steps: int
    converged: bool


@exact
def kmeans_step(V: ArrayLike, centroids: ArrayLike) -> tuple[Array, Array]:
    """Label each row by its nearest centroid, then move each centroid to the mean of its rows.

    A tie goes to the first centroid. The centroid of an empty cluster stays where it is.
    """
    return lloyd_step(*rows_and_centroids(V, centroids))


def lloyd_step(rows: Array, centres: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """`kmeans_step` on rows that may have weights."""
    ranking = Ranking(centres)
    labels, sums, sizes = sweep(
        rows, len(centres), 1, lambda block: ranking.nearest(rows[block]), weights
    )
    return labels[0], means(sums[0], sizes[0], centres)


@exact
def kmeans_fit(V: ArrayLike, centroids: ArrayLike) -> tuple[Array, Array]:
    """Steps from `centroids` until no label changes."""
    fit = iterate(kmeans_step, *rows_and_centroids(V, centroids))
    return fit.labels, fit.centroids


@documented
def kmeans_next_seed(
    V: ArrayLike,
    chosen: ArrayLike,
    *,
    epsilon: float | None = None,
    rng: Rng | None = None,
    size: int | None = None,
) -> Array:
    """A row, drawn by its squared distance to the nearest of the rows `chosen`: k-means++."""
    rows, seeds = rows_and_seeds(V, chosen)
    return draw_rows(assign(rows, seeds)[1], size, np.random.default_rng(rng))


def rows_and_seeds(V: ArrayLike, chosen: ArrayLike) -> tuple[Array, Array]:
    rows, index = matrix(V, "V"), np.asarray(chosen)
    if index.ndim != 1 or index.size == 0 or index.dtype.kind not in "iu":
        raise ValueError("chosen must be a non-empty list of row numbers")
    if index.min() < 0 or index.max() >= len(rows):
        raise ValueError(f"chosen must hold row numbers from 0 to {len(rows) - 1}")
    return rows, rows[index]


def draw_rows(weights: Array, size: int | None, rng: Rng) -> Array:
    """Indices drawn in proportion to `weights`, or uniformly if all of those are 0."""
    running = np.cumsum(weights if weights.any() else np.ones(len(weights)))
    drawn: Array = np.searchsorted(running, running[-1] * (1 - rng.random(size)))
    return drawn


def means(sums: Array, sizes: Array, centroids: Array) -> Array:
    """`sums` over `sizes`, and the old centroid where a size is 0."""
    filled = sizes[..., None] > 0
    return np.where(filled, sums / np.where(filled, sizes[..., None], 1), centroids)


def iterate(
    step: Step,
    rows: Array,
    centroids: Array,
    *,
    most_steps: int = MOST_STEPS,
    tolerance: float = 0,
    noisy: bool = False,
    weights: Array | None = None,
) -> Fit:
    """Steps until the labels repeat, or the centroids' squared moves sum to under `tolerance`.

    Under a `noisy` step, rows on a border change label for ever. Such a fit also ends when its
    clustering has stopped getting better. That never cuts short a run of correct labels, since
    each change of those lowers the sum of squares.
    """
    previous, best, stalled = None, np.inf, 0
    total = float(weighted(squared_lengths(rows), weights).sum()) if noisy else 0
    for steps in range(1, most_steps + 1):
        labels, moved = step(rows, centroids)
        shift, centroids = np.sum((moved - centroids) ** 2), moved
        if shift < tolerance or (previous is not None and np.array_equal(labels, previous)):
            return Fit(labels, centroids, steps, converged=True)
        if noisy:
            within = _squares_within(rows, weights, labels, len(centroids), total)
            best, stalled = (within, 0) if within < best else (best, stalled + 1)
            if stalled == PATIENCE:
                return Fit(labels, centroids, steps, converged=True)
        previous = labels
    return Fit(labels, centroids, most_steps, converged=False)


def _squares_within(
    rows: Array, weights: Array | None, labels: Array, clusters: int, total: float
) -> float:
    """The sum of squares within the clusters, given the `total` of the rows' squared norms."""
    _, (sums,), (sizes,) = sweep(rows, clusters, 1, lambda block: labels[block], weights)
    centres = means(sums, sizes, sums)
    within = total - float(np.vdot(sums, centres))
    if within > 1e-6 * total:  # else the difference has lost its digits
        return within
    return float(weighted(squared_lengths(rows - centres[labels]), weights).sum())
