"""PennyLane's `quantum_monte_carlo` transform, with the formula of its manual's example."""

import numpy as np
import pennylane as qml
from scipy.stats import mode

SEALED = True
LIMITS = {"amplitude": {"epsilon": (0.025, 0.5)}}


def amplitude(A, *, epsilon, failure, machine, size):
    return _mean(A, 1, epsilon, failure, machine, size)


class Halved:
    """Estimates a/2, which is never above 1/2, and doubles it."""

    SEALED = True
    LIMITS = {"amplitude": {"epsilon": (0.05, 0.5)}}  # noqa: RUF012

    @staticmethod
    def amplitude(A, *, epsilon, failure, machine, size):
        return 2 * _mean(A, 0.5, epsilon / 2, failure, machine, size)


def _mean(A, payoff, epsilon, failure, machine, size):
    """The mean of a function that is `payoff` on the good states, and 0 on the others."""
    bits = int(np.ceil(np.log2(np.pi / 2 / epsilon)))  # a grid step moves it by at most π/2N
    target, register = A.qubits, range(A.qubits + 1, A.qubits + 1 + bits)

    def prepare():
        A.pennylane(range(A.qubits))
        qml.ctrl(qml.RY(2 * np.arcsin(np.sqrt(payoff)), target), A.objective)

    # The commonest outcome, as in pennylane_phase.py, with θ and 1 − θ counted together.
    @qml.set_shots(size * int(np.ceil(-25 * np.log(failure))))
    @qml.qnode(machine.device(register.stop))
    def circuit():
        qml.quantum_monte_carlo(prepare, range(target + 1), target, register)()
        return qml.sample(wires=register)

    theta = circuit().reshape(size, -1, bits) @ 0.5 ** np.arange(1, bits + 1)
    return (1 - np.cos(np.pi * mode(np.minimum(theta, 1 - theta), axis=1).mode)) / 2
