"""Oracles hold their data, and their descriptions do not."""

import json
import subprocess
import sys

import numpy as np
import pytest

from qmlspec.conformance.adapters import client
from qmlspec.conformance.machine.oracles import (
    Wiring,
    amplitude_oracle,
    phase_oracle,
    state_oracle,
)


def wirings(most):
    return [Wiring(qubits, seed) for qubits in range(1, most + 1) for seed in range(6)]


def matrix(oracle):
    info = pytest.importorskip("qiskit.quantum_info")
    circuit = client.Oracle(oracle.description("data")).qiskit()
    return info.Operator(circuit.assign_parameters(oracle.bindings("data"))).data


def all_read_one(state, qubits):
    mask = sum(1 << qubit for qubit in qubits)
    return np.sum(abs(state[np.arange(len(state)) & mask == mask]) ** 2)


@pytest.mark.parametrize("a", [0, 1e-12, 0.3, 1])
def test_the_objective_has_the_amplitude(a):
    for wiring in wirings(4):
        oracle = amplitude_oracle(a, wiring)
        found = all_read_one(matrix(oracle)[:, 0], oracle.description("a")["objective"])
        assert found == pytest.approx(a, rel=1e-9, abs=1e-20)


def test_no_part_of_the_objective_has_it_and_the_state_is_entangled():
    for wiring in wirings(4)[6:]:
        oracle = amplitude_oracle(0.3, wiring)
        state, objective = matrix(oracle)[:, 0], oracle.description("a")["objective"]
        for left_out in objective:
            assert all_read_one(state, set(objective) - {left_out}) > 0.301
        for axis in range(wiring.qubits):
            halves = np.moveaxis(state.reshape([2] * wiring.qubits), axis, 0).reshape(2, -1)
            assert np.linalg.matrix_rank(halves, 1e-3) == 2


def test_objectives_come_in_every_size_and_place():
    found = [amplitude_oracle(0.3, Wiring(3, seed)).description("a") for seed in range(200)]
    assert len({tuple(description["objective"]) for description in found}) == 3 + 6 + 6


@pytest.mark.parametrize("phi", [0, 0.3, 0.5, 0.999])
def test_the_eigenstate_has_the_phase(phi):
    for wiring in wirings(3):
        oracle = phase_oracle(phi, wiring)
        U, vector = matrix(oracle), matrix(dict(oracle.public)["eigenstate"])[:, 0]
        assert U @ vector == pytest.approx(np.exp(2j * np.pi * phi) * vector)
        assert abs(U - np.diag(np.diag(U))).max() > 1e-3


@pytest.mark.parametrize("dimension", [1, 2, 3, 5, 8, 17, 64])
@pytest.mark.parametrize("scale", [1e-200, 1, -1e200])
def test_a_state_has_its_signs_and_padding(dimension, scale):
    rng = np.random.default_rng(dimension)
    x = rng.normal(size=dimension) * (np.arange(dimension) % 5 < 3)
    oracle = state_oracle(scale * x, Wiring(1, dimension))
    state, public = matrix(oracle)[:, 0], oracle.description("x")
    assert len(state) == max(2, 2 ** int(np.ceil(np.log2(dimension))))
    assert state[:dimension] * (public["norm"] / scale) == pytest.approx(x)
    assert public["dimension"] == dimension


def test_a_zero_vector_gives_the_first_basis_state():
    assert matrix(state_oracle([-0.0, 0.0, -0.0], Wiring(1, 2)))[:, 0] == pytest.approx(
        [1, 0, 0, 0]
    )


@pytest.mark.parametrize(
    ("build", "most", "inputs"),
    [
        (amplitude_oracle, 4, [0, 0.3, 0.5, 1]),
        (phase_oracle, 3, [0, 0.3, 0.5]),
        (state_oracle, 1, [[5.0, 0, 0], [0, -3.0, 4.0], [0, 0, -5.0]]),
    ],
)
def test_a_description_does_not_depend_on_the_secret(build, most, inputs):
    for wiring in wirings(most):
        oracles = [build(data, wiring) for data in inputs]
        assert len({json.dumps(oracle.description("x")) for oracle in oracles}) == 1
        assert len({oracle.secrets for oracle in oracles}) == len(inputs)
        assert len(set(oracles)) == len(inputs)


def test_the_plainest_wiring_is_one_gate():
    oracle = amplitude_oracle(0.3, Wiring(1, 0))
    assert (len(oracle.template), oracle.shape) == (1, "1 qubit, objective [0]")


@pytest.mark.parametrize(
    ("build", "data", "qubits"),
    [
        (amplitude_oracle, 1.5, 1),
        (amplitude_oracle, 0.5, 5),
        (phase_oracle, 0.5, 4),
        (state_oracle, np.ones(65), 1),
        (state_oracle, [1j], 1),
    ],
)
def test_what_no_oracle_can_hold_is_refused(build, data, qubits):
    with pytest.raises(ValueError, match=r"not"):
        build(data, Wiring(qubits, 0))


def test_the_light_modules_import_no_quantum_library():
    modules = [f"qmlspec.conformance.machine.{n}" for n in ("oracles", "usage", "errors", "noise")]
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"qiskit", "qiskit_aer", "pennylane", "scipy"} & set(loaded)
