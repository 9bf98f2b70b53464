"""Implementations of the two claims in spec.py."""

import numpy as np


def mean_kernel(P, Q, *, epsilon, failure, rng):
    # A swap test on the feature states of a random pair of rows reads 0 with (1 + kernel)/2.
    kernel = np.exp(-((P[:, None] - Q) ** 2).sum(axis=2)).mean()
    shots = int(np.ceil(2 * np.log(2 / failure) / epsilon**2))
    return 2 * rng.binomial(shots, (1 + kernel) / 2) / shots - 1


def inner_product(v, c, *, epsilon, rng):
    return v @ c + epsilon * max(1, abs(v @ c)) * rng.uniform(-1, 1)
