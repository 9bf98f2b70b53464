"""What a function gets for its keyword `machine`."""

from __future__ import annotations

import functools
from typing import Any, Callable

from .link import Link


class Machine:
    """The harness's quantum computer. `ask` sends it a request and returns the answer."""

    def __init__(self, ask: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        self._link = Link(ask)

    def sampler(self, shots: int = 1024) -> Any:
        """A Qiskit `BaseSamplerV2`."""
        from .sampler import Sampler

        return Sampler(self._link, shots)

    @functools.cached_property
    def backend(self) -> Any:
        """A Qiskit `BackendV2`."""
        from .backend import Backend

        return Backend(self._link)

    def device(self, wires: Any = None, shots: Any = None) -> Any:
        """A PennyLane device, for finite shots."""
        from .device import Device

        return Device(self._link, wires, shots)

    def run(self, circuit: Any, shots: int) -> dict[str, int]:
        """The counts of a Qiskit circuit or of OpenQASM 3 text, keyed as Qiskit keys them."""
        if isinstance(circuit, str):
            return self._link.counts({"qasm": circuit}, shots)
        from .from_qiskit import encode

        return self._link.counts({"circuit": encode(circuit)}, shots)
