"""Noisy gates, on Aer's density matrices."""

from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit.library import IGate
from qiskit.quantum_info import DensityMatrix
from qiskit_aer.library import SaveDensityMatrix, SetDensityMatrix

from qmlspec.conformance.machine import limits
from qmlspec.conformance.machine.aer import model_of
from qmlspec.conformance.machine.channels import RUN, Writer, one_pass, seconds
from qmlspec.conformance.machine.gates import Secrets
from qmlspec.conformance.machine.ideal import PROJECTORS
from qmlspec.conformance.machine.noise import Noise
from qmlspec.conformance.machine.program import Block
from qmlspec.spec.arrays import Array


class Noisy:
    """A simulator of mixed states."""

    def __init__(self, qubits: int, secrets: Secrets, noise: Noise) -> None:
        limits.require(qubits, limits.NOISY_QUBITS, "qubits under noise")
        self.qubits, self.secrets, self.amplitudes = qubits, secrets, 4**qubits
        self.model = model_of(noise)

    def start(self) -> Any:
        return DensityMatrix.from_int(0, 2**self.qubits)

    def seconds(self, block: Block | None) -> float:
        work = 0 if block is None else seconds(block, self.qubits, 0, self.model)
        return RUN + 20 * one_pass(self.qubits) + work

    def evolve(self, state: Any, block: Block) -> Any:
        writer = Writer(self.model, self.secrets, self.qubits, self.qubits)
        writer.block(block, range(self.qubits), [], inverse=False)
        return self._run(state, writer.circuit)

    def disturb(self, state: Any, qubit: int) -> Any:
        """The model's error before a measurement. Aer finds an error by its gate's label."""
        if not self.model.disturbs:
            return state
        circuit = QuantumCircuit(self.qubits)
        circuit.append(IGate(label="measure"), [qubit])
        return self._run(state, circuit)

    def readout(self, qubit: int) -> Array | None:
        return self.model.readouts.get(qubit, self.model.readouts.get(None))

    def collapse(self, state: Any, qubit: int) -> list[tuple[float, Any]]:
        zero, one = (state.evolve(projector, [qubit]) for projector in PROJECTORS)
        readout = self.readout(qubit)
        parts = [zero, one] if readout is None else [zero * a + one * b for a, b in readout.T]
        traces = [max(float(part.trace().real), 0.0) for part in parts]
        return [(trace, part / (trace or 1)) for trace, part in zip(traces, parts, strict=True)]

    def reset(self, state: Any, qubit: int) -> list[tuple[float, Any]]:
        circuit = QuantumCircuit(self.qubits)
        circuit.reset(qubit)
        return [(1.0, self._run(state, circuit))]

    def _run(self, state: Any, circuit: Any) -> Any:
        circuit.compose(SetDensityMatrix(state), circuit.qubits, front=True, inplace=True)
        circuit.append(SaveDensityMatrix(self.qubits), circuit.qubits)
        return self.model.run(circuit, "density_matrix")
