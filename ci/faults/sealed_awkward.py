"""Sealed implementations that keep every claim, in ways that a harness might mishandle."""

import functools
import itertools
import math
from statistics import NormalDist

import numpy as np
from entries import sealed_correct
from sealed_toolkit import (
    NARROW,
    blank,
    controlled,
    entries_from,
    estimate_phases,
    estimation,
    frequencies,
    hadamard_shots,
    hoeffding,
    interference,
    measured,
    median_phases,
    normalised,
    phase_from,
    phase_points,
    readouts,
    shared_out,
    state_shots,
    total,
)
from toolkit import median_runs


@sealed_correct("inner_product", "transpiled", precision=NARROW, dimension=(1, 4))
def transpiled_for_the_backend(v, c, *, epsilon, failure, machine, size, rng):
    """Has Qiskit control the oracles and transpile them, so that they arrive in pieces."""
    from qiskit import transpile

    circuit = blank(1 + v.qubits, 1)
    circuit.h(0)
    for state, oracle in enumerate((v, c)):
        gate = oracle.qiskit().to_gate().control(1, ctrl_state=state, annotated=False)
        circuit.append(gate, circuit.qubits)
    circuit.h(0)
    circuit.measure(0, 0)
    circuit = transpile(circuit, machine.backend, optimization_level=1, seed_transpiler=0)
    shots = hoeffding(epsilon / (total(v, c) or epsilon), failure)
    hits = machine.backend.run(circuit, shots=size * shots).result().get_counts().get("1", 0)
    return v.norm * c.norm * (1 - 2 * shared_out(hits, shots, size, rng))


@sealed_correct("phase", "PennyLane", epsilon=NARROW)
def on_a_pennylane_device(U, *, epsilon, failure, machine, size, rng):
    """Two Hadamard tests in PennyLane, on wires with names."""
    import pennylane as qml

    wires, shots = list("abc")[: U.qubits], hadamard_shots(epsilon, failure)

    @qml.set_shots(size * shots)
    @qml.qnode(machine.device([*wires, "control"]))
    def test(shift):
        U.eigenstate.pennylane(wires)
        qml.Hadamard("control")
        qml.ctrl(U.pennylane(wires), control="control")
        qml.PhaseShift(shift, "control")
        qml.Hadamard("control")
        return qml.counts(wires="control")

    hits = [test(shift).get("1", 0) for shift in (0.0, -math.pi / 2)]
    return phase_from(*(shared_out(count, shots, size, rng) for count in hits))


@sealed_correct("tomography", "OpenQASM", dimension=(1, 8))
def as_openqasm_text(x, *, delta, failure, machine):
    """Sends OpenQASM 3, with the oracle under a negative control."""
    work = [f"q[{qubit + 1}]" for qubit in range(x.qubits)]
    text = f"""
        OPENQASM 3.0;
        include "stdgates.inc";
        qubit[{x.qubits + 1}] q;
        bit[{x.qubits + 1}] c;
        h q[0];
        negctrl @ {x.gate} q[0], {", ".join(work)};
        for int i in [1:{x.qubits}] {{ ch q[0], q[i]; }}
        h q[0];
        c = measure q;
    """
    counts = machine.run(text, state_shots(2**x.qubits, delta, failure))
    return normalised(entries_from(counts)[: x.dimension])


@sealed_correct("phase", "mid-circuit", epsilon=(0.04, 0.5))
def iterative(U, *, epsilon, failure, machine, size, rng):
    """Reads every bit on one qubit, with a reset and with turns that depend on the bits before."""
    bits = phase_points(epsilon).bit_length() - 1
    circuit = blank(1 + U.qubits, bits)
    circuit.compose(U.eigenstate.qiskit(), range(1, 1 + U.qubits), inplace=True)
    for bit in range(bits):
        circuit.reset(0)
        circuit.h(0)
        circuit.append(controlled(U.qiskit(), 2 ** (bits - 1 - bit)), circuit.qubits)
        for lower in range(bit):
            with circuit.if_test((circuit.clbits[lower], 1)):
                circuit.p(-math.pi / 2 ** (bit - lower), 0)
        circuit.h(0)
        circuit.measure(0, bit)
    return estimate_phases(machine, circuit, failure, size, rng)


_KEPT = {}


@sealed_correct("amplitude", "state", epsilon=(0.05, 0.5))
def one_sampler_for_all_calls(A, *, epsilon, failure, machine, size):
    """Keeps the sampler of its first call, and cuts a batch from its list of shots."""
    if not _KEPT:
        _KEPT["sampler"] = machine.sampler()
    shots = size * hoeffding(epsilon, failure)
    job = _KEPT["sampler"].run([measured(A.qiskit(), A.objective)], shots=shots)
    good = job.result()[0].data.c.array[:, 0] == 2 ** len(A.objective) - 1
    return good.reshape(size, -1).mean(axis=1)


@sealed_correct("amplitude", "layout", epsilon=NARROW)
def idle_qubits_and_registers(A, *, epsilon, failure, machine, size, rng):
    """Lays the oracle out backwards among idle qubits, and has registers that it does not need."""
    from qiskit import ClassicalRegister, QuantumRegister

    spare, work, coin = QuantumRegister(2), QuantumRegister(A.qubits), QuantumRegister(1)
    unused, good, tossed = (ClassicalRegister(n) for n in (3, len(A.objective), 1))
    circuit, places = blank(spare, work, coin, unused, good, tossed), work[::-1]
    circuit.compose(A.qiskit(), places, inplace=True)
    circuit.h(coin)
    circuit.barrier()
    circuit.measure([places[qubit] for qubit in A.objective], good)
    circuit.measure(coin, tossed)
    shots = hoeffding(epsilon, failure)
    counts = machine.run(circuit, size * shots)
    hits = sum(n for bits, n in counts.items() if "0" not in bits.split()[1])
    return shared_out(hits, shots, size, rng)


@sealed_correct("phase", "asserts", epsilon=NARROW)
def checks_its_outcomes(U, *, epsilon, machine, size, rng):
    """Raises unless most outcomes are on two neighbouring points, as all but 1e-18 of runs are."""
    points = phase_points(epsilon)
    circuit = estimation(U.eigenstate.qiskit(), U.qiskit(), points)
    rows = readouts(machine, circuit, (size, median_runs(1e-18)), rng)
    for row in rows:
        counts = np.bincount((row * points).astype(int), minlength=points)
        if 2 * (counts + np.roll(counts, 1)).max() < len(row):
            raise RuntimeError("these are not the outcomes of an eigenvector")
    return median_phases(rows)


def _nearly_sure(A, epsilon, failure, machine, size, rng):
    """Estimates that use a millionth of `failure`."""
    shots = hoeffding(epsilon, 1e-6 * failure)
    return frequencies(machine, A.qiskit(), A.objective, shots, size, rng)


@sealed_correct("amplitude", "allowed misses", epsilon=NARROW)
def misses_by_its_own_rng(A, *, epsilon, failure, machine, size, rng):
    """Misses on purpose, as often as it may to one part in a million."""
    wrong = rng.random(size) < (1 - 1e-6) * failure
    return _nearly_sure(A, epsilon, failure, machine, size, rng) + 3 * epsilon * wrong


@sealed_correct("amplitude", "allowed misses", epsilon=NARROW)
def misses_by_the_machines_coin(A, *, epsilon, failure, machine, size, rng):
    """Misses as often as it may, when a qubit that is measured beside the oracle's reads 1."""
    coin = blank(A.qubits + 1).compose(A.qiskit(), range(A.qubits))
    coin.ry(2 * math.asin(math.sqrt((1 - 1e-6) * failure)), A.qubits)
    counts = machine.run(measured(coin, range(A.qubits + 1)), size)
    wrong = shared_out(sum(n for bits, n in counts.items() if bits[0] == "1"), 1, size, rng)
    return _nearly_sure(A, epsilon, failure, machine, size, rng) + 3 * epsilon * wrong


@functools.cache
def _barely_enough(epsilon, failure):
    """Shots whose binomial tails stay just under `failure` at the worst a, some k/shots + ε."""
    from scipy.special import bdtr, bdtrc

    normal = (NormalDist().inv_cdf(failure / 2) / (2 * epsilon)) ** 2
    for shots in itertools.count(max(int(0.95 * normal), 1)):
        low = np.arange(math.floor(shots * (1 - epsilon)) + 1)
        a = np.minimum(low / shots + epsilon, 1)
        high = np.minimum(low + math.ceil(2 * epsilon * shots - 1e-9) - 1, shots)
        if (bdtr(low, shots, a) + bdtrc(high, shots, a)).max() <= failure:
            return shots
    raise AssertionError


@sealed_correct("amplitude", "allowed misses", epsilon=(0.1, 0.5))
def no_shot_to_spare(A, *, epsilon, failure, machine, size, rng):
    """Takes its shots from the binomial law, so near a = ½ it misses nearly as often as it may."""
    shots = _barely_enough(epsilon, failure)
    return frequencies(machine, A.qiskit(), A.objective, shots, size, rng)


def _equal_norms(operation, v, c, **settings):
    return v.dimension > 1 and v.norm > 0 and math.isclose(v.norm, c.norm, rel_tol=1e-3)


@sealed_correct("squared_distance", "accepts", _equal_norms, precision=NARROW, dimension=(1, 4))
def equal_norms_only(v, c, *, epsilon, failure, machine, size, rng):
    """Is right only for norms that nearly agree, and declines others by their public fields."""
    circuit, scale = interference(v.qiskit(), c.qiskit()), 2 * total(v, c)
    shots = hoeffding(0.99 * epsilon / scale, failure)
    return scale * frequencies(machine, circuit, [0], shots, size, rng)


@sealed_correct("amplitude", "limits", epsilon=NARROW, qubits={3})
def three_qubits_only(A, *, epsilon, failure, machine, size, rng):
    """Has a register of exactly three qubits, and raises for any other width."""
    circuit = blank(3)
    circuit.append(A.qiskit().to_gate(), range(3))
    return frequencies(machine, circuit, A.objective, hoeffding(epsilon, failure), size, rng)
