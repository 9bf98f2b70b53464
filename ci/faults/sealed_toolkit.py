"""Correct circuits, from which the sealed implementations are put together.

Qiskit is imported where it is used, so that the corpus can be imported without it.
"""

import math

import numpy as np
from toolkit import circular_median, grid_for, median_runs, power_of_two, readout_law

WIDE = (0.005, 0.5)
"""Two decades of precision, so that the claim on its cost applies."""
NARROW = (0.03, 0.5)
"""Fewer, where plain sampling keeps every claim."""


def blank(*registers):
    from qiskit import QuantumCircuit

    return QuantumCircuit(*registers)


def controlled(circuit, power=1, state=1):
    """A power of the circuit, applied where one more qubit, the first, reads `state`."""
    from qiskit.circuit import AnnotatedOperation, ControlModifier, PowerModifier

    powers = [PowerModifier(power)] if power != 1 else []
    return AnnotatedOperation(circuit.to_gate(), [*powers, ControlModifier(1, state)])


def measured(circuit, qubits):
    """A copy that measures these qubits, the first into the lowest bit."""
    whole = blank(circuit.num_qubits, len(qubits)).compose(circuit)
    whole.measure(qubits, range(len(qubits)))
    return whole


def hoeffding(epsilon, failure):
    """The shots that give a probability to within `epsilon`."""
    return math.ceil(math.log(2 / failure) / (2 * epsilon**2))


def frequency(machine, circuit, qubits, shots):
    """The share of the shots in which the qubits all read 1."""
    return machine.run(measured(circuit, qubits), shots).get("1" * len(qubits), 0) / shots


def shared_out(hits, shots, size, rng):
    """From the hits in `size` × `shots` shots, the frequencies in `size` independent runs."""
    return rng.multivariate_hypergeometric([shots] * size, int(hits)) / shots


def frequencies(machine, circuit, qubits, shots, size, rng):
    """`size` independent results of `frequency`, from one job."""
    hits = machine.run(measured(circuit, qubits), size * shots).get("1" * len(qubits), 0)
    return shared_out(hits, shots, size, rng)


def flip(circuit, qubits):
    """Change the sign where the qubits all read 1."""
    *controls, target = qubits
    if controls:
        circuit.mcp(math.pi, controls, target)
    else:
        circuit.z(target)


def grover(prepare, objective, undo=None, zero=None):
    """−A·S₀·A†·S, whose eigenphases are ±2θ. `undo` stands for A†, and S₀ tests `zero`."""
    step = blank(prepare.num_qubits)
    flip(step, objective)
    step.compose(prepare.inverse() if undo is None else undo, inplace=True)
    step.x(step.qubits)
    flip(step, step.qubits if zero is None else zero)
    step.x(step.qubits)
    step.compose(prepare, inplace=True)
    step.global_phase += math.pi
    return step


def estimation(prepare, step, points, power=lambda bit: 2**bit, turn=lambda gap: -math.pi / 2**gap):
    """Textbook phase estimation. `turn` is the inverse Fourier transform's angle between bits."""
    bits = points.bit_length() - 1
    circuit = blank(bits + prepare.num_qubits, bits)
    work = range(bits, circuit.num_qubits)
    circuit.compose(prepare, work, inplace=True)
    circuit.h(range(bits))
    for qubit in range(bits):
        circuit.append(controlled(step, power(bits - 1 - qubit)), [qubit, *work])
    for qubit in range(bits):
        for lower in range(qubit):
            circuit.cp(turn(qubit - lower), lower, qubit)
        circuit.h(qubit)
    circuit.measure(range(bits), range(bits))
    return circuit


def turns(counts, shape, rng):
    """The outcomes of phase estimation as fractions of a turn, in a random order."""
    values = [int(bits, 2) / 2 ** len(bits) for bits in counts]
    return rng.permutation(np.repeat(values, list(counts.values()))).reshape(shape)


def readouts(machine, circuit, shape, rng):
    return turns(machine.run(circuit, int(np.prod(shape))), shape, rng)


def probabilities(phases):
    return np.sin(np.pi * phases) ** 2


def median_amplitudes(machine, prepare, step, epsilon, runs, size, rng):
    """Medians of canonical amplitude estimations."""
    circuit = estimation(prepare, step, grid_for(epsilon))
    return np.median(probabilities(readouts(machine, circuit, (size, runs), rng)), axis=1)


def phase_points(epsilon):
    return max(power_of_two(1 / epsilon), 8)


def median_phases(rows):
    """Each row's median, with the circle cut opposite its densest part."""
    centres = np.array([circular_median(row) for row in rows])
    return (centres + np.median((rows - centres[:, None] + 0.5) % 1 - 0.5, axis=1)) % 1


def estimate_phases(machine, circuit, failure, size, rng):
    return median_phases(readouts(machine, circuit, (size, median_runs(failure)), rng))


def hadamard_tests(U):
    """Two circuits, whose qubit 0 reads 1 with probability (1 − cos)/2 and (1 − sin)/2."""
    for shift in (0, -math.pi / 2):
        circuit = blank(1 + U.qubits)
        circuit.compose(U.eigenstate.qiskit(), range(1, 1 + U.qubits), inplace=True)
        circuit.h(0)
        circuit.append(controlled(U.qiskit()), circuit.qubits)
        circuit.p(shift, 0)
        circuit.h(0)
        yield circuit


def hadamard_shots(epsilon, failure):
    """Enough for each test to put the point (cos, sin) within sin 2πε of its place."""
    return hoeffding(math.sin(math.tau * min(epsilon, 0.25)) / math.sqrt(8), failure / 2)


def phase_from(cosine_hits, sine_hits):
    """The phase, from the frequencies of 1 in the two Hadamard tests."""
    return np.arctan2(1 - 2 * sine_hits, 1 - 2 * cosine_hits) / math.tau % 1


def interference(first, second, weights=(1, 1)):
    """Qubit 0 reads 0 beside the weighted sum of two states, and 1 beside their difference."""
    circuit = blank(1 + first.num_qubits)
    circuit.ry(2 * math.atan2(weights[1], weights[0]), 0)
    circuit.append(controlled(first, state=0), circuit.qubits)
    circuit.append(controlled(second), circuit.qubits)
    circuit.h(0)
    return circuit


def difference(v, c):
    """Qubit 0 reads 1 with probability ‖v − c‖²/2Z."""
    return interference(v.qiskit(), c.qiskit(), (v.norm, c.norm))


def total(v, c):
    """Z = ‖v‖² + ‖c‖²."""
    return v.norm**2 + c.norm**2


def scaled(machine, circuit, scale, epsilon, runs, size, rng):
    """`scale` times the probability that qubit 0 reads 1, to within `epsilon`."""
    if not scale:
        return np.zeros(size)
    step = grover(circuit, [0])
    return scale * median_amplitudes(machine, circuit, step, epsilon / scale, runs, size, rng)


def relative_frequency(machine, circuit, epsilon, failure, most=10**13):
    """The probability that qubit 0 reads 1, from ever more shots until one run has enough hits.

    The shots at least double, so Chernoff's bound is shared among at most 45 runs.
    """
    enough = 3 * (1 + epsilon) * math.log(2 * 45 / failure) / epsilon**2
    circuit, shots = measured(circuit, [0]), math.ceil(4 * enough)
    while (hits := machine.run(circuit, shots).get("1", 0)) < enough and shots < most:
        shots = min(math.ceil(shots * 2 * enough / max(hits, 1)), most)
    return hits / shots


def against_uniform(x):
    """Entry i reads with a 0 on qubit 0 more often than with a 1, by xᵢ/√D for D = 2^qubits."""
    uniform = blank(x.qubits)
    uniform.h(range(x.qubits))
    return measured(interference(x.qiskit(), uniform), range(1 + x.qubits))


def entries_from(counts):
    """The padded state, without bias, from the counts of `against_uniform`."""
    table = np.zeros(2 ** len(next(iter(counts))))
    table[[int(bits, 2) for bits in counts]] = list(counts.values())
    return (table[::2] - table[1::2]) * math.sqrt(len(table) / 2) / table.sum()


def read_state(machine, x, shots):
    return entries_from(machine.run(against_uniform(x), math.ceil(shots)))


def state_shots(entries, delta, failure):
    """By McDiarmid's inequality, enough for an error of 0.95δ, which normalising keeps under δ."""
    return math.ceil(entries * (1 + math.sqrt(-2 * math.log(failure))) ** 2 / (0.95 * delta) ** 2)


def normalised(x):
    length = np.linalg.norm(x)
    return x / length if length else np.eye(len(x))[0]


def sampling_rate(a, epsilon, shots):
    """Exactly how often a frequency is further than `epsilon` from `a`."""
    from scipy.stats import binom

    hits = np.arange(shots + 1)
    return binom.pmf(hits, shots, a)[abs(hits / shots - a) > epsilon + 1e-12].sum()


def median_rate(a, epsilon, runs):
    """Exactly how often `median_amplitudes` misses: most of its runs must, on one side."""
    from scipy.stats import binom

    points = grid_for(epsilon)
    outcomes, law = readout_law(math.asin(math.sqrt(a)) / math.pi, points, points)
    errors = probabilities(outcomes / points) - a
    sides = [law[side * errors > epsilon + 1e-12].sum() for side in (1, -1)]
    return binom.sf(runs // 2, runs, sides).sum()


def hadamard_rate(phi, epsilon, shots):
    """Exactly how often `phase_from` misses, over the two tests' binomial laws."""
    from scipy.stats import binom

    hits = np.arange(shots + 1)
    laws = [binom.pmf(hits, shots, (1 - f(math.tau * phi)) / 2) for f in (math.cos, math.sin)]
    errors = (phase_from(hits[:, None] / shots, hits / shots) - phi + 0.5) % 1 - 0.5
    return np.outer(*laws)[abs(errors) > epsilon + 1e-12].sum()
