"""Prints the tables in docs/tracking.md: how often compare and history see a change."""

import numpy as np

from qmlspec.conformance.results.records import Result, Sample
from qmlspec.conformance.tracking.moves import find_moves
from qmlspec.conformance.tracking.shifts import measurements, shifts

TRIES = 400
rng = np.random.default_rng(0)
LAWS = {
    "constant size": lambda shape: np.full(shape, 0.3),
    "two values": lambda shape: rng.choice([0.1, 0.4], shape, p=[0.8, 0.2]),
    "uniform": lambda shape: rng.uniform(0, 0.5, shape),
    "uniform, 10% gross misses": lambda shape: np.where(
        rng.random(shape) < 0.1, 30, rng.uniform(0, 0.5, shape)
    ),
    "Gaussian": lambda shape: abs(rng.normal(0, 0.15, shape)),
    "exponential": lambda shape: rng.exponential(0.1, shape),
}
MISSES = {
    "all calls miss, by ×1.25 more": (lambda u: 2 + u, lambda u: 1.25 * (2 + u)),
    "10% miss, by ×100 more": (lambda u: _missing(u, 0.1, 3), lambda u: _missing(u, 0.1, 300)),
    "10% miss, by ×2 more": (lambda u: _missing(u, 0.1, 3), lambda u: _missing(u, 0.1, 6)),
    "misses from none to 5%": (lambda u: _missing(u, 0, 3), lambda u: _missing(u, 0.05, 3)),
    "misses from 10% to 25%": (lambda u: _missing(u, 0.1, 3), lambda u: _missing(u, 0.25, 3)),
}
SERIES = {
    "no change in 1,000 runs": np.ones(1000),
    "×1.05 at run 31 of 60": np.repeat([1, 1.05], 30),
    "×1.25 at run 31 of 60": np.repeat([1, 1.25], 30),
    "×1.25 at run 31, the latest": np.repeat([1, 1.25], [30, 1]),
    "1% a run, past 10% at run 30": 1.01 ** np.arange(-19, 61).clip(0),
    "0.05% a run, past 10% at run 192": 1.0005 ** np.arange(1000),
}


def _missing(draws, share, size):
    """Uniform errors, of which the largest `share` are misses of this `size`."""
    return np.where(draws > 1 - share, size, draws / 2)


def measured(old, new):
    names = dict.fromkeys(["implementation", "operation", "claim", "workload"], "")
    samples = ([Sample(input=str(n), ratios=row) for n, row in enumerate(t)] for t in (old, new))
    return next(measurements(*(Result(**names, verdict="pass", samples=s) for s in samples)))


def flagged(law, factor, *, paired=False, among=1, shape=(16, 64)):
    """The share flagged, in comparisons of `among` measurements that all have fresh noise."""
    found = []
    while len(found) < TRIES:
        tables = [law(shape) for _ in range(among)]
        pairs = [(old, factor * (old if paired else law(shape))) for old in tables]
        found += shifts([measured(*pair) for pair in pairs])
    return f"{np.mean([shift.direction > 0 for shift in found]):.1%}"


def flagged_misses(before, after, *, paired, among):
    """The same for a change of law, given as two functions of uniform draws."""
    found = []
    while len(found) < TRIES:
        draws = rng.random((among, 2, 16, 64))
        found += shifts([measured(before(a), after(a if paired else b)) for a, b in draws])
    return f"{np.mean([shift.direction > 0 for shift in found]):.1%}"


def named(truth, noise):
    runs, firsts = np.arange(len(truth)), []
    for _ in range(TRIES):
        means = truth * (1 + noise * rng.normal(size=len(truth)))
        moves = find_moves(runs, means, truth * noise, (runs == 0) | (noise > 0))
        firsts += [move.at + 1 for move in moves[:1]]
    if not firsts:
        return "never"
    low, high = np.quantile(firsts, [0.05, 0.95], method="nearest")
    return f"{len(firsts) / TRIES:.0%}, run {low}" + (f" to {high}" if high > low else "")


if __name__ == "__main__":
    for name, law in LAWS.items():
        cells = [flagged(law, 1.25, paired=True, among=400), flagged(law, 1.25, among=4)]
        cells += [flagged(law, 1.25, among=400), flagged(law, 1.25, among=400, shape=(16, 128))]
        print("", name, *cells, flagged(law, 1.05), "", sep=" | ")
    for name, laws in MISSES.items():
        settings = [(True, 400), (False, 4), (False, 400)]
        cells = [flagged_misses(*laws, paired=paired, among=among) for paired, among in settings]
        print("", name, *cells, "", sep=" | ")
    for name, truth in SERIES.items():
        print("", name, *(named(truth, noise) for noise in (0, 0.024, 0.07)), "", sep=" | ")
