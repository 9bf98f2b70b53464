import itertools
import sys

import numpy as np
import pytest

from qmlspec.conformance.cli.main import main
from qmlspec.conformance.results.records import Promise, Report, Result, Sample


@pytest.fixture
def rng():
    """Unseeded: each statistical test here holds for any seed."""
    return np.random.default_rng()


# Each pair turns the same uniform draws into errors ÷ bound: the second is never the smaller.
WORSENINGS = {
    "all misses grow": (lambda u: 2 + u, lambda u: 20 + 10 * u),
    "some misses grow": (
        lambda u: np.where(u < 0.2, 3, u / 2),
        lambda u: np.where(u < 0.2, 3000, u / 2),
    ),
    "misses grow common": (
        lambda u: np.where(u < 0.05, 5, 0.3),
        lambda u: np.where(u < 0.5, 5, 0.3),
    ),
    "the largest hits become misses": (lambda u: 0.9 * u, lambda u: np.where(u < 0.4, 0.9 * u, 4)),
    "hits become slight misses": (
        lambda u: np.where(u < 0.5, 0.1, 0.99),
        lambda u: np.where(u < 0.5, 0.1, 1.2),
    ),
    "all hits become misses": (lambda u: u, lambda u: 3 + u),
    "exact becomes inexact": (lambda u: 0 * u, lambda u: u / 100),
    "exact becomes misses": (lambda u: 0 * u, lambda u: np.where(u < 0.4, 50, 0)),
    "hits grow beside gross misses": (
        lambda u: np.where(u < 0.05, 1e4, u / 4),
        lambda u: np.where(u < 0.05, 1e4, u),
    ),
    "misses near the end of float64": (lambda u: 2 + u, lambda u: 1e307 * (1 + u)),
}


@pytest.fixture(params=itertools.product(WORSENINGS, ["same", "fresh"]), ids=", draws ".join)
def worsening(request, rng):
    """Two tables of ratios, of which the second is plainly worse."""
    name, draws = request.param
    better, worse = WORSENINGS[name]
    first, second = rng.random((2, 16, 64))
    return better(first), worse(first if draws == "same" else second)


@pytest.fixture
def result():
    """Makes a passing result from tables of ratios and queries with one row for each input."""

    def make(ratios=(), queries=None, **fields):
        samples = [
            Sample(
                input=f"input {index}",
                precision=0.5 ** (index + 1),
                ratios=list(row),
                queries=[] if queries is None else list(queries[index]),
            )
            for index, row in enumerate(ratios)
        ]
        names = {"implementation": "mine.py", "operation": "amplitude", "workload": "synthetic"}
        defaults = names | {"claim": "amplitude.error", "verdict": "pass", "samples": samples}
        return Result(**defaults | fields)

    return make


@pytest.fixture
def report():
    """Makes a report of some results, started `minute` minutes into a year."""

    def make(*results, minute=0, **fields):
        promise = Promise(kind="rate", statement="|estimate − a| ≤ ε", source="A theorem")
        defaults = {
            "created": f"{np.datetime64('2026-01-01T00:00:00') + np.timedelta64(minute, 'm')}Z",
            "seed": 1,
            "profile": "quick",
            "corpus": 1,
            "claims": {result.claim: promise for result in results},
        }
        return Report(results=list(results), **defaults | fields)

    return make


@pytest.fixture
def qmlspec(monkeypatch, capfd, tmp_path):
    """Runs the command line in a scratch folder, and returns its status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["qmlspec", *map(str, arguments)])
        with monkeypatch.context() as streams, pytest.raises(SystemExit) as stopped:
            for name in ("stdout", "stderr"):  # the command replaces them
                streams.setattr(sys, name, getattr(sys, name))
            main()
        return stopped.value.code, *capfd.readouterr()

    monkeypatch.chdir(tmp_path)
    return run
