"""The wire's structured form: a list of nodes, each written once and referred to by its index."""

from __future__ import annotations

from typing import Any, Iterable, Sequence

import numpy as np


class Nodes:
    """Collects the nodes of one circuit. They are tuples, which JSON writes as lists."""

    def __init__(self) -> None:
        self._indices: dict[tuple[Any, ...], int] = {}

    def add(self, *node: Any) -> int:
        """The index of this node."""
        return self._indices.setdefault(node, len(self._indices))

    def block(self, indices: Iterable[int]) -> int:
        """These nodes in order."""
        return self.add("block", tuple(indices))

    def call(
        self,
        indices: Iterable[int],
        qubits: Sequence[int],
        controls: Sequence[int] = (),
        power: float = 1,
    ) -> int:
        """A power of these gates, applied where the first qubits read `controls`."""
        power = int(power) if power == int(power) else float(power)
        return self.add("call", self.block(indices), tuple(qubits), tuple(controls), power)

    def unitary(self, matrix: Any, qubits: Sequence[int]) -> int:
        """A matrix, in whose indices the first qubit is the lowest bit."""
        entries = np.ascontiguousarray(matrix, complex).view(float).ravel()
        return self.add("unitary", tuple(qubits), tuple(entries.tolist()))

    def circuit(self, body: Iterable[int], qubits: int, registers: list[int]) -> dict[str, Any]:
        """The whole circuit."""
        last = ("block", tuple(body))
        return {"qubits": qubits, "registers": registers, "nodes": [*self._indices, last]}


def any_of(conditions: Sequence[Any]) -> Any:
    """Their disjunction, as a balanced tree so that it stays shallow."""
    if len(conditions) < 2:
        return conditions[0] if conditions else 0
    half = len(conditions) // 2
    return ("||", any_of(conditions[:half]), any_of(conditions[half:]))
