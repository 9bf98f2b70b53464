"""OpenQASM 3 text, as a program in any language would send it."""

import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from qmlspec.conformance.adapters import client
from qmlspec.conformance.machine.oracles import (
    Wiring,
    amplitude_oracle,
    phase_oracle,
    state_oracle,
)

HEADER = 'OPENQASM 3.0;\ninclude "stdgates.inc";\n'


def test_amplitude_amplification_by_a_power(connect, assert_law):
    wire = connect(a=amplitude_oracle(0.3, Wiring(2, 0)))
    [good] = wire.a.objective
    text = f"""{HEADER}
        gate grover q0, q1 {{
            z q{good};
            inv @ {wire.a.gate} q0, q1;
            negctrl(2) @ gphase(pi) q0, q1;
            oracle_a q0, q1;
        }}
        qubit[2] q;
        oracle_a q[0], q[1];
        pow(1000) @ grover q[0], q[1];
        for int i in [1:500] {{ grover q[0], q[1]; }}
        bit c = measure q[{good}];"""
    chance = np.sin(3001 * np.arcsin(0.3**0.5)) ** 2
    assert_law(wire.machine, text, {"1": chance, "0": 1 - chance})
    assert wire.computer.usage.queries == 3001e12


def test_phase_estimation_with_one_qubit_and_feedback(connect):
    wire = connect(phi=phase_oracle(11 / 16, Wiring(2, 3)))
    text = f"""{HEADER}
        const int n = 4;
        qubit probe; qubit[2] q; bit[n] c;
        oracle_phi_eigenstate q[0], q[1];
        for int k in [0:n - 1] {{
            reset probe;
            h probe;
            ctrl @ pow(2 ** (n - 1 - k)) @ oracle_phi probe, q[0], q[1];
            for int j in [0:k - 1] {{ if (c[j]) p(-pi / 2 ** (k - j)) probe; }}
            h probe;
            c[k] = measure probe;
        }}"""
    assert wire.computer.answer({"qasm": text, "shots": 10}) == {"counts": {"1011": 10}}
    assert wire.computer.usage.queries == 150


def test_an_oracles_own_text_is_a_program(connect, assert_law):
    wire = connect(x=state_oracle([3, 0, -4], Wiring(1, 1)))
    assert_law(wire.machine, wire.x.qasm + "bit[2] c = measure q;", {"00": 0.36, "10": 0.64})
    assert wire.computer.usage.queries == 1e12


@pytest.mark.parametrize("seed", range(2))
def test_what_qiskit_exports_has_qiskits_law(connect, assert_law, seed):
    machine = connect().machine
    from qiskit import qasm3
    from qiskit.circuit.random import random_circuit
    from qiskit.quantum_info import Statevector

    circuit = random_circuit(4, 8, seed=seed)
    law = Statevector(circuit).probabilities_dict()
    assert_law(machine, qasm3.dumps(circuit.measure_all(inplace=False)), law)


def test_qiskits_export_of_an_oracle_keeps_its_secrets(connect):
    wire = connect(a=amplitude_oracle(0.25, Wiring(1, 0)))
    from qiskit import qasm3

    text = qasm3.dumps(wire.a.qiskit().power(3).measure_all(inplace=False))
    assert wire.machine.run(text, 5) == {"1": 5}
    assert wire.computer.usage.queries == 15


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("x q[{0, 2}]; c = measure q;", {"101": 1}),
        ("let r = q[2:-1:1] ++ q[0]; x r[0]; cx q[-1], q[:0]; measure q -> c;", {"101": 1}),
        ("pow(0.5) @ x q[0]; sx q[0]; U(arccos(-1), 0, 0) q[1]; c = measure q;", {"011": 1}),
        ('c = "110"; c ^= 3; bit d = !c[1];', {"1 101": 1}),
        ("h q[0]; measure q[0]; h q[0]; c[2] = measure q[0];", {"000": 0.5, "100": 0.5}),
        ("for int i in [0:2] { if (i > 0) x q[i - 1]; } c = measure q;", {"011": 1}),
        (
            "h q[0:1]; c = measure q; switch (int(c)) { case 1, 2 { x q[2]; }"
            "default { reset q; } } c = measure q;",
            {"000": 0.5, "101": 0.25, "110": 0.25},
        ),
        (
            "uint[2] n = 0; while (true) { h q[0]; c[0] = measure q[0]; n += 1;"
            "if (c[0] == 0 && n < 3) { continue; } break; } c[1:2] = n;",
            {"011": 0.5, "101": 0.25, "111": 0.125, "110": 0.125},
        ),
    ],
)
def test_the_language(connect, assert_law, text, law):
    text += " " * 10_000  # so long that only the parser's fast mode is tried
    assert_law(connect().machine, f"{HEADER}qubit[3] q; bit[3] c; {text}", law)


def test_the_examples_in_the_manual(connect):
    computer = connect(a=amplitude_oracle(0.25, Wiring(1, 0))).computer
    page = (Path(__file__).parents[3] / "docs/machine.md").read_text(encoding="utf-8")
    for line in re.findall(r'^{"(?:machine|circuit)".*', page, re.MULTILINE):
        request = json.loads(line)
        assert sum(computer.answer(request.get("machine", request))["counts"].values()) == 1000
    [text] = re.findall(r"```qasm\n(gate grover.*?)```", page, re.DOTALL)
    assert computer.answer({"qasm": text, "shots": 9}) == {"counts": {"1": 9}}


def test_the_client_needs_only_numpy_and_loads_by_path(tmp_path):
    code = """if True:
        import importlib.util, json, sys
        spec = importlib.util.spec_from_file_location("qmlspec_client", sys.argv[1])
        package = sys.modules["qmlspec_client"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(package)
        oracle = package.Oracle(json.loads(sys.argv[2]))
        counts = package.Machine(lambda request: {"counts": request}).run(oracle.eigenstate.gate, 3)
        assert counts == {"qasm": "oracle_phi_eigenstate", "shots": 3}
        assert not {"qiskit", "pennylane", "qmlspec.conformance"} & set(sys.modules)"""
    description = json.dumps(phase_oracle(0.3, Wiring(2, 1)).description("phi"))
    subprocess.run([sys.executable, "-c", code, client.__file__, description], check=True)


def test_the_client_is_written_for_an_old_python():
    for path in Path(client.__file__).parent.glob("*.py"):
        ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 8))
