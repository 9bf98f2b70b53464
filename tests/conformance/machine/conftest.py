"""Both ends of the wire in one process, with JSON between them."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

from qmlspec.conformance.adapters import client


def through_json(value):
    return json.loads(json.dumps(value))


@pytest.fixture
def connect():
    """Gives `.computer`, `.machine`, the requests `.sent`, and each oracle under its name."""
    for name in ("qiskit", "qiskit_aer", "openqasm3"):
        pytest.importorskip(name)
    from qmlspec.conformance.machine.computer import Computer

    def build(seed=None, noise=None, tilt=None, **oracles):
        computer = Computer(np.random.default_rng(seed), oracles, noise=noise, tilt=tilt)
        sent = []

        def ask(request):
            sent.append(through_json(request))
            return through_json(computer.answer(sent[-1]))

        sealed = {k: client.Oracle(through_json(v.description(k))) for k, v in oracles.items()}
        return SimpleNamespace(computer=computer, machine=client.Machine(ask), sent=sent, **sealed)

    return build


@pytest.fixture
def assert_law():
    """Holds a circuit's frequencies in 1e12 shots within 1e-5 of a law.

    By Hoeffding's bound each frequency raises a false alarm with probability under 1e-86.
    """

    def check(machine, circuit, law):
        counts = machine.run(circuit, 10**12)
        assert sum(counts.values()) == 10**12
        keys = sorted({*counts, *law})
        found = {key: counts.get(key, 0) / 1e12 for key in keys}
        assert found == pytest.approx({key: law.get(key, 0) for key in keys}, abs=1e-5)

    return check
