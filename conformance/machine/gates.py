"""A gate, whose angles may be linear in the secrets."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

Secrets: TypeAlias = Mapping[str, float]


class Angle(NamedTuple):
    """constant + Σ coefficient × secret."""

    constant: float
    terms: tuple[tuple[str, float], ...] = ()

    def value(self, secrets: Secrets) -> float:
        """The angle in radians."""
        return self.constant + sum(secrets[name] * factor for name, factor in self.terms)


class Gate(NamedTuple):
    """One of Qiskit's standard gates by name, or `unitary` with the bytes of its matrix."""

    name: str
    qubits: tuple[int, ...]
    angles: tuple[Angle, ...] = ()
    matrix: bytes = b""

    def values(self, secrets: Secrets) -> tuple[float, ...]:
        """Its angles in radians."""
        return tuple(angle.value(secrets) for angle in self.angles)
