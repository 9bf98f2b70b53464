"""PennyLane's `QuantumPhaseEstimation`, read by its commonest outcome."""

import numpy as np
import pennylane as qml
from scipy.stats import mode

SEALED = True
LIMITS = {"phase": {"epsilon": (0.001, 0.5)}}


def phase(U, *, epsilon, failure, machine, size):
    bits = int(np.ceil(-np.log2(epsilon)))
    system, register = range(U.qubits), range(U.qubits, U.qubits + bits)

    # The nearest grid point has probability 0.405 or more, and all but the two nearest 0.19 or
    # less, so these outvote it with probability under exp(−shots/25).
    @qml.set_shots(size * int(np.ceil(-25 * np.log(failure))))
    @qml.qnode(machine.device(U.qubits + bits))
    def circuit():
        U.eigenstate.pennylane(system)
        qml.QuantumPhaseEstimation(U.pennylane(system), estimation_wires=register)
        return qml.sample(wires=register)

    return mode(circuit().reshape(size, -1, bits) @ 0.5 ** np.arange(1, bits + 1), axis=1).mode
