"""A circuit that is malformed or too large is refused, with the cause."""

import pytest

from qmlspec.conformance.machine import limits
from qmlspec.conformance.machine.errors import CircuitError
from qmlspec.conformance.machine.oracles import Wiring, amplitude_oracle
from qmlspec.conformance.machine.usage import Usage


def text(statements, shots=1):
    return {"qasm": f"qubit[2] q; bit[2] c;\n{statements}", "shots": shots}


def nodes(*given, qubits=2):
    body = ["block", [len(given) - 1]]
    return {"circuit": {"qubits": qubits, "registers": [1], "nodes": [*given, body]}, "shots": 1}


X = ["gate", "x", [0], []]
DOUBLING = "gate g0 a { x a; }" + "".join(
    f"gate g{i + 1} a {{ g{i} a; g{i} a; }}" for i in range(40)
)
WIDE = "qubit[18] r; for int i in [0:999] { rx(i) r; }"
TOSSES = "bit[40] d; for int i in [0:39] { h q[0]; d[i] = measure q[0]; }"
REFUSED = [
    ([], "is an object"),
    ({"shots": 1}, "needs a `qasm` text or a `circuit`"),
    (text("", 0), "`shots` must be"),
    (text("", 1.5), "`shots` must be"),
    (text("", "9"), "`shots` must be"),
    (text("", float("inf")), "`shots` must be"),
    (text("", 1e14), "100,000,000,000,000 shots"),
    ({"qasm": "qubit q;", "shots": 1}, "no classical bits"),
    ({"qasm": "", "shots": 1}, "not OpenQASM 3|at least one qubit"),
    (text("h q[0]\nh q[1];"), "not OpenQASM 3: line 3"),
    (text("h q[0]; `"), "not OpenQASM 3"),
    (text("hadamard q[0];"), "line 2: the gate 'hadamard' is not defined"),
    (text("x q[2];"), "outside a register of 2"),
    (text("x c[0];"), "qubits are needed"),
    (text("cx q[0], q[0];"), "same qubit twice"),
    (text("oracle_a q[0], q[1];"), "and 1 qubit"),
    (text("c[0] = measure q;"), "2 qubit.* into 1 bit"),
    (text("rx(1 / 0) q;"), "by zero"),
    (text("rx(c) q;"), "cannot depend on measured bits"),
    (text("rx(9 ** 9 ** 9) q;"), "line 2"),
    (text("gate g a { g a; } g q;"), "'g' is not defined"),
    (text('include "other.inc";'), "does not support this Include"),
    (text("input float t; rx(t) q;"), "'t' is unbound"),
    (text("input float secret_a_0; rx(secret_a_0 ** 2) q;"), "not linear"),
    (text("input float secret_a_0; if (secret_a_0 > 1) x q;"), "not linear"),
    (text("input float secret_a_0; if (secret_a_0) x q;"), "not an expression in classical bits"),
    (text("input float secret_a_0; c = secret_a_0;"), "not an expression in classical bits"),
    (text("pow(0.5) @ oracle_a q[0];"), "not linear"),
    (text("qubit[1000000000] r;"), "1,000,000,002 qubits, and the limit is 20"),
    (text("bit[1000000000] d;"), "classical bits"),
    (text(" " * 100_000), "characters"),
    (text("pow(1e12) @ x q;"), "operations when unrolled"),
    (text(DOUBLING + "g40 q;"), "operations when unrolled"),
    (text("for int i in [0:1000000000000] { rx(i) q; }"), "loops written out"),
    (text("while (true) { }"), "turns of a loop"),
    (text(WIDE), "seconds of work"),
    (text(TOSSES, 1e12), "branches"),
    ({"circuit": 3, "shots": 1}, "needs `qubits`"),
    (nodes(X, qubits=21), "21 qubits"),
    (nodes(["gate", "x", [5], []]), "uses qubit 5"),
    (nodes(["gate", "x", [-1], []]), "numbered from 0"),
    (nodes(["gate", "rx", [0], [float("nan")]]), "real number"),
    (nodes(["gate", "rx", [0], []]), "1 angle"),
    (nodes(["gate", "save_statevector", [0], []]), "not a standard gate"),
    (nodes(["unitary", [0], [1, 0] * 4]), "not unitary"),
    (nodes(["block", [0]]), "earlier nodes"),
    (nodes(["reset", 0], ["block", [0]], ["call", 1, [0], [], -1]), "only gates"),
    (nodes(X, ["block", [0]], ["call", 1, [0], [1], 1]), "do not fit"),
    (nodes(["break"]), "outside any loop"),
    (nodes(None), "no such operation"),
]


@pytest.mark.parametrize(("request_", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_refusals(connect, capsys, monkeypatch, request_, cause):
    monkeypatch.setattr(limits, "BRANCHES", limits.EXACT_BRANCHES)  # to reach it sooner
    computer = connect(a=amplitude_oracle(0.3, Wiring(1, 0))).computer
    with pytest.raises(CircuitError, match=cause):
        computer.answer(request_)
    assert computer.usage == Usage()
    assert capsys.readouterr() == ("", "")


def test_a_secret_of_another_call_is_unknown(connect):
    earlier = connect(a=amplitude_oracle(0.3, Wiring(1, 0)))
    circuit = earlier.a.qiskit().measure_all(inplace=False)
    earlier.machine.run(circuit, 1)
    with pytest.raises(CircuitError, match="'secret_a_0' is unbound"):
        connect().machine.run(circuit, 1)


def test_a_sealed_input_says_that_it_is_no_number(connect):
    oracle = connect(a=amplitude_oracle(0.3, Wiring(1, 0))).a
    with pytest.raises(AttributeError, match="objective"):
        _ = oracle.norm


def test_only_the_counts_depend_on_the_secret(connect):
    def answers(a):
        computer = connect(1, a=amplitude_oracle(a, Wiring(1, 0))).computer
        request = {**text("oracle_a q[0]; c = measure q;", 1000), "shuffle": True}
        return [{**computer.answer(request), "counts": None} for _ in range(3)]

    assert answers(0) == answers(0.3)
