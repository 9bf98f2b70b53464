"""k-means as a scikit-learn estimator."""

import math
import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from qmlspec.reference.estimators.randomness import generator
from qmlspec.reference.estimators.sample_weights import checked_weights, distinct_rows
from qmlspec.reference.expansion import typical_row
from qmlspec.reference.kmeans import Fit, draw_rows, iterate, lloyd_step
from qmlspec.reference.nearest import assign, best_addition, check_size, squared_lengths, weighted
from qmlspec.reference.spreads import cluster_spread
from qmlspec.spec.arrays import Array, Rng


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Lloyd's algorithm. A subclass changes the algorithm by overriding `step`.

    Parameters
    ----------
    n_clusters : the number of clusters.
    init : "k-means++", "random" (distinct rows), or an array of starting centroids.
    n_init : how many starts to try; the least inertia wins. "auto" is 10 for "random", else 1.
    max_iter : the most steps from one start.
    tol : stop when the centroids' squared moves sum to under tol × the mean column variance.
        Far rows and wide gaps count only up to 100 times the variance within a cluster.
    random_state : None, a seed, a `RandomState` or a `Generator`.

    Attributes
    ----------
    cluster_centers_ : the centroids. A cluster that lost its rows starts again at the farthest row.
    labels_, inertia_ : each row's nearest centroid, and the sum of their squared distances.
    n_iter_, converged_ : the steps from the winning start, and whether it ended before `max_iter`.
    """

    noisy: ClassVar[bool] = False
    """Whether `step` is random, so that its labels may never repeat."""
    _spread_starts: ClassVar[tuple[str, ...]] = ("k-means++",)

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: str | ArrayLike = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def step(self, V: Array, centroids: Array, rng: Rng) -> tuple[Array, Array]:
        """One iteration on the centred rows: their labels, and the new centroids."""
        return self._weighted_step(V, None, centroids, rng)

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of X, each counting `sample_weight` times. `y` is ignored."""
        data = validate_data(self, X, dtype=np.float64, order="C")
        self._check_parameters(len(data))
        check_size(float(np.vdot(data, data)), data, "X")
        rows, weights = self._weighted_rows(data, sample_weight)
        spread = cluster_spread(rows, self.n_clusters)
        centre = _centre(rows, weights, spread)
        rows = rows - centre
        radius = math.sqrt(np.average(squared_lengths(rows), weights=weights))
        unit = self._prepare(min(spread, radius))
        if unit != 1:
            rows /= unit
        given = None if isinstance(self.init, str) else (self._given_start() - centre) / unit
        variance = (min(radius, 10 * spread) / unit) ** 2 / rows.shape[1]
        fit, inertia = self._best_fit(rows, weights, given, self.tol * variance)
        self.cluster_centers_, self.inertia_ = fit.centroids * unit + centre, inertia * unit**2
        as_given = weights is None and len(rows) == len(data)
        self.labels_ = fit.labels if as_given else assign(data, self.cluster_centers_)[0]
        self.n_iter_, self.converged_ = fit.steps, fit.converged
        self._n_features_out = self.n_clusters
        found = np.count_nonzero(np.bincount(fit.labels))
        if found < self.n_clusters:
            message = (
                f"Only {found} of the {self.n_clusters} clusters have any rows. "
                "X may have too few distinct rows, or the steps may be too few or too coarse."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Each row's nearest centroid."""
        return assign(self._unseen(X), self.cluster_centers_)[0]

    def transform(self, X: ArrayLike) -> Array:
        """Each row's distance to every centroid."""
        distances: Array = cdist(self._unseen(X), self.cluster_centers_)
        return distances

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Minus the weighted sum of the rows' squared distances to their nearest centroids."""
        distances = assign(self._unseen(X), self.cluster_centers_)[1]
        return -float(distances @ checked_weights(sample_weight, len(distances)))

    def _weighted_step(
        self, rows: Array, weights: Array | None, centroids: Array, rng: Rng
    ) -> tuple[Array, Array]:
        return lloyd_step(rows, centroids, weights)

    def _prepare(self, spread: float) -> float:
        """Begin a fit to clusters of this radius, and say what to divide the rows by."""
        return 1.0

    def _draw_seeds(
        self,
        rows: Array,
        weights: Array | None,
        seeds: Array,
        labels: Array,
        distances: Array,
        count: int,
        rng: Rng,
    ) -> Array:
        return draw_rows(weighted(distances, weights), count, rng)

    def _refills(self) -> bool:
        """Whether a cluster that ends with no rows gets a new start."""
        return True

    def _weighted_rows(
        self, data: Array, sample_weight: ArrayLike | None
    ) -> tuple[Array, Array | None]:
        if type(self).step is KMeans.step:
            return distinct_rows(data, checked_weights(sample_weight, len(data)))
        if sample_weight is not None:
            raise ValueError(f"the step of {type(self).__name__} takes no sample_weight")
        return data, None

    def _starts(self) -> int:
        if not isinstance(self.init, str):
            return 1 if self.n_init == "auto" or not self.noisy else int(self.n_init)
        return (10 if self.init == "random" else 1) if self.n_init == "auto" else int(self.n_init)

    def _best_fit(
        self, rows: Array, weights: Array | None, given: Array | None, tolerance: float
    ) -> tuple[Fit, float]:
        rng, count = generator(self.random_state), self._starts()
        starts = (
            self._draw_start(rows, weights, rng) if given is None else given for _ in range(count)
        )
        ends = (self._descend(rows, weights, start, tolerance, rng) for start in starts)
        return min(ends, key=lambda end: end[1])

    def _descend(
        self, rows: Array, weights: Array | None, centroids: Array, tolerance: float, rng: Rng
    ) -> tuple[Fit, float]:
        """The fit from one start, with each row at its nearest centroid, and its inertia."""

        def step(V: Array, centres: Array) -> tuple[Array, Array]:
            if weights is None:
                return self.step(V, centres, rng)
            return self._weighted_step(V, weights, centres, rng)

        steps, k = 0, self.n_clusters
        while True:
            fit = iterate(
                step,
                rows,
                centroids,
                most_steps=self.max_iter - steps,
                tolerance=tolerance,
                noisy=self.noisy,
                weights=weights,
            )
            steps += fit.steps
            labels, distances = assign(rows, fit.centroids)
            empty = np.flatnonzero(np.bincount(labels, minlength=k) == 0)
            hopeless = len(rows) < k or not distances.any() or steps == self.max_iter
            if not len(empty) or hopeless or not self._refills():
                inertia = float(weighted(distances, weights).sum())
                return fit._replace(labels=labels, steps=steps), inertia
            centroids = fit.centroids.copy()
            centroids[empty] = rows[np.argsort(distances)[-len(empty) :]]

    def _draw_start(self, rows: Array, weights: Array | None, rng: Rng) -> Array:
        """As in scikit-learn, each k-means++ seed is the best of a few draws."""
        k, shares = self.n_clusters, None if weights is None else weights / weights.sum()
        if self.init == "random":
            return rows[rng.choice(len(rows), k, replace=len(rows) < k, p=shares)]
        seeds = rows[rng.choice(len(rows), 1, p=shares)]
        labels, distances = assign(rows, seeds)
        trials = 2 + int(math.log(k))
        while len(seeds) < k:
            drawn = rows[self._draw_seeds(rows, weights, seeds, labels, distances, trials, rng)]
            seed = drawn[[best_addition(rows, drawn, distances, weights)]]
            fresh = assign(rows, seed)[1]
            labels[fresh < distances] = len(seeds)
            seeds, distances = np.vstack([seeds, seed]), np.minimum(distances, fresh)
        return seeds

    def _given_start(self) -> Array:
        start: Array = check_array(self.init, dtype=np.float64, input_name="init")
        expected = (self.n_clusters, self.n_features_in_)
        if start.shape != expected:
            raise ValueError(f"init must have shape {expected}, but has shape {start.shape}")
        return start

    def _check_parameters(self, rows: int) -> None:
        check_scalar(self.n_clusters, "n_clusters", Integral, min_val=1)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        check_scalar(self.tol, "tol", Real, min_val=0)
        if self.n_init != "auto":
            check_scalar(self.n_init, "n_init", Integral, min_val=1)
        names = (*self._spread_starts, "random")
        if isinstance(self.init, str) and self.init not in names:
            raise ValueError(f"init must be an array or one of {names}, but is {self.init!r}")
        if rows < self.n_clusters:
            raise ValueError(f"n_samples={rows} is too few rows for n_clusters={self.n_clusters}")

    def _unseen(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        rows: Array = validate_data(self, X, dtype=np.float64, order="C", reset=False)
        return rows


def _centre(rows: Array, weights: Array | None, spread: float) -> Array:
    """The mean, unless far rows drag it so far that subtracting it would round the others."""
    shares = weighted(np.ones(len(rows)), weights)
    mean, typical = shares @ rows / shares.sum(), typical_row(rows)
    return np.asarray(mean if np.linalg.norm(mean - typical) < 1e3 * spread else typical)
