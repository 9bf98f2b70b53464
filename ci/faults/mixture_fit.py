"""Faults in a whole fit of Gaussians."""

import numpy as np
from edges import edge
from entries import fault, witnesses
from kmeans import NEAR, SEPARATED
from mixtures import em_step_edge, unbiased
from toolkit import em


@fault("em_fit", "budget")
def fit_of_one_step(V, weights, means, covariances):
    """Stops after one step."""
    return em(V, weights, means, covariances)


@fault("em_fit", "formula")
def unbiased_fit(V, weights, means, covariances):
    """Reports covariances with the divisor n − 1."""
    return unbiased(len(V), *em(V, weights, means, covariances, steps=20))


@fault("em_fit", "regularisation")
def loaded_fit(V, weights, means, covariances):
    """Adds 1e-3 to each covariance's diagonal."""
    weights, means, covariances = em(V, weights, means, covariances, steps=20)
    return weights, means, covariances + 1e-3 * np.eye(V.shape[1])


@fault("em_fit", "formula")
def weights_never_updated(V, weights, means, covariances):
    """Returns the weights that it started with."""
    return weights, *em(V, weights, means, covariances, steps=20)[1:]


@fault("em_fit", "structure")
def heaviest_first(V, weights, means, covariances):
    """Sorts the components by weight."""
    model = em(V, weights, means, covariances, steps=20)
    return tuple(part[np.argsort(-model[0].round(6), kind="stable")] for part in model)


@fault("em_fit", "approximation")
def diagonal_fit(V, weights, means, covariances):
    """Keeps only the variances."""
    weights, means, covariances = em(V, weights, means, covariances, steps=20)
    return weights, means, covariances * np.eye(V.shape[1])


@edge("em_fit", parts=("weights", "means", "covariances"))
def em_fit_edge(times, rng, *data, **precisions):
    return em_step_edge(times, rng, *data, **precisions, steps=20)


witnesses(
    "em_fit",
    [
        (SEPARATED, [0.5, 0.5], NEAR, np.tile(variance * np.eye(2), (2, 1, 1)))
        for variance in (0.1, 4)
    ],
)
