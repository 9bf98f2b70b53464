"""Noisy gates, on Aer's density matrices."""

import functools
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Instruction
from qiskit.circuit.library import IGate
from qiskit.quantum_info import DensityMatrix
from qiskit_aer import AerSimulator
from qiskit_aer.library import SaveDensityMatrix, SaveSuperOp, SetDensityMatrix

from qmlspec.conformance.machine import limits
from qmlspec.conformance.machine.basis import bind, compiled
from qmlspec.conformance.machine.cache import Cache
from qmlspec.conformance.machine.errors import CircuitError
from qmlspec.conformance.machine.gates import Gate, Secrets
from qmlspec.conformance.machine.ideal import PROJECTORS
from qmlspec.conformance.machine.noise import Noise
from qmlspec.conformance.machine.program import Block, Call, per_block
from qmlspec.spec.arrays import Array

_WIDEST_CHANNEL = 5
_RUN = 2e-3  # seconds that Aer takes to start
_FLIP = Gate("x", (0,))
_CHANNELS: Cache[Array] = Cache(60, lambda channel: channel.nbytes)


class Noisy:
    """A simulator of mixed states."""

    def __init__(self, qubits: int, secrets: Secrets, noise: Noise) -> None:
        limits.require(qubits, limits.NOISY_QUBITS, "qubits under noise")
        self.qubits, self.secrets, self.amplitudes = qubits, secrets, 4**qubits
        self.noise, self.model = noise, _model(noise)

    def start(self) -> Any:
        return DensityMatrix.from_int(0, 2**self.qubits)

    def seconds(self, block: Block | None) -> float:
        work = 0 if block is None else _seconds(block, self.qubits, 0, self.model)
        return _RUN + 20 * _pass(self.qubits) + work

    def evolve(self, state: Any, block: Block) -> Any:
        circuit = QuantumCircuit(self.qubits)
        self._write(circuit, block, range(self.qubits), [], inverse=False)
        return self._run(state, circuit)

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

    def _write(
        self, circuit: Any, block: Block, places: Sequence[int], controls: list[int], inverse: bool
    ) -> None:
        """Append a block, or its inverse, in the model's basis."""
        for op in reversed(block.gates) if inverse else block.gates:
            qubits = [places[qubit] for qubit in op.qubits]
            if isinstance(op, Gate):
                self._write_gate(circuit, op, qubits, controls, inverse)
                continue
            opened = [qubit for qubit, value in zip(qubits, op.controls, strict=False) if not value]
            for qubit in opened:
                self._write_gate(circuit, _FLIP, [qubit], [], inverse=False)
            self._write_power(circuit, op, [*controls, *qubits], inverse != (op.power < 0))
            for qubit in opened:
                self._write_gate(circuit, _FLIP, [qubit], [], inverse=False)

    def _write_gate(
        self, circuit: Any, gate: Gate, qubits: list[int], controls: list[int], inverse: bool
    ) -> None:
        if qubits or controls:
            unbound = compiled(gate, len(controls), inverse, self.model.basis)
            bound = bind(unbound, gate.values(self.secrets)) if gate.angles else unbound
            circuit.compose(bound, [*controls, *qubits], inplace=True, copy=False)

    def _write_power(self, circuit: Any, call: Call, qubits: list[int], inverse: bool) -> None:
        controls, power = len(qubits) - len(call.targets), abs(call.power)

        def once(width: int, places: Sequence[int]) -> Any:
            part = QuantumCircuit(width)
            self._write(part, call.block, places[controls:], list(places[:controls]), inverse)
            return part

        by_channel, by_gates = _ways(call, circuit.num_qubits, controls, self.model)
        if by_gates <= by_channel:
            part = once(circuit.num_qubits, qubits)
            for _ in range(power if part.data else 0):
                circuit.compose(part, inplace=True, copy=False)
            return
        # A model that tells qubits apart needs them all in their places.
        support = range(circuit.num_qubits) if self.model.local else qubits
        places = tuple(map(support.index, qubits))

        def compute() -> Array:
            part = once(len(support), places)
            part.append(SaveSuperOp(len(support)), part.qubits)
            return np.asarray(self.model.run(part, "superop"))

        key: Hashable = (call.block.key(self.secrets), len(support), places, controls, inverse)
        channel = np.linalg.matrix_power(_CHANNELS.get((key, self.noise), compute), power)
        circuit.append(Instruction("superop", len(support), 0, [channel]), list(support))


class _Model:
    """What the simulator needs to know of a noise model."""

    def __init__(self, noise: Noise) -> None:
        model = noise.model()
        self.basis, self.local = noise.basis, bool(model.noise_qubits)
        self.readouts: dict[int | None, Array] = {}  # P(recorded | true), by qubit or for all
        self.disturbs = False
        for error in model.to_dict()["errors"]:
            if error["type"] != "roerror":
                self.disturbs |= "measure" in error["operations"]
            elif len(error["probabilities"]) == 2:  # Aer too ignores errors of joint readouts
                for [qubit] in error.get("gate_qubits", [[None]]):
                    self.readouts[qubit] = np.array(error["probabilities"])
        self._simulator = AerSimulator(
            noise_model=model, max_parallel_threads=1, enable_truncation=False, fusion_enable=False
        )

    def run(self, circuit: Any, method: str) -> Any:
        result = self._simulator.run(circuit, method=method, shots=1).result()
        if not result.success:
            raise CircuitError(f"Aer could not run the circuit under this noise: {result.status}")
        return result.data()[method]


_model = functools.lru_cache(16)(_Model)


@per_block
def _seconds(block: Block, qubits: int, controls: int, model: _Model) -> float:
    return sum(
        min(_ways(op, qubits, controls + len(op.controls), model))
        if isinstance(op, Call)
        else 5e-5 + len(compiled(op, controls, False, model.basis)) * _pass(qubits)
        for op in block.gates
    )


def _pass(qubits: int) -> float:
    return 4e-5 + 4.0**qubits * 5e-9


def _ways(call: Call, qubits: int, controls: int, model: _Model) -> tuple[float, float]:
    """The seconds that a call takes as a power of its channel, and gate by gate."""
    width, power = qubits if model.local else controls + len(call.targets), abs(call.power)
    by_gates = power * (1e-5 + _seconds(call.block, qubits, controls, model))
    if power < 2 or not 0 < width <= _WIDEST_CHANNEL:
        return np.inf, by_gates
    products = (2 * power.bit_length() * 64.0**width + 4.0 ** (qubits + width) * 10) * 3e-10
    inner = _seconds(call.block, 2 * width, controls, model) if not model.local else np.inf
    if model.local:  # the block is written at the circuit's width, so it makes the same choices
        inner = 4.0**width * _seconds(call.block, qubits, controls, model)
    return _RUN + inner + products, by_gates
