"""The fast samplers draw from the laws of the circuits, tails included.

Each comparison raises a false alarm with probability under 1e-11, and there are fewer than 100.
"""

import itertools

import numpy as np
import pytest
from scipy.stats import binom

pytest.importorskip("qiskit")

from qmlspec import quantum_sim, reference
from qmlspec.quantum_sim import budgets, circuits
from qmlspec.quantum_sim.amplitude_estimation import angle_of
from qmlspec.quantum_sim.block_encoding import estimate_singular_values
from qmlspec.quantum_sim.circuits import gates
from qmlspec.quantum_sim.device import Device
from qmlspec.quantum_sim.measurement import draw_folded_median, draw_outcomes
from qmlspec.quantum_sim.nearest import DistanceOracle
from qmlspec.quantum_sim.state_tomography import measure_state
from qmlspec.reference.nearest import Ranking

DRAWS = 400_000


@pytest.fixture
def rng():
    return np.random.default_rng()


def follows(draws, law):
    """Exact binomial tests of each outcome and of each tail, under one error budget."""
    counts = np.bincount(np.rint(draws).astype(int).ravel(), minlength=len(law))
    counts, shares = (np.concatenate([x, np.cumsum(x)]) for x in (counts, law))
    low = binom.cdf(counts, draws.size, np.clip(shares - 1e-12, 0, 1))
    high = binom.sf(counts - 1, draws.size, np.clip(shares + 1e-12, 0, 1))
    return min(low.min(), high.min()) > 1e-11 / (2 * len(counts))


def median_law(circuit, M, runs):
    outcomes = np.arange(M)
    folded = np.bincount(np.minimum(outcomes, M - outcomes), gates.outcome_law(circuit, M))
    return np.diff(binom.sf(runs // 2, runs, np.minimum(np.cumsum(folded), 1)), prepend=0)


def distance_law(v, c, M, runs):
    """The estimates that the circuit can give, and their probabilities."""
    values = 2 * (v @ v + c @ c) * np.sin(np.pi * np.arange(M // 2 + 1) / M) ** 2
    circuit = gates.interference(gates.tree(v), gates.tree(c), np.linalg.norm([v, c], axis=1))
    return values, median_law(gates.amplitude_estimation(circuit, M), M, runs)


def least_law(v, centroids, M, runs):
    """The law of which centroid has the least estimate, and that estimate's mean."""
    laws = [distance_law(v, c, M, runs) for c in centroids]
    values = np.array(np.meshgrid(*(values for values, _ in laws), indexing="ij"))
    joint = np.prod(np.meshgrid(*(law for _, law in laws), indexing="ij"), axis=0)
    winner = np.bincount(values.argmin(axis=0).ravel(), joint.ravel(), len(centroids))
    return winner, np.sum(joint * values.min(axis=0))


def test_the_comparison_notices_a_thin_tail(rng):
    law = np.array([0.5, 0.499, 0.001])
    assert follows(rng.choice(3, DRAWS, p=law), law)
    assert not follows(rng.choice(3, DRAWS, p=[0.5, 0.4998, 0.0002]), law)


@pytest.mark.parametrize(("phi", "M"), [(0.3, 2), (0.999, 16), (0.25, 8), (0.4123, 256)])
def test_single_outcomes(phi, M, rng):
    law = gates.outcome_law(gates.phase_estimation(*gates.phase_gate(phi), M), M)
    assert follows(draw_outcomes(np.full(DRAWS, phi * M), M, rng), law)


@pytest.mark.parametrize("runs", [1, 3, 5, 21])
@pytest.mark.parametrize(("a", "M"), [(0.3, 4), (0.002, 32), (0.9999, 64), (0.41, 256)])
def test_medians(a, M, runs, rng):
    draws = draw_folded_median(np.full(DRAWS, angle_of(a) / np.pi * M), M, runs, rng)
    assert follows(draws, median_law(gates.amplitude_estimation(gates.coin(a), M), M, runs))


@pytest.mark.parametrize("implementation", [quantum_sim, reference, circuits])
def test_canonical_amplitude(implementation, rng):
    estimates = implementation.canonical_amplitude(0.3, evaluations=32, rng=rng, size=DRAWS)
    law = median_law(gates.amplitude_estimation(gates.coin(0.3), 32), 32, 1)
    assert follows(angle_of(estimates) / np.pi * 32, law)


def test_a_distance_from_end_to_end(rng):
    v, c = np.array([1.0, -2.0]), np.array([0.5, 1.0])
    estimates = quantum_sim.squared_distance(v, c, epsilon=1.25, failure=0.1, rng=rng, size=DRAWS)
    assert follows(angle_of(estimates / 12.5) / np.pi * 32, distance_law(v, c, 32, 3)[1])


def test_a_relative_distance_stops_at_the_stage_where_the_circuits_do(rng):
    v, c, threshold = np.array([1.0, 0.0]), np.array([0.8, 0.45]), budgets.relative_threshold(0.5)
    outcomes, law, going = [], [], 1.0
    for stage in range(5):
        runs = budgets.median_runs(budgets.stage_failure(0.3, stage))
        values, chances = distance_law(v, c, 16 << stage, runs)
        stops = np.arange(len(values)) >= threshold
        outcomes, law = [*outcomes, *values[stops]], [*law, *going * chances[stops]]
        going *= chances[~stops].sum()
    values, merged = np.unique(np.round(outcomes, 9), return_inverse=True)
    estimates = quantum_sim.squared_distance_relative(
        v, c, epsilon=0.5, failure=0.3, rng=rng, size=50_000
    )
    assert going < 1e-12
    assert follows(np.searchsorted(values, estimates - 1e-8), np.bincount(merged, law))


def test_a_singular_value(rng):
    A = np.array([[1.0, -2.0], [0.5, 0.3], [0.0, 1.0]])
    (_, values, directions), scale = np.linalg.svd(A), np.linalg.norm(A)
    batch = np.full(DRAWS, values[1])
    estimates = estimate_singular_values(batch, scale, scale / 10, 0.1, Device(rng))
    law = median_law(gates.singular_value_estimation(A, directions[1], 32), 32, 3)
    assert follows(np.arccos(estimates / scale) / np.pi * 32, law)


@pytest.mark.parametrize("phi", [0.97, 0.41])
def test_the_circular_median(phi, rng):
    single, law = (
        gates.outcome_law(gates.phase_estimation(*gates.phase_gate(phi), 16), 16),
        np.zeros(16),
    )
    for trio in itertools.product(range(16), repeat=3):
        radii = [sorted(min((x - y) % 16, (y - x) % 16) for y in trio)[1] for x in trio]
        law[trio[np.argmin(radii)]] += single[list(trio)].prod()
    assert follows(16 * quantum_sim.phase(phi, epsilon=0.2, failure=0.1, rng=rng, size=DRAWS), law)


@pytest.mark.parametrize("runs", [1, 3, 7, 31])
@pytest.mark.parametrize(("copies", "size"), [(DRAWS, 1), (DRAWS // 4, 4)])
def test_labels_with_skipped_pairs(runs, copies, size, rng):
    # Two centroids compete; the other two can win only through the tails.
    v, centroids = np.array([1.0, 0.2]), np.array([[-1, 0.4], [1.1, 0.8], [0.6, -0.1], [0, -1.3]])
    rows = np.tile(v, (copies, 1))
    oracle = DistanceOracle(32.0, runs)
    labels = oracle.labels(rows, np.full(copies, v @ v), Ranking(centroids), size, rng)
    law, _ = least_law(v, centroids, 32, runs)
    assert min(law[1:3]) > 1e-3
    assert follows(labels, law)


@pytest.mark.parametrize("runs", [1, 3, 21])
def test_seeds_follow_the_mean_least_estimate(runs, rng, monkeypatch):
    monkeypatch.setattr(DistanceOracle, "within", lambda *_: DistanceOracle(16.0, runs))
    V = np.array([[1, 0], [0, 1.5], [1, 0.2], [-1, 0.3], [0.5, 0.9]])
    weights = np.array([least_law(v, V[:2], 16, runs)[1] for v in V])
    seeds = quantum_sim.kmeans_next_seed(V, [0, 1], epsilon=0.1, rng=rng, size=100_000)
    assert follows(seeds, weights / weights.sum())


def test_tomography_with_few_shots(rng):
    state, shots, law = np.array([0.6, -0.8]), 3, np.zeros(8)
    for seen in range(shots + 1):
        shares = np.array([seen, shots - seen]) / shots
        first = binom.pmf(seen, shots, gates.outcome_law(gates.tree(state))[0])
        agree = gates.outcome_law(
            gates.interference(gates.tree(state), gates.tree(np.sqrt(shares)))
        )[0]
        plus = binom.sf(0.4 * seen, shots, agree) if seen else 0
        law[2 * seen : 2 * seen + 2] = first * np.array([1 - plus, plus])
    estimates = measure_state(np.tile(state, (DRAWS, 1)), shots, Device(rng))[:, 0]
    assert follows(2 * np.rint(shots * estimates**2) + (estimates > 0), law)
