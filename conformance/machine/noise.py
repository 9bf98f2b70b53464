"""The noise that a user asks for. Qiskit is imported only when there is some."""

import hashlib
import importlib.util
import json
import pickle
import runpy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qmlspec.conformance.errors import UsageError, did_you_mean


@dataclass(frozen=True)
class Noise:
    """An Aer noise model. It carries the model, so that a worker needs none of the user's files."""

    text: str
    basis: tuple[str, ...]
    digest: str  # of the errors: it changes when they do, and not otherwise
    pickled: bytes = field(compare=False, repr=False)

    def __str__(self) -> str:
        return self.text

    def model(self) -> Any:
        """The `NoiseModel`."""
        return pickle.loads(self.pickled)  # written by `read_noise`, never by an adapter


def require_circuits() -> None:
    """Say how to install what the machine needs, if any of it is missing."""
    for name in ("qiskit", "qiskit_aer", "openqasm3", "antlr4"):
        if importlib.util.find_spec(name) is None:
            raise UsageError(f'the machine needs {name}: pip install "qmlspec[circuits]"')


def read_noise(text: str) -> Noise:
    """From a depolarising probability, or from `file.py:name`."""
    require_circuits()
    try:
        probability = float(text)
    except ValueError:
        model = _from_file(text)
    else:
        model, text = _depolarising(probability), f"{probability:.12g}"
    errors = [{**error, "id": None} for error in model.to_dict(serializable=True)["errors"]]
    basis = _basis(model, text)
    digest = hashlib.sha256(json.dumps([basis, errors], default=repr).encode()).hexdigest()
    return Noise(text, basis, digest[:16], pickle.dumps(model))


def _depolarising(probability: float) -> Any:
    from qiskit_aer.noise import NoiseModel, depolarizing_error

    if not 0 <= probability <= 1:
        raise UsageError(f"--noise takes a probability from 0 to 1, not {probability:g}")
    model = NoiseModel(basis_gates=["cx", "u"])
    model.add_all_qubit_quantum_error(depolarizing_error(probability, 2), "cx")
    model.add_all_qubit_quantum_error(depolarizing_error(probability / 10, 1), "u")
    return model


def _from_file(text: str) -> Any:
    from qiskit_aer.noise import NoiseModel

    path, _, name = text.rpartition(":")
    if not path.endswith(".py") or not name:
        raise UsageError(f"--noise takes a probability or file.py:name, not {text!r}")
    if not Path(path).is_file():
        raise UsageError(f"--noise: there is no file {path}")
    try:
        names = runpy.run_path(path)
    except (Exception, SystemExit) as error:
        raise UsageError(f"--noise: {path} raised {type(error).__name__}: {error}") from error
    if name not in names:
        raise UsageError(f"--noise: {path} has no {name!r}{did_you_mean(name, names)}")
    if not isinstance(names[name], NoiseModel):
        raise UsageError(f"--noise: {text} is a {type(names[name]).__name__}, not a NoiseModel")
    return names[name]


def _basis(model: Any, text: str) -> tuple[str, ...]:
    """The model's gates, if every circuit can be compiled to them."""
    from qiskit.exceptions import QiskitError

    from qmlspec.conformance.machine.basis import STANDARD, compiled
    from qmlspec.conformance.machine.gates import Angle, Gate

    basis = tuple(sorted(set(model.basis_gates) & set(STANDARD)))
    try:
        compiled(Gate("cu", (0, 1), (Angle(0),) * 4), 0, False, basis or ("id",))
    except QiskitError:
        raise UsageError(f"--noise: the gates of {text}, {basis}, are not universal") from None
    return basis
