"""Tilted outcomes, times their weights, have the true law."""

import itertools
import math

import numpy as np
import pytest

pytest.importorskip("qiskit")
pytest.importorskip("openqasm3")

from qmlspec.conformance.machine.computer import Computer, Tilt
from qmlspec.conformance.machine.oracles import Wiring, amplitude_oracle

SHOTS, ROUNDS = 4, 3


def coin(a):
    return {"a": amplitude_oracle(a, Wiring(1, 0))}


def request(turns, shots):
    return {"qasm": f"qubit q; pow({turns}) @ oracle_a q; bit c = measure q;", "shots": shots}


class Scripted:
    """A generator that gives the counts it is told to, and multiplies up their probability."""

    def __init__(self, script):
        self.script, self.probability = iter(script), 1.0

    def integers(self, high):
        return 0

    def multinomial(self, shots, chances):
        first = next(self.script)
        counts = np.array([first, shots - first])
        self.probability *= math.comb(shots, first) * np.prod(chances**counts)
        return counts


def adaptive_estimate(ask):
    """Amplifies after a round in which it saw few ones."""
    turns, estimates = 1, []
    for _ in range(ROUNDS):
        ones = ask(turns)
        estimates.append(np.sin(np.arcsin((ones / SHOTS) ** 0.5) / turns) ** 2)
        turns = 3 if ones < 2 else 1
    return np.mean(estimates)


def true_failure_rate(a, missed):
    """By the binomial law, with no machine."""
    total = 0.0
    for script in itertools.product(range(SHOTS + 1), repeat=ROUNDS):
        factors, rest = [], iter(script)

        def ask(turns, factors=factors, rest=rest):
            ones, p = next(rest), np.sin(turns * np.arcsin(a**0.5)) ** 2
            factors.append(math.comb(SHOTS, ones) * p**ones * (1 - p) ** (SHOTS - ones))
            return ones

        total += missed(adaptive_estimate(ask)) * np.prod(factors)
    return total


@pytest.mark.parametrize("strength", [0.35, 0.9])
def test_the_mean_of_e_is_one_when_delta_is_the_true_failure_rate(strength):
    def missed(estimate):
        return abs(estimate - 0.1) > 0.4

    delta, mean, misses, total = true_failure_rate(0.1, missed), 0.0, 0.0, 0.0
    for script in itertools.product(range(SHOTS + 1), repeat=ROUNDS):
        rng = Scripted(script)
        computer = Computer(rng, coin(0.1), tilt=Tilt(coin(0.6), strength))
        estimate = adaptive_estimate(
            lambda turns, c=computer: c.answer(request(turns, SHOTS))["counts"].get("1", 0)
        )
        mean += rng.probability * math.exp(computer.log_weight) * missed(estimate) / delta
        misses += rng.probability * missed(estimate)
        total += rng.probability
    assert (mean, total) == pytest.approx((1, 1), rel=1e-10)
    assert misses > 20 * delta


def test_outcomes_follow_the_geometric_mixture(connect, assert_law):
    wire = connect(tilt=Tilt(coin(0.6), 0.25), **coin(0.1))
    zero, one = 0.9**0.75 * 0.4**0.25, 0.1**0.75 * 0.6**0.25
    text = "qubit[2] q; h q[1]; measure q[1]; reset q[1]; oracle_a q[0]; bit c = measure q[0];"
    assert_law(wire.machine, text, {"0": zero / (zero + one), "1": one / (zero + one)})


def test_laws_that_never_meet_are_not_tilted():
    computer = Computer(np.random.default_rng(), coin(0), tilt=Tilt(coin(1), 0.5))
    assert computer.answer(request(1, 9)) == {"counts": {"0": 9}}
    assert computer.log_weight == 0


def test_without_an_exact_law_the_weight_is_one():
    computer = Computer(np.random.default_rng(), coin(0.4), tilt=Tilt(coin(0.6), 0.5))
    text = "qubit q; bit[14] c; for int i in [0:13] { oracle_a q; c[i] = measure q; }"
    computer.answer({"qasm": text, "shots": 5})
    assert (computer.log_weight, computer.usage.queries) == (0, 70)


def test_a_decoy_must_share_the_template():
    with pytest.raises(ValueError, match="template"):
        Computer(None, coin(0.4), tilt=Tilt({"a": amplitude_oracle(0.4, Wiring(2, 1))}, 0.5))
