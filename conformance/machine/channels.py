"""A unitary block as a circuit for Aer, in which a long repeat is a power of its noisy channel."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Instruction
from qiskit_aer.library import SaveSuperOp

from qmlspec.conformance.machine.aer import Model
from qmlspec.conformance.machine.basis import bind, compiled
from qmlspec.conformance.machine.cache import Cache
from qmlspec.conformance.machine.gates import Gate, Secrets
from qmlspec.conformance.machine.program import Block, Call, per_block
from qmlspec.spec.arrays import Array

RUN = 2e-3  # seconds that Aer takes to start
_WIDEST_CHANNEL = 5
_FLIP = Gate("x", (0,))
_CHANNELS: Cache[Array] = Cache(60, lambda channel: channel.nbytes)


class Writer:
    """Writes in the model's basis. Aer will hold as much as a mixed state of `size` qubits."""

    def __init__(self, model: Model, secrets: Secrets, qubits: int, size: int) -> None:
        self.model, self.secrets, self.size = model, secrets, size
        self.circuit = QuantumCircuit(qubits)

    def block(
        self, block: Block, places: Sequence[int], controls: list[int], inverse: bool
    ) -> None:
        """Append a block, or its inverse."""
        for op in reversed(block.gates) if inverse else block.gates:
            qubits = [*controls, *(places[qubit] for qubit in op.qubits)]
            if isinstance(op, Gate):
                self._gate(op, qubits, inverse)
                continue
            opened = [
                places[q] for q, value in zip(op.qubits, op.controls, strict=False) if not value
            ]
            self._flip(opened)
            self._power(op, qubits, inverse != (op.power < 0))
            self._flip(opened)

    def _flip(self, qubits: list[int]) -> None:
        for qubit in qubits:
            self._gate(_FLIP, [qubit], inverse=False)

    def _gate(self, gate: Gate, qubits: list[int], inverse: bool) -> None:
        if qubits:
            unbound = compiled(gate, len(qubits) - len(gate.qubits), inverse, self.model.basis)
            bound = bind(unbound, gate.values(self.secrets)) if gate.angles else unbound
            self.circuit.compose(bound, qubits, inplace=True, copy=False)

    def _power(self, call: Call, qubits: list[int], inverse: bool) -> None:
        controls, power = len(qubits) - len(call.targets), abs(call.power)

        def once(width: int, size: int, places: Sequence[int]) -> Any:
            part = Writer(self.model, self.secrets, width, size)
            part.block(call.block, places[controls:], list(places[:controls]), inverse)
            return part.circuit

        by_channel, by_gates = _ways(call, self.size, controls, self.model)
        if by_gates <= by_channel:
            if power:
                part = once(self.circuit.num_qubits, self.size, qubits)
                for _ in range(power):
                    self.circuit.compose(part, inplace=True, copy=False)
            return
        # A model that tells qubits apart needs them all in their places.
        support = list(range(self.circuit.num_qubits)) if self.model.local else qubits
        width, places = len(support), tuple(map(support.index, qubits))

        def compute() -> Array:
            part = once(width, 2 * width, places)
            part.append(SaveSuperOp(width), part.qubits)
            return np.asarray(self.model.run(part, "superop"))

        key = call.block.key(self.secrets), width, places, controls, inverse, self.model.noise
        channel = np.linalg.matrix_power(_CHANNELS.get(key, compute), power)
        self.circuit.append(Instruction("superop", width, 0, [channel]), support)


@per_block
def seconds(block: Block, size: int, controls: int, model: Model) -> float:
    """About how long a unitary block takes on a mixed state of this many qubits."""
    return sum(
        min(_ways(op, size, controls + len(op.controls), model))
        if isinstance(op, Call)
        else 5e-5 + len(compiled(op, controls, False, model.basis)) * one_pass(size)
        for op in block.gates
    )


def one_pass(size: int) -> float:
    """The seconds of one noisy gate."""
    return 4e-5 + 4.0**size * 8e-9


def _ways(call: Call, size: int, controls: int, model: Model) -> tuple[float, float]:
    """The seconds that a call takes as a power of its channel, and gate by gate."""
    width, power = size if model.local else controls + len(call.targets), abs(call.power)
    by_gates = power * (1e-5 + seconds(call.block, size, controls, model))
    if power < 2 or not 0 < width <= _WIDEST_CHANNEL:
        return np.inf, by_gates
    products = (2 * power.bit_length() * 64.0**width + 10 * 4.0 ** (size + width)) * 3e-10
    return RUN + seconds(call.block, 2 * width, controls, model) + products, by_gates
