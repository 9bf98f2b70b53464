"""Quantum slow feature analysis: whiten, keep what lies under a threshold, and read it out.

The budget, with γ = 1e-3 the least gap (as a share of the fastest λ) at which the slow subspace is
promised, and errors measured in the features as shares of √(nk):

| stage | precision | moves the features by | raises √(ΣΔ/k) by |
|---|---|---|---|
| whitening | each σ(X) to εγ·σ_min/20 | under ε/4 | εγ/8 of itself |
| slowness | each σ(Ż) to min(ε, γ)·σ_max(Ż)/8 | 0, given the gap | ε·σ_max(Ż)/4 |
| threshold | each count to 1/3 | 0 | 0 |
| read-out | the weights' norm and direction to ε/4κ each | ε/2 | ε/2 of the greatest √Δ |

Each stage may fail with a quarter of `failure`. What is idealised:

- Each singular value is estimated once a run, and not afresh in superposition at each use.
- The state that is read out is Σⱼ|wⱼ⟩|j⟩, with one column for each slow direction. So directions
  can be told apart by their estimates, and where equal estimates straddle the threshold, a random
  few of them make up the k. Any choice keeps the bound on slowness.
- σ_min and σ_max, which set the precisions, are known, as κ is in the published algorithm. Block
  encodings are normalised by the Frobenius norm.
- Past 2,000 terms, where `slow_problem` avoids the eigendecomposition, singular values are drawn
  only on the k + 24 slowest directions. Whitening errors cannot then mix in a faster direction,
  none of those passes the threshold, and σ_max(Ż) is the greatest among the slowest. The other
  precisions, the counts, the queries and the tomography are those of the whole matrix.
"""

import functools
import math

import numpy as np
from numpy.typing import ArrayLike

from qmlspec.quantum_sim.amplitude_estimation import estimate_amplitude
from qmlspec.quantum_sim.block_encoding import estimate_singular_values, singular_value_queries
from qmlspec.quantum_sim.device import Device, repeated
from qmlspec.quantum_sim.resolution import check_resolution
from qmlspec.quantum_sim.state_tomography import estimate_vector
from qmlspec.reference.arguments import check_promise
from qmlspec.reference.glossary import documented
from qmlspec.reference.slow_feature_analysis import linear_features
from qmlspec.reference.slow_problem import SlowProblem
from qmlspec.spec.arrays import Array, Meter, Rng

GAP = 1e-3


@documented
def slow_features(
    X: ArrayLike,
    labels: ArrayLike | None,
    k: int,
    *,
    epsilon: float,
    failure: float,
    rng: Rng | None = None,
    size: int | None = None,
    meter: Meter | None = None,
    shot_scale: float = 1.0,
) -> Array:
    """n × k features within ε√(nk) of a rotation of the k slowest."""
    device = Device.of(rng, meter, shot_scale)
    solve = functools.partial(
        slow_weights, epsilon=epsilon, failure=failure, device=device, size=size
    )
    return linear_features(X, labels, k, solve)


def slow_weights(
    problem: SlowProblem,
    k: int,
    *,
    epsilon: float,
    failure: float,
    device: Device,
    size: int | None = None,
) -> Array:
    """The weights of k slow features as columns, in the order of their estimated slowness."""
    check_promise(failure, epsilon=epsilon)
    # Whitening divides the rounding of the covariance by its least eigenvalue.
    check_resolution("epsilon", epsilon, (problem.greatest_spread / problem.least_spread) ** 2)
    epsilon, share = min(epsilon, 1), failure / 4
    runs = 1 if size is None else size
    spreads, whitening = _estimate_spreads(problem, epsilon, share, device, runs)
    slowness, directions = problem.whitened(spreads)
    # Ż is the product of the differences and the inverse that whitens, which is cut off at σ_min/2.
    cutoff = problem.least_spread / 2
    scale = problem.differences_norm / cutoff or 1.0
    fastest = math.sqrt(problem.whitened(problem.spreads)[0][-1]) or scale
    error, each = min(epsilon, GAP) / 8 * fastest, share / problem.rank
    speeds = estimate_singular_values(np.sqrt(slowness), scale, error, each, device.unmetered)
    marking = singular_value_queries(scale, error, each, device) * (1 + 2 * whitening)
    counter = device.per_query(marking)
    thresholds = _search_threshold(speeds, k, problem.rank, scale, error, share, counter)
    weights = problem.axes @ _admitted(directions, speeds, thresholds, k, device.rng)
    # From a uniform superposition of directions: mark the slow ones, then undo the whitening.
    bound = math.sqrt(problem.rank) / cutoff
    precision = epsilon / 4 * problem.least_spread / problem.greatest_spread
    norm_error = epsilon / 4 * math.sqrt(k) / problem.greatest_spread
    oracle = device.per_query(2 * (marking + whitening))
    flat = weights.reshape(runs, math.prod(weights.shape[1:]))
    read = estimate_vector(flat, bound, norm_error, precision, share, oracle)
    return read.reshape(weights.shape[1:] if size is None else weights.shape)


def _estimate_spreads(
    problem: SlowProblem, epsilon: float, failure: float, device: Device, runs: int
) -> tuple[Array, float]:
    """The singular values by which each run whitens, and the queries that one whitening takes."""
    error, each = epsilon * GAP / 20 * problem.least_spread, failure / problem.rank
    exact = repeated(problem.spreads, runs)
    estimates = estimate_singular_values(exact, problem.norm, error, each, device.unmetered)
    queries = singular_value_queries(problem.norm, error, each, device)
    return np.maximum(estimates, problem.least_spread / 2), float(queries)


def _search_threshold(
    speeds: Array,
    k: int,
    rank: int,
    top: float,
    resolution: float,
    failure: float,
    device: Device,
) -> Array:
    """For each run, a threshold that admits k directions or, at a tie, the fewest more than k.

    Each step counts the directions under the threshold by amplitude estimation.
    """
    steps = math.ceil(math.log2(top / resolution)) + 2
    low, high = np.zeros(len(speeds)), np.full(len(speeds), top)
    active = np.arange(len(speeds) if k < rank else 0)
    for _ in range(steps):
        if not len(active):
            break
        middle = (low[active] + high[active]) / 2
        under = np.sum(speeds[active] <= middle[:, None], axis=1) / rank
        count = np.rint(rank * estimate_amplitude(under, 1 / (3 * rank), failure / steps, device))
        high[active[count >= k]], low[active[count < k]] = middle[count >= k], middle[count < k]
        active = active[count != k]
    return high


def _admitted(directions: Array, speeds: Array, thresholds: Array, k: int, rng: Rng) -> Array:
    """The k slowest by their estimates. One that the threshold shut out is a column of zeros."""
    order = np.lexsort((rng.random(speeds.shape), speeds))[:, :k]
    passed = np.take_along_axis(speeds, order, axis=1) <= thresholds[:, None]
    columns: Array = np.take_along_axis(directions, order[:, None], axis=2) * passed[:, None]
    return columns
