"""The largest circuits that the machine takes."""

from qmlspec.conformance.machine.errors import CircuitError

QUBITS = 20
NOISY_QUBITS = 10
MATRIX_QUBITS = 8
CLBITS = 1024
SHOTS = 10**13
CHARACTERS = 100_000
QASM_OPERATIONS = 10**5
WRITTEN_OPERATIONS = 10**6
UNROLLED_OPERATIONS = 10**10  # beyond this, rounding shows in a matrix power
NESTING = 64
ITERATIONS = 10_000
EXACT_BRANCHES = 2**10
BRANCHES = 2**13
AMPLITUDES = 2**25  # in all branches together
SECONDS = 20  # estimated from the circuit, so that a refusal never depends on the computer's load


def require(found: float, limit: int, what: str) -> None:
    """Refuse a circuit that has too much of something."""
    if found > limit:
        shown = f"{int(found):,}" if found < 1e18 else "over 1e18"
        raise CircuitError(f"the circuit has {shown} {what}, and the limit is {limit:,}")
