"""`IterativePhaseEstimation` of qiskit-algorithms, which votes on one bit at a time."""

import numpy as np
from qiskit_algorithms import IterativePhaseEstimation

SEALED = True
LIMITS = {"phase": {"epsilon": (1 / 32, 0.5)}}


def phase(U, *, epsilon, failure, machine):
    # A shot votes for a bit that puts the result over 2/3 of a grid step away with probability
    # 1/4 or less, so such a bit wins with probability under exp(−shots/8).
    bits = int(np.ceil(-np.log2(epsilon)))
    sampler = machine.sampler(int(np.ceil(8 * np.log(bits / failure))))
    return IterativePhaseEstimation(bits, sampler).estimate(U.qiskit(), U.eigenstate.qiskit()).phase
