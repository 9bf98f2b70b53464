"""The machine against Qiskit's `StatevectorSampler`, on the circuits that real algorithms send.

    python ci/benchmarks/machine.py [--cpu]

The machine's time has both ends of the wire in it, with JSON each way. Qiskit's has none of the
binding. Before each run of an algorithm, "new" makes the machine forget every circuit, matrix and
law, and "seen" does not. Both keep how each standard gate compiles, which a process learns once.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import qiskit_algorithms as library
from qiskit.primitives import StatevectorSampler
from timing import best, duration, table

from qmlspec.conformance.adapters import client
from qmlspec.conformance.machine import cache
from qmlspec.conformance.machine.computer import Computer
from qmlspec.conformance.machine.oracles import Oracle, Wiring, amplitude_oracle, phase_oracle

SHOTS = 100
Algorithm = Callable[[Any, client.Oracle], object]


def problem(oracle: Any) -> Any:
    return library.EstimationProblem(oracle.qiskit(), oracle.objective)


def amplitude(kind: Any, *arguments: object) -> Algorithm:
    return lambda sampler, oracle: kind(*arguments, sampler=sampler).estimate(problem(oracle))


def phase(kind: Any, bits: int) -> Algorithm:
    return lambda sampler, U: kind(bits, sampler).estimate(U.qiskit(), U.eigenstate.qiskit())


def grover_power(sampler: Any, oracle: client.Oracle) -> object:
    builder = library.IterativeAmplitudeEstimation(0.1, 0.1)
    return sampler.run([builder.construct_circuit(problem(oracle), 1000, measurement=True)])


AMPLITUDES = [amplitude_oracle(0.3, wiring) for wiring in (Wiring(1, 0), Wiring(4, 1))]
PHASES = [phase_oracle(0.3, wiring) for wiring in (Wiring(1, 0), Wiring(3, 1))]
CASES = [
    ("canonical, M = 32", amplitude(library.AmplitudeEstimation, 5), AMPLITUDES, 2),
    (
        "iterative, ε = 0.01",
        amplitude(library.IterativeAmplitudeEstimation, 0.01, 0.05),
        AMPLITUDES,
        2,
    ),
    (
        "likelihood, to Q⁸",
        amplitude(library.MaximumLikelihoodAmplitudeEstimation, 4),
        AMPLITUDES,
        2,
    ),
    ("faster, 4 rounds", amplitude(library.FasterAmplitudeEstimation, 0.05, 4), AMPLITUDES, 2),
    ("phase, 5 bits", phase(library.PhaseEstimation, 5), PHASES, 2),
    ("iterative phase, 5 bits", phase(library.IterativePhaseEstimation, 5), PHASES, 2),
    ("Qᵏ, k = 1,000", grover_power, AMPLITUDES, 10),
]


def sampler_on(oracle: Oracle) -> Any:
    """The sampler of a new call."""
    computer = Computer(np.random.default_rng(0), {"a": oracle})

    def ask(request: dict[str, Any]) -> Any:
        return json.loads(json.dumps(computer.answer(json.loads(json.dumps(request)))))

    return client.Machine(ask).sampler(SHOTS)


def pubs_of(algorithm: Algorithm, oracle: Oracle) -> list[tuple[Any, None, int]]:
    """What one run of the algorithm sends."""
    sampler, pubs = sampler_on(oracle), []
    run = sampler.run

    def record(sent: list[Any]) -> Any:
        for pub in sent:
            circuit, *rest = pub if isinstance(pub, tuple) else (pub,)
            pubs.append((circuit, None, rest[-1] if rest else SHOTS))
        return run(sent)

    sampler.run = record
    algorithm(sampler, client.Oracle(oracle.description("a")))
    return pubs


def compare(algorithm: Algorithm, oracle: Oracle) -> list[float]:
    """Seconds for Qiskit, for the machine on new circuits, and on ones that it has seen."""
    pubs, secrets = pubs_of(algorithm, oracle), oracle.bindings("a")
    bound = [(circuit.assign_parameters(secrets), None, shots) for circuit, _, shots in pubs]

    def run(sampler: Any, pubs: list[Any]) -> None:
        for pub in pubs:
            sampler.run([pub]).result()

    def new() -> None:
        cache.forget()
        run(sampler_on(oracle), pubs)

    return best(
        lambda: run(StatevectorSampler(), bound), new, lambda: run(sampler_on(oracle), pubs)
    )


def rows() -> Iterator[list[object]]:
    for name, algorithm, oracles, target in CASES:
        for oracle in oracles:
            theirs, *ours = compare(algorithm, oracle)
            figures = [f"{duration(seconds)} ({theirs / seconds:.1f}×)" for seconds in ours]
            verdict = f"{target}×, {'met' if theirs >= target * max(ours) else 'MISSED'}"
            yield [name, oracle.qubits, duration(theirs), *figures, verdict]


if __name__ == "__main__":
    warnings.simplefilter("ignore", DeprecationWarning)
    if "--cpu" in sys.argv:  # steadier on a busy computer
        time.perf_counter = time.process_time
    header = ["algorithm", "oracle's qubits", "Qiskit", "machine, new", "machine, seen", "target"]
    table("The machine against StatevectorSampler", header, rows())
