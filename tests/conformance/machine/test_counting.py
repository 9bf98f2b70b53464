"""Queries and gates are counted from the circuit, whatever has been done to it."""

import math

import numpy as np
import pytest

pytest.importorskip("qiskit")

from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import Operator, Statevector

from qmlspec.conformance.machine.errors import CircuitError
from qmlspec.conformance.machine.oracles import (
    Wiring,
    amplitude_oracle,
    phase_oracle,
    state_oracle,
)
from qmlspec.conformance.machine.usage import Usage

ORACLES = {
    "amplitude": amplitude_oracle(0.3, Wiring(3, 1)),
    "phase": phase_oracle(0.3, Wiring(2, 1)),
    "state": state_oracle([1, -2, 3, 4, 5], Wiring(1, 1)),
}
USES = {
    "plain": (lambda c: c, 1),
    "inverse": (lambda c: c.inverse(), 1),
    "power": (lambda c: c.power(7), 7),
    "controlled": (lambda c: c.power(3).control(annotated=False), 3),
    "controlled inverse": (lambda c: c.power(3).control(annotated=False).inverse(), 3),
    "controlled twice": (lambda c: c.control(annotated=False).control(annotated=False), 1),
    "annotated": (lambda c: c.power(5).control(annotated=True), 5),
}
BASES = [None, ["u", "cx"], ["rz", "sx", "x", "cz"]]


def queries(wire, circuit):
    wire.machine.run(circuit.measure_all(inplace=False), 10)
    return wire.computer.usage.queries / 10


@pytest.mark.parametrize("oracle", ORACLES)
@pytest.mark.parametrize("use", USES)
def test_each_use_is_one_query(connect, oracle, use):
    change, expected = USES[use]
    for basis in BASES[:1] if use == "controlled twice" else BASES:
        wire = connect(x=ORACLES[oracle])
        circuit = change(wire.x.qiskit())
        if basis:
            circuit = transpile(circuit, basis_gates=basis, optimization_level=0)
        assert queries(wire, circuit) == expected, basis


@pytest.mark.parametrize("oracle", ORACLES)
@pytest.mark.parametrize("annotated", [False, True])
def test_two_controls_add_no_query(connect, oracle, annotated):
    wire = connect(x=ORACLES[oracle])
    assert queries(wire, wire.x.qiskit().control(2, annotated=annotated)) == 1


def test_the_most_used_oracle_counts_and_the_eigenstate_does_not(connect):
    wire = connect(v=ORACLES["state"], c=ORACLES["state"], phi=ORACLES["phase"])
    circuit = wire.v.qiskit().power(2).compose(wire.c.qiskit().power(3))
    assert queries(wire, circuit.compose(wire.phi.eigenstate.qiskit().power(9))) == 3


@pytest.fixture
def coin(connect):
    wire = connect(a=amplitude_oracle(0.5, Wiring(1, 0)))
    [wire.secret] = wire.a.qiskit().parameters
    return wire


def test_a_scaled_secret_costs_its_scale(coin):
    circuit = QuantumCircuit(1)
    circuit.ry(1000 * coin.secret, 0)
    circuit.u(-0.25 * coin.secret + 1, 2 * coin.secret, 0, 0)
    assert queries(coin, circuit) == 1002.25


def test_no_gate_turns_a_secret_further_than_it_is_charged(connect):
    """The spread of the eigenvalues of i·U†·∂U/∂θ bounds what one gate can tell of θ."""
    for gate in get_standard_gate_name_mapping().values():
        for place in range(len(gate.params) if gate.name != "delay" and gate.num_qubits else 0):
            wire = connect(a=amplitude_oracle(0.5, Wiring(1, 0)))
            angles = [np.pi] * len(gate.params)
            [angles[place]] = wire.a.qiskit().parameters
            circuit = QuantumCircuit(gate.num_qubits)
            circuit.append(gate.base_class(*angles), circuit.qubits)
            U, V = (Operator(circuit.assign_parameters([t])).data for t in (1, 1 + 1e-3))
            spread = np.ptp(np.angle(np.linalg.eigvals(U.conj().T @ V))) / 1e-3
            assert queries(wire, circuit) == pytest.approx(spread), gate.name


def test_rounding_beside_a_huge_constant_does_not_sharpen_a_secret(coin, assert_law):
    constant, circuit = 2.0**49, QuantumCircuit(1)
    text = f"input float {coin.secret}; qubit q; ry({constant} + 0.05 * {coin.secret}) q;"
    circuit.ry(math.remainder(constant, 4 * np.pi) + 0.05 * np.pi / 2, 0)
    assert_law(coin.machine, text + "bit c = measure q;", Statevector(circuit).probabilities_dict())


def test_a_secret_global_phase_costs_only_under_control(coin):
    phase = QuantumCircuit(1, global_phase=50 * coin.secret)
    assert queries(coin, phase) == 0
    assert queries(coin, phase.control(annotated=True)) == 50


@pytest.mark.parametrize(
    "bend", [lambda t: t * t, lambda t: t.sin(), lambda t: 1 / t, abs, lambda t: t.sign()]
)
def test_an_angle_that_is_not_linear_is_refused(coin, bend):
    circuit = QuantumCircuit(1)
    circuit.ry(bend(coin.secret), 0)
    with pytest.raises(CircuitError, match="not linear"):
        queries(coin, circuit)
    assert coin.computer.usage == Usage()


def test_each_shot_pays_for_the_branch_that_it_took(coin):
    circuit = QuantumCircuit(2, 1)
    circuit.h(1)
    circuit.measure(1, 0)
    with circuit.if_test((0, 1)), circuit.for_loop(range(5)):
        circuit.ry(coin.secret, 0)
        circuit.cx(0, 1)
    taken = coin.machine.run(circuit, 1000)["1"]
    assert coin.computer.usage == Usage(1, 1000, 2, 5 * taken, 5 * taken)


def test_a_while_loop_pays_for_every_turn(coin):
    """The turns are geometric, so their mean in 1e12 shots has a deviation of 1.4e-6."""
    circuit = QuantumCircuit(1, 1)
    with circuit.while_loop((0, 0)):
        circuit.ry(coin.secret, 0)
        circuit.measure(0, 0)
    coin.machine.run(circuit, 10**12)
    assert coin.computer.usage.queries / 1e12 == pytest.approx(2, abs=1e-4)


def test_two_qubit_gates_are_those_of_the_stated_basis(connect):
    wire, circuit = connect(), random_circuit(5, 12, max_operands=4, seed=0, measure=True)
    wire.machine.run(circuit, np.int64(7))
    compiled = transpile(circuit, basis_gates=["u", "cx"], optimization_level=0)
    assert wire.computer.usage == Usage(1, 7, 5, 7 * compiled.count_ops()["cx"], 0)


def test_usage_adds_up():
    assert Usage(1, 2, 3, 4, 5) + Usage(1, 1, 2, 1, 1) == Usage(2, 3, 3, 5, 6)
