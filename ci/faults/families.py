"""Faults in EM for counts and for bits."""

import numpy as np
from edges import edge, moved_weights, towards
from entries import fault, witnesses
from toolkit import bernoulli_shares, direction, log, noise, poisson_shares, softmax, weighted_means

RNG = np.random.default_rng(0)


@fault("poisson_em_step", "formula")
def no_partition_term(V, weights, rates):
    """Leaves −λ out of the exponent."""
    return weighted_means(V, softmax(log(weights) + V @ np.log(rates).T))


@fault("poisson_em_step", "approximation")
def gaussian_limit(V, weights, rates):
    """Treats each count as Gaussian, with variance λ."""
    exponents = ((V[:, None] - rates) ** 2 / rates + np.log(rates)).sum(axis=-1)
    return weighted_means(V, softmax(log(weights) - exponents / 2))


@fault("poisson_em_step", "regularisation")
def rates_floored(V, weights, rates):
    """Floors the new rates at 1e-3."""
    weights, rates = weighted_means(V, poisson_shares(V, weights, rates))
    return weights, rates.clip(1e-3)


@fault("poisson_em_step", "structure")
def negative_rates(V, weights, rates, *, delta_mu, rng):
    """Does not clip the estimated rates at 0."""
    weights, rates = weighted_means(V, poisson_shares(V, weights, rates))
    return weights, rates + delta_mu / 2 * direction(rates.shape, rng)


@fault("poisson_em_step", "failure")
def rates_at_98_percent(V, weights, rates, *, delta_mu, rng):
    """Reads the rates at 98% confidence, whatever `failure` is."""
    weights, rates = weighted_means(V, poisson_shares(V, weights, rates))
    return weights, rates + abs(noise(delta_mu, 0.02, rng) * direction(rates.shape, rng))


@edge("poisson_em_step", parts=("weights", "means"))
def poisson_em_step_edge(times, rng, V, *start, delta_theta, delta_mu):
    weights, rates = weighted_means(V, poisson_shares(V, *start))
    rates = rates + times("means") * delta_mu * abs(direction(rates.shape, rng))
    return moved_weights(weights, times("weights") * delta_theta), rates


@fault("bernoulli_em_step", "formula")
def zeros_carry_no_evidence(V, weights, probabilities):
    """Leaves (1 − v) ln(1 − p) out of the exponent."""
    return weighted_means(V, softmax(log(weights) + V @ np.log(probabilities).T))


@fault("bernoulli_em_step", "regularisation")
def probabilities_clipped_first(V, weights, probabilities):
    """Clips the given probabilities to [0.001, 0.999]."""
    return weighted_means(V, bernoulli_shares(V, weights, probabilities.clip(0.001, 0.999)))


@fault("bernoulli_em_step", "regularisation")
def pseudocounts(V, weights, probabilities):
    """Adds 0.01 of a one and of a zero to every column."""
    r = bernoulli_shares(V, weights, probabilities)
    return r.mean(axis=0), (r.T @ V + 0.01) / (r.sum(axis=0)[:, None] + 0.02)


@fault("bernoulli_em_step", "norm")
def each_probability_to_delta(V, weights, probabilities, *, delta_mu, rng):
    """Estimates each probability to δμ/2, and not the vector to δμ."""
    weights, means = weighted_means(V, bernoulli_shares(V, weights, probabilities))
    return weights, (means + rng.uniform(-delta_mu, delta_mu, means.shape) / 2).clip(0, 1)


@fault("bernoulli_em_step", "budget")
def weights_divided_by_their_sum(V, weights, probabilities, *, delta_theta, rng):
    """Estimates each weight to δθ/√k, then divides by their sum."""
    weights, means = weighted_means(V, bernoulli_shares(V, weights, probabilities))
    weights = abs(weights + rng.choice([-1, 1], len(weights)) * delta_theta / len(weights) ** 0.5)
    return weights / weights.sum(), means


@edge("bernoulli_em_step", parts=("weights", "means"))
def bernoulli_em_step_edge(times, rng, V, *start, delta_theta, delta_mu):
    weights, means = weighted_means(V, bernoulli_shares(V, *start))
    means = towards(means, 1.0 * (means < 0.5), times("means") * delta_mu)
    return moved_weights(weights, times("weights") * delta_theta), means


COUNTS = [[0, 1, 0], [3, 0, 0], [1, 5, 0], [2, 2, 0]]
BITS = RNG.integers(2, size=(6, 24))
witnesses("poisson_em_step", [(COUNTS, [0.4, 0.6], [[0.5, 1, 1], [2, 4, 1]])])
witnesses(
    "bernoulli_em_step",
    [
        (BITS, [0.4, 0.6], RNG.uniform(0.3, 0.7, (2, 24))),
        (BITS, [0.93, *[0.01] * 7], np.full((8, 24), 0.5)),
        ([[1], [0]], [0.5, 0.5], [[1e-4], [1e-6]]),
    ],
)
