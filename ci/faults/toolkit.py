"""Correct parts, in plain numpy, from which the corpus's implementations are put together."""

import functools
import math
from statistics import NormalDist

import numpy as np
from numpy.linalg import norm

TAIL = 1 - 8 / math.pi**2


def unit(x):
    return x / norm(x)


def direction(shape, rng):
    """Random unit vectors along the last axis."""
    x = rng.normal(size=shape)
    return x / norm(x, axis=-1, keepdims=True)


def column(*values):
    return np.array(values, float)[:, None]


def root_eta(V):
    return norm(V, axis=1).max()


def power_of_two(least):
    return 2 ** max(math.ceil(math.log2(least)), 0)


def noise(bound, failure, rng, shape=None):
    """Gaussian errors, each of which passes `bound` with probability exactly `failure`."""
    return rng.normal(size=shape) * bound / -NormalDist().inv_cdf(failure / 2)


@functools.cache
def median_runs(failure):
    """The least odd number of runs whose median misses with probability at most `failure`."""
    for runs in range(1, 999, 2):
        bad = range(runs // 2 + 1, runs + 1)
        if sum(math.comb(runs, j) * TAIL**j * (1 - TAIL) ** (runs - j) for j in bad) <= failure:
            return runs
    raise ValueError(failure)


def readout_law(phi, points, width=256):
    """Phase estimation's `width` likeliest outcomes, and their probabilities."""
    width = min(points, width)
    outcomes = math.floor(phi * points) + np.arange(width) - (width - 1) // 2
    offset = outcomes / points - phi
    law = (np.sinc(points * offset) / np.sinc(offset)) ** 2
    return outcomes % points, law / law.sum()


def readout(phi, points, rng, runs=None, width=256):
    """Measured phases, as fractions of a turn."""
    outcomes, law = readout_law(phi, points, width)
    return rng.choice(outcomes, runs, p=law) / points


def angle(a):
    return math.asin(math.sqrt(min(max(a, 0), 1))) / math.pi


def brassard(a, points, rng, runs=None, width=256):
    return np.sin(np.pi * readout(angle(a), points, rng, runs, width)) ** 2


def grid_for(epsilon):
    return power_of_two(math.pi / math.asin(min(epsilon, 1)))


def estimate_amplitude(a, epsilon, failure, rng):
    return np.median(brassard(a, grid_for(epsilon), rng, median_runs(failure)))


def circular_median(phases):
    apart = abs((phases - phases[:, None] + 0.5) % 1 - 0.5)
    return phases[np.sort(apart)[:, len(phases) // 2].argmin()]


def measure_state(x, shots, rng):
    """Magnitudes from `shots` measurements, with the true signs."""
    shots = math.ceil(shots)
    return np.copysign(np.sqrt(rng.multinomial(shots, x**2 / (x @ x)) / shots), x)


def softmax(z):
    weights = np.exp(z - z.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def distances(V, centroids):
    return ((V[:, None] - centroids) ** 2).sum(axis=-1)


def members(labels, count):
    return 1.0 * (labels[:, None] == np.arange(count))


def cluster_means(V, labels, centroids):
    inside = members(labels, len(centroids)).T
    counts = inside.sum(axis=1, keepdims=True)
    return np.where(counts > 0, inside @ V / np.maximum(counts, 1), centroids)


def assigned(V, centroids, scores):
    """A k-means step that gives each row the label of least score."""
    labels = scores.argmin(axis=1)
    return labels, cluster_means(V, labels, centroids)


def lloyd(V, centroids, steps=1):
    for _ in range(steps):
        start = centroids
        labels, centroids = assigned(V, start, distances(V, start))
        if np.array_equal(start, centroids):
            break
    return labels, centroids


def seeding_law(V, chosen):
    nearest = distances(V, V[chosen]).min(axis=1)
    return nearest / nearest.sum()


def log(values):
    with np.errstate(divide="ignore"):
        return np.log(values)


def mahalanobis(V, means, covariances):
    centred = V.T - means[:, :, None]
    return (centred * np.linalg.solve(covariances, centred)).sum(axis=1).T


def log_volume(covariances):
    return np.linalg.slogdet(2 * math.pi * covariances)[1]


def log_joint(V, weights, means, covariances):
    return log(weights) - (log_volume(covariances) + mahalanobis(V, means, covariances)) / 2


def shares(V, weights, means, covariances):
    return softmax(log_joint(V, weights, means, covariances))


def row_likelihoods(V, weights, means, covariances):
    return np.logaddexp.reduce(log_joint(V, weights, means, covariances), axis=1)


def parts_of(r):
    """Each row's part in each component's mean, k × n."""
    totals = r.sum(axis=0)
    return (r / np.where(totals > 0, totals, 1)).T


def weighted_means(V, r):
    return r.mean(axis=0), parts_of(r) @ V


def scatter(V, r, centres):
    centred = V - centres[:, None]
    return (parts_of(r)[:, None] * centred.swapaxes(1, 2)) @ centred


def maximise(V, r):
    weights, means = weighted_means(V, r)
    return weights, means, scatter(V, r, means)


def em(V, *model, steps=1):
    for _ in range(steps):
        start, model = model, maximise(V, shares(V, *model))
        if abs(start[1] - model[1]).max() + abs(start[2] - model[2]).max() < 1e-13:
            break
    return model


def poisson_shares(V, weights, rates):
    return softmax(log(weights) + V @ np.log(rates).T - rates.sum(axis=1))


def bernoulli_shares(V, weights, p):
    return softmax(log(weights) + V @ np.log(p).T + (1 - V) @ np.log1p(-p).T)


def whiten(X, cutoff=1e-8):
    centred = X - X.mean(axis=0)
    basis, values, _ = np.linalg.svd(centred - centred.mean(axis=0), full_matrices=False)
    return math.sqrt(len(X)) * basis[:, values > cutoff * values[0]]


def within_classes(Y, labels):
    """The rows less their class's mean, and the size of each row's class."""
    index = np.unique(labels, return_inverse=True)[1]
    means = cluster_means(Y, index, np.zeros((index.max() + 1, 1)))
    return Y - means[index], np.bincount(index)[index, None]


def differences(Y, labels):
    """Rows whose sum of squares is Δ(Y)."""
    if labels is None:
        return np.diff(Y, axis=0) / math.sqrt(len(Y) - 1)
    centred, sizes = within_classes(Y, labels)
    return centred * np.sqrt(2 * sizes / (sizes - 1).sum())


def slowest(white, steps, k):
    """The k combinations of the columns with the least steps, repeated if there are too few."""
    directions = np.linalg.eigh(steps.T @ steps)[1]
    return white @ directions.take(range(k), axis=1, mode="wrap")


def sfa(X, labels, k):
    white = whiten(X)
    return slowest(white, differences(white, labels), k)


def frobenius_scores(V, labels, x):
    """The classes, and the Fₚ of each."""
    classes = np.unique(labels)
    inside = labels == classes[:, None]
    apart, total = inside @ ((V - x) ** 2).sum(axis=1), inside @ ((V**2).sum(axis=1) + x @ x)
    return classes, np.divide(apart, 2 * total, out=np.full(len(total), 0.5), where=total > 0)
