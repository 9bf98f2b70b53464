"""A noise model, and Aer's simulator under it."""

import functools
from typing import Any

import numpy as np
from qiskit_aer import AerSimulator

from qmlspec.conformance.machine.errors import CircuitError
from qmlspec.conformance.machine.noise import Noise
from qmlspec.spec.arrays import Array


class Model:
    """What the simulator needs to know of a noise model."""

    def __init__(self, noise: Noise) -> None:
        self.noise, model = noise, noise.model()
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
            noise_model=model,
            max_parallel_threads=1,
            enable_truncation=False,
            fusion_threshold=1,
            fusion_max_qubit=2,
        )

    def run(self, circuit: Any, method: str) -> Any:
        """What the circuit saves, by the method `density_matrix` or `superop`."""
        result = self._simulator.run(circuit, method=method, shots=1).result()
        if not result.success:
            raise CircuitError(f"Aer could not run the circuit under this noise: {result.status}")
        return result.data()[method]


model_of = functools.lru_cache(16)(Model)
