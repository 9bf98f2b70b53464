"""Compiling, one gate at a time and with its angles unbound, so that no secret can steer it."""

import functools
import hashlib
from typing import Any

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Gate as QiskitGate
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import UnitaryGate, get_standard_gate_name_mapping

from qmlspec.conformance.machine.cache import Cache
from qmlspec.conformance.machine.gates import Gate

BASIS = ("cx", "u")
STANDARD = {
    name: gate
    for name, gate in get_standard_gate_name_mapping().items()
    if isinstance(gate, QiskitGate)
}

_CONTROLLED = ("h", "rx", "ry", "rz", "s", "sdg", "sx")  # with one control, also standard gates
_ANGLES = ParameterVector("angle", 4)
_MATRICES: Cache[Any] = Cache(30, lambda circuit: 100 * len(circuit))


def qiskit_gate(gate: Gate, angles: Any) -> Any:
    """The gate as Qiskit's, with these angles."""
    if gate.matrix:
        entries = np.frombuffer(gate.matrix, complex)
        return UnitaryGate(entries.reshape(2 ** len(gate.qubits), -1), check_input=False)
    return STANDARD[gate.name].base_class(*angles)


def compiled(gate: Gate, controls: int, inverse: bool, basis: tuple[str, ...]) -> Any:
    """The gate as a circuit in the basis, its controls first. Bind it with `bind`."""
    if not gate.matrix:
        return _standard(gate.name, controls, inverse, basis)
    key = hashlib.blake2b(gate.matrix).digest(), controls, inverse, basis
    return _MATRICES.get(key, lambda: _compile(qiskit_gate(gate, ()), controls, inverse, basis))


def bind(circuit: Any, angles: tuple[float, ...]) -> Any:
    """A compiled gate with its angles."""
    return circuit.assign_parameters(dict(zip(_ANGLES, angles, strict=False)), strict=False)


@functools.lru_cache(1024)
def _standard(name: str, controls: int, inverse: bool, basis: tuple[str, ...]) -> Any:
    gate = STANDARD[name]
    return _compile(gate.base_class(*_ANGLES[: len(gate.params)]), controls, inverse, basis)


def _compile(gate: Any, controls: int, inverse: bool, basis: tuple[str, ...]) -> Any:
    circuit = QuantumCircuit(gate.num_qubits)
    circuit.append(gate.inverse() if inverse else gate, circuit.qubits)
    return _translate(_control(circuit, controls) if controls else circuit, basis)


def _translate(circuit: Any, basis: tuple[str, ...]) -> Any:
    if set(circuit.count_ops()) <= set(basis):
        return circuit
    return transpile(
        circuit,
        basis_gates=list(basis),
        optimization_level=0,
        qubits_initially_zero=False,
        seed_transpiler=0,
    )


def _control(circuit: Any, count: int) -> Any:
    """One gate under controls. Qiskit's general way varies with the angles and the version."""
    gate = circuit.data[0].operation
    found = QuantumCircuit(count + circuit.num_qubits)
    controls, targets = found.qubits[:count], found.qubits[count:]
    flips = gate.name in ("x", "cx", "ccx")
    if flips or gate.name in ("p", "cp"):
        *all_controls, target = found.qubits
        add = found.mcx if flips else functools.partial(found.mcp, gate.params[0])
        add(all_controls, target)
    elif gate.name in ("y", "z", "cz", "swap") or (count == 1 and gate.name in _CONTROLLED):
        found.append(gate.control(count, annotated=False), found.qubits)
    else:
        plain = _translate(circuit, BASIS)
        phase = plain.global_phase
        for step in plain.data:
            qubits = [targets[plain.find_bit(qubit).index] for qubit in step.qubits]
            if step.name == "cx":
                found.mcx([*controls, qubits[0]], qubits[1])
                continue
            theta, phi, lam = step.params  # Barenco et al.: u = e^(iα)·A·X·B·X·C, where ABC = 1
            found.rz((lam - phi) / 2, qubits[0])
            found.mcx(controls, qubits[0])
            found.u(-theta / 2, 0, -(phi + lam) / 2, qubits[0])
            found.mcx(controls, qubits[0])
            found.u(theta / 2, phi, 0, qubits[0])
            phase += (phi + lam) / 2
        if count == 1:
            found.p(phase, controls[0])
        else:
            found.mcp(phase, controls[:-1], controls[-1])
    return found
