"""Brassard's circuit, as qiskit-algorithms builds it: `AmplitudeEstimation`."""

import numpy as np
from qiskit_algorithms import AmplitudeEstimation, EstimationProblem

SEALED = True
LIMITS = {"canonical_amplitude": {"evaluations": {2, 4, 8, 16, 32}}}


def canonical_amplitude(A, *, evaluations, machine, rng, size):
    algorithm = AmplitudeEstimation(int(np.log2(evaluations)), sampler=machine.sampler(size))
    shares = algorithm.estimate(EstimationProblem(A.qiskit(), A.objective)).samples
    # Each shot is one run. The library tallies them, so shuffling makes them independent again.
    return rng.permutation([y for y, share in shares.items() for _ in range(round(share * size))])
