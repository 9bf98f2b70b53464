"""`PhaseEstimation` of qiskit-algorithms, read as its result is: the commonest outcome."""

import numpy as np
from qiskit_algorithms import PhaseEstimation
from scipy.stats import mode

SEALED = True
LIMITS = {"phase": {"epsilon": (1 / 32, 0.5)}}


def phase(U, *, epsilon, failure, machine, rng, size):
    # The nearest grid point has probability 0.405 or more, and all but the two nearest 0.19 or
    # less, so these outvote it with probability under exp(−shots/25).
    shots = size * int(np.ceil(-25 * np.log(failure)))
    algorithm = PhaseEstimation(int(np.ceil(-np.log2(epsilon))), machine.sampler(shots))
    shares = algorithm.estimate(U.qiskit(), U.eigenstate.qiskit()).filter_phases()
    outcomes = np.repeat(list(shares), [round(share * shots) for share in shares.values()])
    return mode(rng.permutation(outcomes).reshape(size, -1), axis=1).mode
