"""What circuits cost."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    """`qubits` is the widest circuit's. Gates and queries are summed over shots."""

    circuits: int = 0
    shots: int = 0
    qubits: int = 0
    two_qubit_gates: int = 0
    queries: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.circuits + other.circuits,
            self.shots + other.shots,
            max(self.qubits, other.qubits),
            self.two_qubit_gates + other.two_qubit_gates,
            self.queries + other.queries,
        )
