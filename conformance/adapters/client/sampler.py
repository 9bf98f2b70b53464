"""The machine as a Qiskit sampler."""

from __future__ import annotations

from typing import Any, Iterable, Mapping

import numpy as np
from qiskit import QuantumCircuit
from qiskit.primitives import (
    BasePrimitiveJob,
    BaseSamplerV2,
    BitArray,
    DataBin,
    PrimitiveResult,
    SamplerPubResult,
)
from qiskit.primitives.containers.bindings_array import BindingsArray
from qiskit.primitives.containers.sampler_pub import SamplerPub
from qiskit.providers import JobStatus

from .from_qiskit import encode
from .link import Link, bit_table
from .oracle import SECRET

_NO_BINDINGS = BindingsArray()


class Sampler(BaseSamplerV2):  # type: ignore[misc]
    """A pub's values bind the circuit's own parameters, in their order, and skip the secrets."""

    def __init__(self, link: Link, shots: int) -> None:
        self._link, self.default_shots = link, shots

    def run(self, pubs: Iterable[Any], *, shots: int | None = None) -> Any:
        """Run the pubs at once, so that no circuit can outlive the adapter's call."""
        if isinstance(pubs, QuantumCircuit):
            raise ValueError("a sampler takes a list of pubs, as in run([circuit])")
        parts = [_parts(pub, self.default_shots if shots is None else shots) for pub in pubs]
        return _Job(PrimitiveResult([self._sample(*pub) for pub in parts], {"version": 2}))

    def _sample(self, circuit: Any, bindings: Any, shots: int) -> Any:
        columns = {r.name: [circuit.find_bit(bit).index for bit in r] for r in circuit.cregs}
        packed: dict[str, list[Any]] = {name: [] for name in columns}
        for place in np.ndindex(*bindings.shape):
            request = {"circuit": encode(_bound(circuit, bindings, place))}
            outcomes, order = self._link.shots(request, shots)
            table = bit_table(outcomes)
            for name, bits in columns.items():
                rows = np.packbits(table[:, bits], axis=1, bitorder="little")[:, ::-1]
                packed[name].append(rows[order])
        arrays = {}
        for name, bits in columns.items():
            shape = (*bindings.shape, int(shots), (len(bits) + 7) // 8)
            arrays[name] = BitArray(np.array(packed[name], np.uint8).reshape(shape), len(bits))
        metadata = {"shots": int(shots), "circuit_metadata": circuit.metadata}
        return SamplerPubResult(DataBin(**arrays, shape=bindings.shape), metadata)


def _parts(pub: Any, shots: int) -> tuple[Any, Any, int]:
    """As `SamplerPub.coerce`, which would want values for the secrets too."""
    if isinstance(pub, SamplerPub):
        pub = (pub.circuit, pub.parameter_values, pub.shots)
    pub = (pub,) if isinstance(pub, QuantumCircuit) else tuple(pub)
    if not 1 <= len(pub) <= 3 or not isinstance(pub[0], QuantumCircuit):
        raise ValueError("a pub is a circuit, or (circuit, values), or (circuit, values, shots)")
    circuit, (values, own_shots) = pub[0], (*pub[1:], None, None)[:2]
    if values is not None and not isinstance(values, (Mapping, BindingsArray)):
        values = {tuple(p for p in circuit.parameters if not p.name.startswith(SECRET)): values}
    bindings = _NO_BINDINGS if values is None else BindingsArray.coerce(values)
    return circuit, bindings, shots if own_shots is None else own_shots


def _bound(circuit: Any, bindings: Any, place: tuple[int, ...]) -> Any:
    values = {
        name: float(value)
        for names, array in bindings.data.items()
        for name, value in zip(names, array[place])
    }
    return circuit.assign_parameters(values) if values else circuit


class _Job(BasePrimitiveJob):  # type: ignore[misc]
    """A job that is already done."""

    def __init__(self, result: Any) -> None:
        super().__init__("machine")
        self._result = result

    def result(self) -> Any:
        return self._result

    def status(self) -> Any:
        return JobStatus.DONE

    def done(self) -> bool:
        return True

    def running(self) -> bool:
        return False

    in_final_state = done
    cancelled = cancel = running
