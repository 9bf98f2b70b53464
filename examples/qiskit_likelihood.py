"""`MaximumLikelihoodAmplitudeEstimation` of qiskit-algorithms.

It takes no ε or Δ. The schedule here is the shortest whose Fisher confidence interval, the one
that the library reports, is within ±ε at level 1 − Δ for every amplitude.
"""

import numpy as np
from qiskit_algorithms import EstimationProblem, MaximumLikelihoodAmplitudeEstimation
from scipy.stats import norm

SHOTS = 100
SEALED = True
LIMITS = {"amplitude": {"epsilon": (0.005, 0.5)}}


def amplitude(A, *, epsilon, failure, machine):
    powers = [0]
    while (
        SHOTS * sum((2 * m + 1) ** 2 for m in powers) < (norm.isf(failure / 2) / epsilon) ** 2 / 4
    ):
        powers.append(2 * powers[-1] or 1)
    algorithm = MaximumLikelihoodAmplitudeEstimation(powers, _grid_search, machine.sampler(SHOTS))
    return algorithm.estimate(EstimationProblem(A.qiskit(), A.objective)).estimation


def _grid_search(objective, bounds):
    """A grid as in the default minimiser, which is slow because it calls for each point."""
    grid = np.linspace(*bounds[0], 10_000)
    return grid[np.argmin(objective(grid))]
