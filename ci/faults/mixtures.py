"""Faults in a Gaussian mixture's densities, and in a step of EM."""

import math

import numpy as np
from edges import edge, moved_weights, sign
from entries import fault, witnesses
from toolkit import (
    column,
    direction,
    em,
    log,
    log_joint,
    log_volume,
    mahalanobis,
    maximise,
    members,
    noise,
    root_eta,
    row_likelihoods,
    scatter,
    shares,
    softmax,
)


@fault("responsibilities", "formula")
def weights_ignored(V, weights, means, covariances):
    """Leaves out the mixing weights."""
    return shares(V, np.ones(len(weights)), means, covariances)


@fault("responsibilities", "formula")
def determinant_ignored(V, weights, means, covariances):
    """Leaves out the determinants."""
    return softmax(log(weights) - mahalanobis(V, means, covariances) / 2)


@fault("responsibilities", "rounding")
def densities_underflow(V, weights, means, covariances):
    """Divides the densities themselves, which are all 0 at an outlier."""
    densities = np.exp(log_joint(V, weights, means, covariances))
    return densities / (densities.sum(axis=1, keepdims=True) + 1e-300)


@fault("responsibilities", "regularisation")
def zero_weight_revived(V, weights, means, covariances):
    """Adds 1e-15 to the weights before their logarithm."""
    return shares(V, weights + 1e-15, means, covariances)


@fault("responsibilities", "regularisation")
def covariances_regularised(V, weights, means, covariances):
    """Adds 1e-6 to each covariance's diagonal."""
    return shares(V, weights, means, covariances + 1e-6 * np.eye(V.shape[1]))


@fault("responsibilities", "union bound")
def each_row_may_fail(V, weights, means, covariances, *, epsilon, failure, rng):
    """Splits `failure` over the components but not over the rows."""
    exact = shares(V, weights, means, covariances)
    return exact + noise(epsilon, failure / len(weights), rng, exact.shape)


@fault("responsibilities", "scale")
def relative_quadratic_forms(V, weights, means, covariances, *, epsilon, rng):
    """Estimates each quadratic form to relative ε, where absolute is needed."""
    forms = mahalanobis(V, means, covariances)
    forms *= 1 + rng.uniform(-epsilon, epsilon, forms.shape)
    return softmax(log(weights) - (log_volume(covariances) + forms) / 2)


@edge("responsibilities")
def responsibilities_edge(times, rng, V, *model, epsilon):
    r = shares(V, *model)
    r[rng.integers(len(r)), rng.integers(r.shape[1])] += times() * epsilon * sign(rng)
    return r


@fault("mean_log_likelihood", "formula")
def logarithm_of_the_mean(V, weights, means, covariances):
    """Returns ln E[p] and not E[ln p]."""
    return np.logaddexp.reduce(row_likelihoods(V, weights, means, covariances)) - math.log(len(V))


@fault("mean_log_likelihood", "approximation")
def likeliest_component(V, weights, means, covariances):
    """Keeps only each row's likeliest component."""
    return log_joint(V, weights, means, covariances).max(axis=1).mean()


@fault("mean_log_likelihood", "formula")
def constant_without_dimension(V, weights, means, covariances):
    """Subtracts ½ ln 2π once, and not d times."""
    excess = (V.shape[1] - 1) * math.log(2 * math.pi) / 2
    return row_likelihoods(V, weights, means, covariances).mean() + excess


@fault("mean_log_likelihood", "regularisation")
def density_floored(V, weights, means, covariances):
    """Floors each density at 1e-300."""
    return row_likelihoods(V, weights, means, covariances).clip(math.log(1e-300)).mean()


@fault("mean_log_likelihood", "rounding")
def likelihood_in_float32(V, weights, means, covariances):
    """Works in float32."""
    single = (array.astype(np.float32) for array in (V, weights, means, covariances))
    return row_likelihoods(*single).mean()


@fault("mean_log_likelihood", "budget")
def range_of_ten_assumed(V, weights, means, covariances, *, epsilon, failure, rng):
    """Samples rows by Hoeffding's bound, as if their log-likelihoods spanned at most 10."""
    draws = math.ceil(50 * math.log(2 / failure) / epsilon**2)
    counts = rng.multinomial(draws, np.full(len(V), 1 / len(V)))
    return counts @ row_likelihoods(V, weights, means, covariances) / draws


@edge("mean_log_likelihood")
def mean_log_likelihood_edge(times, rng, V, *model, epsilon):
    return row_likelihoods(V, *model).mean() + times() * epsilon * sign(rng)


def _outer(vectors):
    return vectors[:, :, None] * vectors[:, None]


def _semidefinite(covariances):
    values, vectors = np.linalg.eigh(covariances)
    return (vectors * values.clip(0)[:, None]) @ vectors.swapaxes(1, 2)


def unbiased(rows, weights, means, covariances):
    counts = (rows * weights)[:, None, None]
    return weights, means, covariances * np.where(counts > 1.5, counts / (counts - 1).clip(0.5), 1)


@fault("em_step", "formula")
def unbiased_covariances(V, weights, means, covariances):
    """Divides by n − 1."""
    return unbiased(len(V), *em(V, weights, means, covariances))


@fault("em_step", "formula")
def stale_means(V, weights, means, covariances):
    """Centres the covariances on the old means."""
    r = shares(V, weights, means, covariances)
    return *maximise(V, r)[:2], scatter(V, r, means)


@fault("em_step", "regularisation")
def diagonal_loaded(V, weights, means, covariances):
    """Adds 1e-4 to each new covariance's diagonal."""
    weights, means, covariances = em(V, weights, means, covariances)
    return weights, means, covariances + 1e-4 * np.eye(V.shape[1])


@fault("em_step", "budget")
def means_to_delta_suffice(V, weights, means, covariances, *, delta_mu, rng):
    """Subtracts means that are off by 0.9 δμ from the exact second moments."""
    weights, means, covariances = em(V, weights, means, covariances)
    read = means + 0.9 * delta_mu * direction(means.shape, rng)
    return weights, read, _semidefinite(covariances + _outer(means) - _outer(read))


@fault("em_step", "approximation")
def hard_assignments(V, weights, means, covariances):
    """Gives each row wholly to its likeliest component."""
    return maximise(V, members(shares(V, weights, means, covariances).argmax(axis=1), len(means)))


@fault("em_step", "structure")
def weights_off_the_simplex(V, weights, means, covariances, *, delta_theta, rng):
    """Does not project the estimated weights onto the simplex."""
    weights, *rest = em(V, weights, means, covariances)
    return abs(weights + delta_theta / 10 * direction(len(weights), rng)), *rest


@fault("em_step", "structure")
def covariances_not_projected(V, weights, means, covariances, *, delta_mu, rng):
    """Does not project the estimated covariances onto the semi-definite cone."""
    weights, means, covariances = em(V, weights, means, covariances)
    return weights, means, covariances - delta_mu / 10 * _outer(direction(means.shape, rng))


@fault("em_step", "boundary")
def dead_component_divides(V, weights, means, covariances):
    """Divides by a total responsibility of 0."""
    r = shares(V, weights, means, covariances)
    weights, _, covariances = maximise(V, r)
    return weights, r.T @ V / r.sum(axis=0)[:, None], covariances


@fault("em_step", "regularisation")
def guarded_totals(V, weights, means, covariances):
    """Adds 1e-6 to each total responsibility, which pulls faint components to the origin."""
    weights, means, covariances = em(V, weights, means, covariances)
    totals = len(V) * weights[:, None]
    return weights, means * totals / (totals + 1e-6), covariances


@fault("em_step", "scale")
def covariances_to_delta_eta(V, weights, means, covariances, *, delta_mu, rng):
    """Reads covariances to δμη/4 and not δμ√η, which shows when η > 16."""
    weights, means, covariances = em(V, weights, means, covariances)
    errors = delta_mu * root_eta(V) ** 2 / 4 * _outer(direction(means.shape, rng))
    return weights, means, covariances + errors


@fault("em_step", "union bound")
def each_mean_may_fail(V, weights, means, covariances, *, delta_mu, failure, rng):
    """Gives every mean the whole of `failure`."""
    weights, means, covariances = em(V, weights, means, covariances)
    errors = noise(delta_mu, failure, rng, (len(means), 1)) * direction(means.shape, rng)
    return weights, means + errors, covariances


@fault("em_step", "union bound")
def each_part_may_fail(V, weights, means, covariances, *, delta_mu, failure, rng):
    """Gives the weights, the means and the covariances the whole of `failure` each."""
    weights, means, covariances = em(V, weights, means, covariances)
    lost = rng.random(3) < failure
    return (
        np.eye(len(weights))[weights.argmin()] if lost[0] else weights,
        means + lost[1] * 2 * delta_mu,
        covariances + lost[2] * 2 * delta_mu * root_eta(V),
    )


@fault("em_step", "cost")
def responsibilities_read_out(V, weights, means, covariances, *, delta_mu, meter):
    """Reads out every responsibility."""
    meter(math.ceil(len(V) * len(weights) / delta_mu))
    return em(V, weights, means, covariances)


@edge("em_step", parts=("weights", "means", "covariances"))
def em_step_edge(times, rng, V, *start, delta_theta, delta_mu, steps=1):
    weights, means, covariances = em(V, *start, steps=steps)
    axis = direction(V.shape[1], rng)
    return (
        moved_weights(weights, times("weights") * delta_theta),
        means + times("means") * delta_mu * direction(means.shape, rng),
        covariances + times("covariances") * delta_mu * root_eta(V) * np.outer(axis, axis),
    )


def _line(rows, weights, means, variances):
    return column(*rows), weights, column(*means), column(*variances)[:, None]


MIXTURES = [
    _line([-1, 0, 1, 2], [0.3, 0.7], [-1, 1], [0.5, 2]),
    _line([0, 0.5, 1], [0.5, 0.5], [0, 0.1], [1e-3, 1e-3]),
    _line([0, 10], [1, 0], [0, 10], [1e-3, 1]),
    _line([0, 0.003, 1], [0.5, 0.5], [0, 0.1], [1e-3, 2e-3]),
    _line([-10, 0, 9.7], [0.5, 0.5], [-0.1, -0.1001], [1e-3, 1e-3]),
    _line([0, 1, 2], [1 - 1e-7, 1e-7], [0, 1], [1, 1]),
    _line([*np.linspace(0, 1, 50)], [0.5, 0.5], [0, 1], [0.1, 0.1]),
    (np.eye(8), np.full(8, 1 / 8), np.eye(8), np.tile(np.eye(8), (8, 1, 1)) / 10),
    (
        [[1, 0], [1, 0.002]],
        [0.5, 0.5],
        [[1, 0], [1, 0.003]],
        np.tile(np.diag([1e-3, 1e-6]), (2, 1, 1)),
    ),
]
witnesses("responsibilities", MIXTURES)
witnesses("mean_log_likelihood", MIXTURES)
witnesses("em_step", MIXTURES)
