"""How soon slow code gets its verdicts, and how near `measure` comes to a known truth."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.stats import binom, norm
from timing import duration, table

from qmlspec.conformance import measure

ITERATIVE = Path(__file__).parents[2] / "examples" / "qiskit_iterative.py"
SEEDS = 60


def _binomial_truth(shots: int) -> float:
    """The worst over a of the 95% point of |count ÷ shots − a|."""
    counts, a = np.arange(shots + 1), np.linspace(0.3, 0.5, 2001)[:, None]
    errors = abs(counts / shots - a)
    order = errors.argsort(axis=1)
    kept = np.take_along_axis(binom.pmf(counts, shots, a), order, 1).cumsum(axis=1) >= 0.95
    return float(np.where(kept, np.take_along_axis(errors, order, 1), 1).min(axis=1).max())


KNOWN = {
    "an amplitude from 1,000 shots": (
        "def amplitude(a, *, rng, size): return rng.binomial(1000, a, size) / 1000",
        _binomial_truth(1000),
    ),
    "a Hadamard test of 1,024 shots": (
        """
def squared_distance(v, c, *, rng, size):
    scale = 2 * np.linalg.norm(v) * np.linalg.norm(c)
    cosine = np.clip(2 * (v @ c) / scale, -1, 1) if scale else 0
    return v @ v + c @ c - scale * (rng.binomial(1024, (1 + cosine) / 2, size) / 512 - 1)
""",
        2 * _binomial_truth(1024),
    ),
    "Gaussian, three times as wide near a = 0.83": (
        """
def amplitude(a, *, rng, size):
    return a + 0.01 * (1 + 2 * np.exp(-(((a - 0.83) / 0.05) ** 2))) * rng.normal(size=size)
""",
        0.03 * norm.isf(0.025),
    ),
    "Gaussian, widest for parallel vectors": (
        "def squared_distance(v, c, *, rng, size):"
        " return sum((v - c) ** 2) + 0.02 * (v @ c) * rng.normal(size=size)",
        0.01 * norm.isf(0.025),
    ),
}


def measuring(mnist: Path | None) -> None:
    """With the default options."""
    with tempfile.TemporaryDirectory() as scratch:

        def row(name: str, source: str, truth: float) -> list[object]:
            (adapter := Path(scratch, "adapter.py")).write_text(f"import numpy as np\n{source}")
            found = [measure(adapter, seed=seed, jobs=1).iloc[0] for seed in range(SEEDS)]
            off = np.array([each.precision / truth - 1 for each in found])
            covered = sum(each.low <= truth <= each.high for each in found)
            return [name, f"{truth:.4f}", f"{off.mean():+.1%}", sum(abs(off) <= 0.1), covered]

        header = ["error", "truth", "mean deviation", "within 10%", "interval covers it"]
        table(f"Of {SEEDS} seeds", header, (row(name, *known) for name, known in KNOWN.items()))


def slow_code(mnist: Path | None) -> None:
    """When each line of a default check appears, in a log."""
    marks = {"This will take": "the forecast", "Every claim has a verdict": "every verdict"}
    command = [Path(sys.executable).with_name("qmlspec"), "check", ITERATIVE]
    began, rows = time.perf_counter(), {}
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        for line in process.stderr or ():
            for name in (name for start, name in marks.items() if line.startswith(start)):
                rows.setdefault(name, [name, duration(time.perf_counter() - began), line.strip()])
    rows["end"] = ["the end", duration(time.perf_counter() - began), f"status {process.returncode}"]
    table("Qiskit's iterative estimator, sealed", ["what", "after", "says"], rows.values())
