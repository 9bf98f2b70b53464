"""`FasterAmplitudeEstimation` of qiskit-algorithms, which takes Δ and a number of rounds."""

import numpy as np
from qiskit_algorithms import EstimationProblem, FasterAmplitudeEstimation

SEALED = True
LIMITS = {"amplitude": {"epsilon": (0.05, 0.5), "failure": (0.001, 0.3)}}


def amplitude(A, *, epsilon, failure, machine):
    # After r rounds the library has θ to ±π/(6·2ʳ), and a = (4 sin θ)² moves 8 times as far.
    rounds = int(np.ceil(np.log2(4 * np.pi / 3 / epsilon)))
    algorithm = FasterAmplitudeEstimation(failure, rounds, sampler=machine.sampler())
    return min(algorithm.estimate(EstimationProblem(A.qiskit(), A.objective)).estimation, 1)
