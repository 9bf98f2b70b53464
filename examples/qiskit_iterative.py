"""`IterativeAmplitudeEstimation` of qiskit-algorithms, which takes ε and Δ itself."""

from qiskit_algorithms import EstimationProblem, IterativeAmplitudeEstimation

SEALED = True
LIMITS = {"amplitude": {"epsilon": (0.005, 0.5)}}


def amplitude(A, *, epsilon, failure, machine):
    algorithm = IterativeAmplitudeEstimation(epsilon, failure, sampler=machine.sampler(shots=100))
    return algorithm.estimate(EstimationProblem(A.qiskit(), A.objective)).estimation
