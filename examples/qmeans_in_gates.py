"""q-means in gates, from the textbook's parts, with nothing of qmlspec's but its machine.

Distances come from amplitude estimation, and centroids from tomography. Those two are sealed. A
step and a fit have no oracles, so they load their rows into circuits and call the same code.
"""

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit
from qiskit.circuit import AnnotatedOperation, ControlModifier, Gate, InverseModifier, PowerModifier
from qiskit.circuit.library import UCRYGate
from qiskit.synthesis import synth_qft_full

SEALED = {"squared_distance", "tomography"}
SMALL = {"rows": (1, 3), "dimension": (1, 2), "components": (1, 2), "norm": (0, 2)}
COARSE = {"precision": (0.1, 0.5), "failure": (0.05, 0.3)}
LIMITS = {
    "squared_distance": {"dimension": (1, 4), "precision": (0.005, 0.5)},
    "tomography": {"dimension": (1, 4)},
    "kmeans_step": SMALL | COARSE,
    "kmeans_fit": SMALL | COARSE,
}
MOST_STEPS = 10


def accepts(operation, *data, **settings):
    """A far centroid takes many qubits."""
    return operation in SEALED or np.linalg.norm(data[1], axis=1).max() <= 4


def squared_distance(v, c, *, epsilon, failure, machine):
    """The top qubit of the interference circuit reads 1 with probability ‖v − c‖²/2Z."""
    scale = 2 * (v.norm**2 + c.norm**2)
    if scale <= epsilon:
        return 0.0
    circuit = _interfere(v.qiskit(), c.qiskit(), np.arctan2(c.norm, v.norm))
    return scale * _probability(circuit, epsilon / scale, failure, machine)


def tomography(x, *, delta, failure, machine):
    """Magnitudes by measuring, and then signs by interference with those magnitudes."""
    d = x.dimension
    shots = int(np.ceil(52 * d * np.log(3 * d / failure) / delta**2))
    seen = _counts(x.qiskit(), range(x.qubits), shots, machine)[:d]
    second = _interfere(x.qiskit(), _Loaded(np.sqrt(seen)).qiskit(), np.pi / 4)
    agree = _counts(second, range(x.qubits + 1), shots, machine)[:d]
    return np.where(agree > 0.4 * seen, 1, -1) * np.sqrt(seen / shots)


def kmeans_step(V, centroids, *, delta, failure, machine):
    each = {"failure": failure / (len(centroids) * (len(V) + 1)), "machine": machine}
    rows, centres = map(_Loaded, V), [_Loaded(c) for c in centroids]
    distances = [[squared_distance(v, c, epsilon=delta / 2, **each) for c in centres] for v in rows]
    labels = np.argmin(distances, axis=1)
    for j in set(labels):
        centroids[j] = _mean(V[labels == j], delta / 2, **each)
    return labels, centroids


class Fit:
    """Steps until the labels repeat. It is checked apart, since each call takes several steps."""

    LIMITS = LIMITS
    accepts = staticmethod(accepts)

    @staticmethod
    def kmeans_fit(V, centroids, *, delta, failure, machine):
        labels, each = None, {"delta": delta, "failure": failure / MOST_STEPS, "machine": machine}
        for _ in range(MOST_STEPS):
            before, (labels, centroids) = labels, kmeans_step(V, centroids, **each)
            if np.array_equal(labels, before):
                break
        return labels, centroids


class _Loaded:
    """A vector in a QRAM: a tree of rotations, with the fields of an oracle."""

    def __init__(self, x):
        self.norm, self.dimension, self.qubits = np.linalg.norm(x), len(x), _qubits(len(x))
        self.circuit, padded = QuantumCircuit(self.qubits), np.pad(x, (0, 2**self.qubits - len(x)))
        for qubit in reversed(range(self.qubits)):
            halves = padded.reshape(-1, 2, 2**qubit)
            # A node shares its weight between its halves. The leaves carry the signs.
            zero, one = (np.linalg.norm(halves, axis=2) if qubit else halves[:, :, 0]).T
            self.circuit.append(
                UCRYGate(list(2 * np.arctan2(one, zero))), range(qubit, self.qubits)
            )

    def qiskit(self):
        return self.circuit.copy()


def _mean(rows, error, failure, machine):
    """Hadamard gates on the index of Σ‖vᵢ‖|i⟩|vᵢ⟩ put the sum of the rows at index 0."""
    (n, d), (index, low) = rows.shape, map(_qubits, rows.shape)
    state = _Loaded(np.pad(rows, [(0, 2**index - n), (0, 2**low - d)]).ravel())
    state.circuit.h(range(low, low + index))
    scale = state.norm * np.sqrt(2**index) / n
    if scale <= error:
        return np.zeros(d)
    return scale * tomography(state, delta=error / scale, failure=failure, machine=machine)[:d]


def _interfere(first, second, angle):
    """cos(angle)|0⟩|first⟩ + sin(angle)|1⟩|second⟩, then a Hadamard gate on the top qubit."""
    top = first.num_qubits
    circuit = QuantumCircuit(top + 1)
    circuit.ry(2 * angle, top)
    for reading, state in enumerate((first, second)):
        circuit.append(_gate(state, ControlModifier(1, reading)), [top, *range(top)])
    circuit.h(top)
    return circuit


def _probability(A, epsilon, failure, machine):
    """That the top qubit of A reads 1: the median of runs of amplitude estimation."""
    n, bits = A.num_qubits, int(np.ceil(np.log2(np.pi / epsilon)))
    grover = QuantumCircuit(n, global_phase=np.pi)
    grover.z(n - 1)
    grover.append(_gate(A, InverseModifier()), range(n))
    grover.x(range(n))
    grover.mcp(np.pi, list(range(1, n)), 0)
    grover.x(range(n))
    grover.append(_gate(A), range(n))

    circuit, register = QuantumCircuit(n + bits), range(n, n + bits)
    circuit.append(_gate(A), range(n))
    circuit.h(register)
    for bit in range(bits):
        power = _gate(grover, PowerModifier(2**bit), ControlModifier(1))
        circuit.append(power, [n + bit, *range(n)])
    circuit.compose(synth_qft_full(bits, inverse=True), register, inplace=True)

    # A run is good with probability 8/π², so half of them are bad with under exp(−runs/5.2).
    counts = _counts(circuit, register, int(np.ceil(-5.2 * np.log(failure))), machine)
    return np.median(np.repeat(np.sin(np.pi * np.arange(2**bits) / 2**bits) ** 2, counts))


def _gate(circuit, *modifiers):
    """Much quicker than `to_gate`, `power` and `control`, which write every gate out."""
    gate = Gate("block", circuit.num_qubits, [])
    gate.definition = circuit
    return AnnotatedOperation(gate, list(modifiers))


def _counts(circuit, qubits, shots, machine):
    """How often these qubits read each number."""
    circuit.add_register(ClassicalRegister(len(qubits)))
    circuit.measure(qubits, circuit.clbits)
    counts = np.zeros(2 ** len(qubits), int)
    for outcome, count in machine.run(circuit, shots).items():
        counts[int(outcome, 2)] = count
    return counts


def _qubits(entries):
    return max(1, (entries - 1).bit_length())
