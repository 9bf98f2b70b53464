"""The machine's laws are Qiskit's own, and classical control works."""

import numpy as np
import pytest

pytest.importorskip("qiskit")

from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import Parameter
from qiskit.circuit import library as gates
from qiskit.circuit.classical import expr, types
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import Statevector, random_clifford, random_unitary

from qmlspec.conformance.machine import cache
from qmlspec.conformance.machine.noise import read_noise


@pytest.fixture(params=["ideal", "noise of 0"])
def machine(request, connect):
    """Each simulator in turn. With no noise to add, the noisy one tests the compiling."""
    connect()
    return connect(noise=None if request.param == "ideal" else read_noise("0")).machine


def measured(circuit):
    return circuit.measure_all(inplace=False), Statevector(circuit).probabilities_dict()


def scrambled(qubits):
    circuit = QuantumCircuit(qubits)
    for qubit in range(qubits):
        circuit.u(1 + qubit / 3, qubit, 0.4, qubit)
    return circuit


@pytest.mark.parametrize("seed", range(4))
def test_random_circuits(machine, assert_law, seed):
    assert_law(machine, *measured(random_circuit(5, 10, max_operands=4, seed=seed)))


def block():
    circuit = random_circuit(2, 4, seed=7)
    circuit.global_phase = 0.7
    return circuit.to_gate()


OPERATIONS = {
    "open controls": lambda: block().control(2, ctrl_state=1, annotated=False),
    "annotated": lambda: (
        block().power(-37, annotated=True).control(3, ctrl_state=5, annotated=True)
    ),
    "root": lambda: block().power(0.3, annotated=True).control(1, annotated=True),
    "inverse": lambda: block().inverse(annotated=True),
    "repeat": lambda: block().repeat(9).control(1, annotated=False),
    "open cx": lambda: gates.CXGate(ctrl_state=0),
    "mcx": lambda: gates.MCXGate(4, ctrl_state=6),
    "mcp": lambda: gates.MCPhaseGate(0.8, 3, ctrl_state=2),
    "phase": lambda: gates.GlobalPhaseGate(0.8).control(2, annotated=True),
    "unitary": lambda: gates.UnitaryGate(random_unitary(8, seed=1)),
    "permutation": lambda: gates.PermutationGate([2, 0, 1]),
    "preparation": lambda: gates.StatePreparation(np.arange(8.0), normalize=True),
    "fourier": lambda: gates.QFTGate(4),
    "clifford": lambda: random_clifford(3, seed=1),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_composite_operations(machine, assert_law, name):
    operation, circuit = OPERATIONS[name](), scrambled(5)
    circuit.append(operation, [3, 0, 4, 1, 2][: operation.num_qubits])
    circuit.h(range(5))
    assert_law(machine, *measured(circuit))


@pytest.mark.parametrize("controls", [1, 2])
def test_every_standard_gate_under_control(machine, assert_law, controls):
    circuit = scrambled(6)
    for name, gate in gates.get_standard_gate_name_mapping().items():
        if name not in ("measure", "reset", "delay"):
            bound = gate.base_class(*[0.3, 0.5, 0.7, 0.9][: len(gate.params)])
            inner = bound.inverse(annotated=True) if controls == 2 else bound.power(1, True)
            circuit.append(
                inner.control(controls, annotated=True), range(controls + gate.num_qubits)
            )
            circuit.h(0)
    assert_law(machine, *measured(circuit))


def test_a_wide_block_goes_gate_by_gate(connect, assert_law):
    circuit, wide = scrambled(12), random_circuit(11, 2, seed=3).to_gate()
    expected = circuit.copy()
    circuit.append(wide.power(-2, annotated=True).control(1, annotated=True), range(12))
    for _ in range(2):
        expected.append(wide.inverse().control(1, annotated=False), range(12))
    circuit.add_register(ClassicalRegister(3))
    circuit.measure([0, 5, 11], range(3))
    assert_law(connect().machine, circuit, Statevector(expected).probabilities_dict([0, 5, 11]))


def test_a_flat_repeat_goes_by_a_power(machine, assert_law):
    circuit = scrambled(3)
    for _ in range(200):
        circuit.compose(random_circuit(2, 3, seed=5), [2, 0], inplace=True)
    assert_law(machine, *measured(circuit))


def test_counts_are_keyed_by_register(machine):
    low, high = ClassicalRegister(2), ClassicalRegister(70)
    circuit = QuantumCircuit(QuantumRegister(2), low, high)
    circuit.x(0)
    circuit.measure([0, 1, 0], [low[1], low[0], high[69]])
    assert machine.run(circuit, 3) == {f"1{'0' * 69} 10": 3}


def test_teleportation(machine, assert_law):
    circuit = QuantumCircuit(3, 3)
    circuit.ry(1.0, 0)
    circuit.h(1)
    circuit.cx([1, 0], [2, 1])
    circuit.h(0)
    circuit.measure([0, 1], [0, 1])
    with circuit.if_test((1, 1)):
        circuit.x(2)
    with circuit.if_test((0, 0)) as otherwise:
        circuit.id(2)
    with otherwise:
        circuit.z(2)
    circuit.ry(-1.0, 2)
    circuit.measure(2, 2)
    assert_law(machine, circuit, dict.fromkeys(["000", "001", "010", "011"], 0.25))


def test_measuring_and_resetting_destroy_coherence(machine, assert_law):
    circuit = QuantumCircuit(3, 3)
    circuit.h([0, 1])
    circuit.measure(0, 0)
    circuit.measure(2, 0)  # the first reading is lost, but was still made
    circuit.cx(1, 2)
    circuit.reset(2)
    circuit.h([0, 1])
    circuit.measure(range(3), range(3))
    assert_law(machine, circuit, dict.fromkeys(["000", "001", "010", "011"], 0.25))


def test_switch_and_expressions(machine, assert_law):
    coins, out = ClassicalRegister(2), ClassicalRegister(2)
    circuit = QuantumCircuit(QuantumRegister(4), coins, out)
    circuit.h([0, 1])
    circuit.measure([0, 1], coins)
    with circuit.switch(coins) as case:
        with case(0, 3):
            circuit.x(2)
        with case(case.DEFAULT):
            circuit.z(2)
    kept = circuit.add_var("kept", expr.bit_not(expr.cast(coins, types.Uint(2))))
    with circuit.if_test(expr.logic_and(expr.less(kept, 2), expr.logic_not(coins[0]))):
        circuit.x(3)
    circuit.measure([2, 3], out)
    assert_law(machine, circuit, dict.fromkeys(["01 00", "00 01", "10 10", "01 11"], 0.25))


def test_loops(machine, assert_law):
    circuit = QuantumCircuit(2, 2)
    with circuit.for_loop(range(4)) as turn:
        circuit.ry(0.1 * turn, 1)
    with circuit.for_loop(range(3)):
        circuit.h(0)
        circuit.measure(0, 0)
        with circuit.if_test((0, 1)):
            circuit.break_loop()
    circuit.measure(1, 1)
    one = np.sin(0.3) ** 2
    law = {"00": (1 - one) / 8, "01": (1 - one) * 7 / 8, "10": one / 8, "11": one * 7 / 8}
    assert_law(machine, circuit, law)


def test_repeating_until_success(machine, assert_law):
    circuit = QuantumCircuit(2, 2)
    with circuit.while_loop((0, 0)):
        circuit.x(1)
        circuit.h(0)
        circuit.measure(0, 0)
    circuit.measure(1, 1)
    assert_law(machine, circuit, {"11": 2 / 3, "01": 1 / 3})


def coin_tosses(count):
    circuit = QuantumCircuit(1, count)
    for clbit in range(count):
        circuit.h(0)
        circuit.measure(0, clbit)
    return circuit


def test_shots_are_followed_where_the_branches_are_too_many(connect):
    """Two of the 50 shots agree in all 60 tosses with probability 1e-15."""
    assert list(connect().machine.run(coin_tosses(60), 50).values()) == [1] * 50


def test_a_seed_fixes_the_outcomes_whatever_is_cached(connect):
    turned = QuantumCircuit(1)
    turned.ry(Parameter("t"), 0)
    turned.measure_all()

    def outcomes(seed):
        machine = connect(seed).machine
        listed = machine.sampler(99).run([(turned, [1.0])]).result()[0].data.meas.get_bitstrings()
        return listed, machine.run(coin_tosses(14), 9), machine.run(coin_tosses(3), 999)

    cache.forget()
    assert outcomes(1) == outcomes(1) != outcomes(2)


def test_a_cache_keeps_to_its_budget():
    kept = cache.Cache(1, len)
    for key in "abacad":
        kept.get(key, lambda: "." * 400_000)
    assert [kept.get(key, str) != "" for key in "adbc"] == [True, True, False, False]
