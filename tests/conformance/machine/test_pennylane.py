"""The device agrees with `default.qubit`, and takes oracles.

Results in 1e12 shots are held within 1e-4: a false alarm has probability under 1e-80.
"""

import numpy as np
import pytest

from qmlspec.conformance.machine.errors import CircuitError
from qmlspec.conformance.machine.oracles import (
    Wiring,
    amplitude_oracle,
    phase_oracle,
    state_oracle,
)

qml = pytest.importorskip("pennylane")


def run(device, function, shots=10**12, *arguments):
    return qml.set_shots(qml.QNode(function, device), shots)(*arguments)


def assert_agree(connect, function, wires):
    wire = connect()
    found = run(wire.machine.device(wires), function)
    expected = qml.QNode(function, qml.device("default.qubit"))()
    for ours, theirs in zip(found, expected, strict=True):
        assert ours == pytest.approx(theirs, abs=1e-4)
    return wire.computer.usage


def entangle():
    qml.StronglyEntanglingLayers(np.random.default_rng(0).normal(size=(1, 4, 3)), range(4))


def test_gates_and_templates(connect):
    from qmlspec.conformance.adapters.client.from_pennylane import _GATES

    def circuit():
        qml.AmplitudeEmbedding(np.arange(16.0), range(4), normalize=True)
        for name in _GATES:
            gate = getattr(qml, name)
            op = gate(*[0.3, 0.5, 0.7][: gate.num_params], wires=[2, 0, 1][: gate.num_wires])
            qml.ctrl(op, 3, control_values=0)
            gate(*[0.4, 0.6, 0.8][: gate.num_params], wires=[1, 3, 0][: gate.num_wires])
        entangle()
        qml.adjoint(qml.QFT([3, 1, 0]))
        qml.ctrl(qml.GlobalPhase(0.4), [0, 1])
        qml.pow(qml.RX(5.0, 1), 0.3)
        qml.pow(qml.prod(qml.T(0), qml.H(0), qml.CNOT([0, 2])), -3)
        qml.ctrl(qml.QubitUnitary(qml.matrix(qml.CRot(1, 2, 3, [0, 1])), [3, 0]), 2)
        qml.GroverOperator(range(4))
        qml.MultiControlledX([3, 1, 0, 2], control_values=[1, 0, 1])
        entangle()
        return qml.probs(), qml.probs([2, 0])

    assert assert_agree(connect, circuit, 4).circuits == 1


def test_observables_share_shots_where_they_can(connect):
    hermitian = qml.Hermitian(np.add.outer(np.arange(4.0), np.arange(4.0)) / 9, [3, 1])

    def circuit():
        entangle()
        return (
            qml.expval(qml.X(0) @ qml.Y(2)),
            qml.var(qml.X(0)),
            qml.expval(0.5 * qml.Z(0) - qml.X(0) + 2 * qml.I(1)),
            qml.var(hermitian),
            qml.probs(op=qml.Y(2)),
            qml.expval(qml.Projector([1], 0)),
        )

    assert assert_agree(connect, circuit, 4).circuits == 2


def test_mid_circuit_measurements(connect):
    def circuit():
        entangle()
        first, second = qml.measure(0, reset=True), qml.measure(1)
        qml.cond(first & ~second, qml.RY, qml.RX)(0.7, 2)
        qml.cond(first + second == 2, qml.CNOT)([3, 0])
        kept = qml.measure(3, postselect=1)
        statistics = qml.expval(2 * first - second), qml.probs(op=[second, first]), qml.var(kept)
        return *statistics, qml.probs([0, 2])

    assert_agree(connect, circuit, 4)


def test_samples_and_counts_have_pennylanes_forms(connect):
    def circuit():
        qml.X("b")
        qml.H("c")
        return (
            qml.sample(wires=["b", "a"]),
            qml.sample(wires="b"),
            qml.sample(qml.X("c")),
            qml.counts(wires=["a", "b"], all_outcomes=True),
            qml.counts(qml.Z("b")),
        )

    found = run(connect().machine.device(["a", "b", "c"]), circuit, (3, 1))
    np.testing.assert_equal(found, run(qml.device("default.qubit"), circuit, (3, 1)))


def test_broadcasting_and_gradients(connect):
    device = connect().machine.device(1, shots=10**12)

    @qml.qnode(device)
    def circuit(angle):
        qml.RY(angle, 0)
        return qml.expval(qml.Z(0))

    assert circuit(np.array([0.1, 2.0])) == pytest.approx(np.cos([0.1, 2.0]), abs=1e-4)
    assert qml.grad(circuit)(qml.numpy.array(0.4)) == pytest.approx(-np.sin(0.4), abs=1e-4)


def test_phase_estimation_of_an_oracle(connect):
    wire = connect(phi=phase_oracle(11 / 64, Wiring(3, 4)))

    def circuit():
        wire.phi.eigenstate.pennylane([2, 0, 1])
        qml.QuantumPhaseEstimation(wire.phi.pennylane([2, 0, 1]), estimation_wires=range(3, 9))
        return qml.counts(wires=range(3, 9))

    assert run(wire.machine.device(9), circuit, 10) == {"001011": 10}
    assert wire.computer.usage.queries == 10 * 63


def test_amplitude_amplification_of_an_oracle(connect):
    wire = connect(a=amplitude_oracle(0.1, Wiring(3, 1)))
    good = wire.a.objective

    def circuit():
        prepare = wire.a.pennylane(range(3))
        with qml.QueuingManager.stop_recording():
            flip = qml.FlipSign([1] * len(good), wires=good)
        qml.apply(prepare)
        qml.AmplitudeAmplification(prepare, flip, iters=2)
        return qml.probs(good)

    found = run(wire.machine.device(3), circuit)[-1]
    assert found == pytest.approx(np.sin(5 * np.arcsin(0.1**0.5)) ** 2, abs=1e-4)
    assert wire.computer.usage.queries == 5e12


def test_a_hadamard_test_sees_the_sign(connect):
    v, c = np.array([1.0, 2.0, -2.0]), np.array([-3.0, 0.0, 4.0])
    wire = connect(v=state_oracle(v, Wiring(1, 1)), c=state_oracle(c, Wiring(1, 2)))

    def circuit():
        qml.H("test")
        qml.ctrl(wire.v.pennylane, "test")([0, 1])
        qml.ctrl(qml.adjoint(wire.c.pennylane([0, 1])), "test")
        return qml.expval(qml.X("test"))

    found = run(wire.machine.device(), circuit) * wire.v.norm * wire.c.norm
    assert found == pytest.approx(v @ c, abs=2e-3)


def test_what_the_machine_cannot_give_is_refused(connect):
    wire = connect(a=amplitude_oracle(0.1, Wiring(1, 0)))
    device = wire.machine.device(1)
    with pytest.raises(Exception, match="needs shots"):
        run(device, lambda: qml.probs(0), None)
    with pytest.raises(Exception, match="only measurement outcomes"):
        run(device, qml.state, None)
    with pytest.raises(Exception, match="has the wires"):
        run(device, lambda: qml.probs(4))
    with pytest.raises(CircuitError, match="not linear"):
        run(device, lambda: (qml.pow(wire.a.pennylane(0), 0.5), qml.probs(0))[1])
    with pytest.raises(ValueError, match="1 wire"):
        wire.a.pennylane([0, 1])
