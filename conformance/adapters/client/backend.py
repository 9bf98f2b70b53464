"""The machine as a Qiskit backend."""

from __future__ import annotations

import functools
from collections import Counter
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import (
    BreakLoopOp,
    ContinueLoopOp,
    ForLoopOp,
    IfElseOp,
    SwitchCaseOp,
    WhileLoopOp,
)
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.providers import BackendV2, JobStatus, JobV1, Options
from qiskit.result import Result
from qiskit.transpiler import Target

from .from_qiskit import encode
from .link import Link

QUBITS = 20
_CONTROL_FLOW = {
    "if_else": IfElseOp,
    "switch_case": SwitchCaseOp,
    "for_loop": ForLoopOp,
    "while_loop": WhileLoopOp,
    "break_loop": BreakLoopOp,
    "continue_loop": ContinueLoopOp,
}


class Backend(BackendV2):  # type: ignore[misc]
    """It has every standard gate, between any qubits."""

    def __init__(self, link: Link) -> None:
        super().__init__(name="qmlspec_machine", backend_version="1")
        self._link = link

    @property
    def target(self) -> Any:
        return _target()

    @property
    def max_circuits(self) -> None:
        return None

    @classmethod
    def _default_options(cls) -> Any:
        return Options(shots=1024, memory=False)

    def run(self, run_input: Any, **options: Any) -> Any:
        """Run a circuit or a list of them. Options but `shots` and `memory` are ignored."""
        circuits = [run_input] if isinstance(run_input, (QuantumCircuit, str)) else run_input
        shots, memory = (
            self.options[key] if options.get(key) is None else options[key]
            for key in ("shots", "memory")
        )
        result = {
            "backend_name": self.name,
            "backend_version": self.backend_version,
            "qobj_id": "machine",  # Qiskit 1 requires it
            "job_id": "machine",
            "success": True,
            "results": [self._experiment(circuit, shots, memory) for circuit in circuits],
        }
        return _Job(self, Result.from_dict(result))

    def _experiment(self, circuit: Any, shots: int, memory: bool) -> dict[str, Any]:
        request = {"circuit": encode(circuit)}
        if memory:
            outcomes, order = self._link.shots(request, shots)
            keys = [_hexadecimal(outcome) for outcome in outcomes]
            listed = [keys[index] for index in order.tolist()]
            data = {"counts": dict(Counter(listed)), "memory": listed}
        else:
            counts = self._link.counts(request, shots)
            data = {"counts": {_hexadecimal(key): count for key, count in counts.items()}}
        header = {
            "name": circuit.name,
            "n_qubits": circuit.num_qubits,
            "memory_slots": circuit.num_clbits,
            "creg_sizes": [[register.name, len(register)] for register in circuit.cregs],
            "metadata": circuit.metadata,
        }
        return {"shots": shots, "success": True, "data": data, "header": header}


def _hexadecimal(outcome: str) -> str:
    return hex(int(outcome.replace(" ", ""), 2))


@functools.lru_cache(None)
def _target() -> Any:
    target = Target(num_qubits=QUBITS)
    for name, operation in {**get_standard_gate_name_mapping(), **_CONTROL_FLOW}.items():
        target.add_instruction(operation, name=name)
    return target


class _Job(JobV1):  # type: ignore[misc]
    """A job that is already done."""

    _async = False

    def __init__(self, backend: Backend, result: Any) -> None:
        super().__init__(backend, "machine")
        self._result = result

    def submit(self) -> None:
        pass

    def result(self, timeout: float | None = None) -> Any:
        return self._result

    def status(self) -> Any:
        return JobStatus.DONE
