"""Faults in slow feature analysis."""

import math

import numpy as np
from edges import edge
from entries import fault, witnesses
from numpy.linalg import norm
from toolkit import differences, noise, sfa, slowest, unit, whiten, within_classes

RNG = np.random.default_rng(0)


def _with_steps(X, labels, k, *, series=None, classes=None):
    """SFA with another measure of change, for time series or for classes."""
    white = whiten(X)
    measure = (series if labels is None else classes) or (lambda Y: differences(Y, labels))
    return slowest(white, measure(white), k)


def _from_whitened(white, labels, k):
    return slowest(white, differences(white, labels), k)


@fault("slow_features", "formula")
def sample_variance(X, labels, k):
    """Whitens with the divisor n − 1."""
    return sfa(X, labels, k) * math.sqrt(1 - 1 / len(X))


@fault("slow_features", "sign")
def fastest_features(X, labels, k):
    """Takes the largest eigenvalues."""
    return sfa(X, labels, whiten(X).shape[1])[:, -k:]


@fault("slow_features", "formula")
def differences_centred(X, labels, k):
    """Takes the covariance of the differences, which forgives a drift."""
    return _with_steps(
        X, labels, k, series=lambda Y: np.diff(Y, axis=0) - np.diff(Y, axis=0).mean(0)
    )


@fault("slow_features", "boundary")
def time_wraps_round(X, labels, k):
    """Counts a step from the last row back to the first."""
    return _with_steps(X, labels, k, series=lambda Y: Y - np.roll(Y, 1, axis=0))


@fault("slow_features", "approximation")
def central_differences(X, labels, k):
    """Differentiates with numpy.gradient, which cannot see the fastest signal."""
    return _with_steps(X, labels, k, series=lambda Y: np.gradient(Y, axis=0))


@fault("slow_features", "formula")
def discriminant_analysis(X, labels, k):
    """Uses the plain within-class scatter, which is right only for equal classes."""
    return _with_steps(X, labels, k, classes=lambda Y: within_classes(Y, labels)[0])


@fault("slow_features", "approximation")
def neighbouring_pairs_only(X, labels, k):
    """Pairs each row only with the next of its class."""

    def steps(Y):
        return np.vstack([np.diff(Y[labels == label], axis=0) for label in np.unique(labels)])

    return _with_steps(X, labels, k, classes=steps)


@fault("slow_features", "formula")
def mean_not_removed(X, labels, k):
    """Projects the rows themselves, and not the centred rows."""
    Y = sfa(X, labels, k)
    return X @ np.linalg.lstsq(X - X.mean(axis=0), Y, rcond=1e-8)[0]


@fault("slow_features", "regularisation")
def whitening_ridge(X, labels, k):
    """Adds 1e-8 to each variance before whitening."""
    white = whiten(X)
    variances = np.linalg.svdvals(X - X.mean(axis=0))[: white.shape[1]] ** 2 / len(X)
    return _from_whitened(white * np.sqrt(variances / (variances + 1e-8)), labels, k)


@fault("slow_features", "approximation")
def weak_components_cut(X, labels, k):
    """Drops principal components under 1% of the largest."""
    return _from_whitened(whiten(X, 1e-2), labels, k)


@fault("slow_features", "boundary")
def full_rank_assumed(X, labels, k):
    """Whitens redundant columns too, and so makes features of rounding."""
    return _from_whitened(whiten(X, -1), labels, k)


@fault("slow_features", "budget")
def singular_values_to_epsilon(X, labels, k, *, epsilon, rng):
    """Whitens with singular values off by ε/10 of the largest, and not of the least."""
    white = whiten(X)
    values = np.linalg.svdvals(X - X.mean(axis=0))[: white.shape[1]]
    read = values + epsilon / 10 * values[0] * rng.random(len(values))
    return _from_whitened(white * values / read, labels, k)


@fault("slow_features", "failure")
def norm_at_95_percent(X, labels, k, *, epsilon, rng):
    """Estimates the state's norm at 95% confidence, whatever `failure` is."""
    return sfa(X, labels, k) * (1 + noise(epsilon, 0.05, rng))


def _fastest_signal(rows, labels):
    if labels is None:
        signal = np.cos(math.pi * (rows - 1) * (np.arange(rows) + 0.5) / rows)
    else:
        classes, counts = np.unique(labels, return_counts=True)
        signal = np.zeros(rows)
        signal[np.flatnonzero(labels == classes[counts.argmax()])[:2]] = 1, -1
    return math.sqrt(rows) * unit(signal)[:, None]


@edge("slow_features", parts=("mean", "variance", "correlation", "slowness"))
def slow_features_edge(times, rng, X, labels, k, *, epsilon):
    """The other bounds follow from the subspace's, so a part alone breaks that one too."""
    Y, state = sfa(X, labels, k), epsilon * math.sqrt(k)
    if times():
        return Y + times() * epsilon * (Y if rng.random() < 0.5 else 1)
    spread = 2 * state + state**2
    Y[:, 0] += times("mean") * state
    Y[:, 0] *= math.sqrt(1 + times("variance") * spread)
    if k > 1:
        Y[:, 0] += times("correlation") * spread / math.sqrt(2) * Y[:, 1]
    if times("slowness"):
        fast = _fastest_signal(len(X), labels)
        steps, extra = differences(Y, labels), differences(fast, labels)[:, 0]
        wanted = norm(steps) + times("slowness") * state * norm(extra)
        square, cross = extra @ extra, extra @ steps[:, 0]
        root = math.sqrt(cross**2 + square * (wanted**2 - norm(steps) ** 2))
        Y[:, :1] += (root - cross) / square * fast
    return Y


def _drifting(rows, scales):
    walks = np.cumsum(RNG.normal(size=(rows, len(scales))), axis=0)
    return np.linalg.qr(walks - walks.mean(axis=0))[0] * scales + 1


CLASSES = np.repeat([3, 7, 9], [20, 6, 4])
witnesses(
    "slow_features",
    [
        (_drifting(12, [1, 1, 1]), None, 1),
        (_drifting(12, [1, 1, 1]), None, 2),
        (_drifting(30, [1e-2, 2e-5]), None, 2),
        (_drifting(12, [1, 1]) @ [[1, 0, 1], [0, 1, 1]], None, 2),
        (RNG.normal(size=(30, 3)), CLASSES, 1),
    ],
)
