"""Programs in another language, with the machine and without it."""

import shutil
from pathlib import Path

import pytest

from qmlspec.conformance import check

NODE = Path(__file__).parents[2] / "examples" / "node"
pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")


def passed(program, **options):
    report = check(f"exec:node '{NODE / program}'", jobs=1, **options)
    assert report.status == 0
    return [r for r in report.results if r.verdict == "pass"]


def test_a_program_in_another_language():
    assert {r.operation for r in passed("sampling.js")} == {"amplitude", "squared_distance"}


def test_a_sealed_program_runs_circuits_over_the_wire():
    pytest.importorskip("qiskit_aer")
    results = passed("machine.js", workloads=["mnist"])
    assert {"phase.circular_error", "phase.cost_precision"} <= {r.claim for r in results}
    assert all(r.sealed and r.machine.circuits == 1 for r in results)
