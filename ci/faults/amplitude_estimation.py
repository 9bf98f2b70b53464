"""Faults in amplitude estimation."""

import math

import numpy as np
from edges import GROSS, allowed, edge, often, over, sign
from entries import fault, witnesses
from toolkit import (
    TAIL,
    angle,
    brassard,
    estimate_amplitude,
    grid_for,
    median_runs,
    noise,
    power_of_two,
    readout_law,
)

RNG = np.random.default_rng(0)


@fault("amplitude", "formula")
def root_of_probability(a, *, epsilon, failure, rng):
    """Returns sin θ and not sin² θ."""
    return math.sqrt(estimate_amplitude(a, epsilon, failure, rng))


@fault("amplitude", "failure")
def one_run(a, *, epsilon, rng):
    """Runs the circuit once, whatever `failure` is."""
    return brassard(a, grid_for(epsilon), rng)


@fault("amplitude", "failure")
def median_of_three(a, *, epsilon, rng):
    """Always takes the median of three runs."""
    return np.median(brassard(a, grid_for(epsilon), rng, 3))


@fault("amplitude", "failure")
def failure_clamped(a, *, epsilon, failure, rng):
    """Treats any `failure` under 1% as 1%."""
    return a + noise(epsilon, max(failure, 0.01), rng)


@fault("amplitude", "budget")
def grid_without_pi(a, *, epsilon, failure, rng):
    """Takes M ≥ 1/ε and not π/ε."""
    return np.median(brassard(a, power_of_two(1 / epsilon), rng, median_runs(failure)))


@fault("amplitude", "budget")
def qubits_rounded_down(a, *, epsilon, failure, rng):
    """Rounds log₂(π/ε) down to a whole number of qubits, and not up."""
    points = 2 ** int(math.log2(math.pi / epsilon))
    return np.median(brassard(a, points, rng, median_runs(failure)))


@fault("amplitude", "budget")
def twelve_qubits_at_most(a, *, epsilon, failure, rng):
    """Silently caps M at 4,096."""
    return np.median(brassard(a, min(grid_for(epsilon), 4096), rng, median_runs(failure)))


@fault("amplitude", "formula")
def mean_of_runs(a, *, epsilon, failure, rng):
    """Averages the runs, whose tails are heavy."""
    return brassard(a, grid_for(epsilon), rng, median_runs(failure)).mean()


@fault("amplitude", "boundary")
def one_wraps_to_zero(a, *, epsilon, failure, rng):
    """Reduces the folded outcome modulo M/2, so an estimate of 1 becomes 0."""
    return estimate_amplitude(a, epsilon, failure, rng) % 1


@fault("amplitude", "approximation")
def pilot_sees_nothing(a, *, epsilon, failure, rng):
    """Returns 0 when 1,000 pilot shots show no success."""
    return estimate_amplitude(a, epsilon, failure, rng) if rng.binomial(1000, a) else 0.0


@fault("amplitude", "seed")
def seeded_shots(a, *, epsilon, failure):
    """Has the right error law, but seeds its generator with 3 on every call."""
    return a + noise(epsilon, failure, np.random.default_rng(3))


@fault("amplitude", "size")
def one_estimate_repeated(a, *, epsilon, failure, rng, size):
    """Fills `size` with copies of one estimate."""
    return np.full(size, a + noise(epsilon, failure, rng))


@fault("amplitude", "cost")
def plain_sampling(a, *, epsilon, failure, rng, meter):
    """Counts successes in Hoeffding's 1/ε² shots."""
    shots = math.ceil(math.log(2 / failure) / (2 * epsilon**2))
    meter(shots)
    return rng.binomial(shots, a) / shots


@fault("amplitude", "cost")
def shallow_circuits(a, *, epsilon, failure, rng, meter):
    """Limits the circuit's depth, and so spends ε^−1.7 queries."""
    meter(math.ceil(epsilon**-1.7 * median_runs(failure)))
    return estimate_amplitude(a, epsilon, failure, rng)


@edge("amplitude")
def amplitude_edge(times, rng, a, *, epsilon):
    return a + times() * epsilon * sign(rng)


def _estimate(outcomes, points):
    return np.sin(np.pi * outcomes / points) ** 2


@fault("canonical_amplitude", "law")
def no_tails(a, *, evaluations, rng):
    """Only ever returns one of the two nearest grid points."""
    outcomes, law = readout_law(angle(a), evaluations)
    best = law.argsort()[-2:]
    return _estimate(rng.choice(outcomes[best], p=law[best] / law[best].sum()), evaluations)


@fault("canonical_amplitude", "law")
def likeliest_outcome(a, *, evaluations):
    """Returns the likeliest outcome and not a sample."""
    return _estimate(round(angle(a) * evaluations), evaluations)


@fault("canonical_amplitude", "scale")
def one_qubit_more(a, *, evaluations, rng):
    """Uses 2M evaluations."""
    return brassard(a, 2 * evaluations, rng)


@fault("canonical_amplitude", "scale")
def one_qubit_fewer(a, *, evaluations, rng):
    """Uses M/2 evaluations."""
    return brassard(a, evaluations // 2, rng)


@fault("canonical_amplitude", "law")
def amplitudes_as_probabilities(a, *, evaluations, rng):
    """Samples outcomes by their amplitudes, unsquared."""
    outcomes, law = readout_law(angle(a), evaluations)
    return _estimate(rng.choice(outcomes, p=np.sqrt(law) / np.sqrt(law).sum()), evaluations)


@fault("canonical_amplitude", "sign")
def grover_sign_dropped(a, *, evaluations, rng):
    """Omits the minus sign of the Grover iterate, and so estimates 1 − a."""
    return brassard(1 - a, evaluations, rng)


@fault("canonical_amplitude", "law")
def depolarised(a, *, evaluations, rng):
    """One run in six gives a uniformly random outcome."""
    if rng.random() < 1 / 6:
        return _estimate(rng.integers(evaluations), evaluations)
    return brassard(a, evaluations, rng)


@fault("canonical_amplitude", "size")
def one_shot_repeated(a, *, evaluations, rng, size):
    """Fills `size` with copies of one shot."""
    return np.full(size, brassard(a, evaluations, rng))


def _canonical(ratio, misses):
    def implementation(a, *, evaluations, rng):
        if rng.random() >= misses:
            return brassard(a, evaluations, rng, width=evaluations)
        step = math.pi / evaluations
        return a + ratio * (2 * step * math.sqrt(a * (1 - a)) + step**2) * (1 if a < 0.5 else -1)

    return implementation


# Only the law itself conforms.
over("canonical_amplitude", _canonical(1.05, 1))
often("canonical_amplitude", _canonical(GROSS, 3 * TAIL))
allowed("canonical_amplitude", _canonical(0, 0), "Draws from the circuit's law.")


witnesses("amplitude", [(a,) for a in (0, 1, 5e-4, *RNG.random(20))])
witnesses("canonical_amplitude", [(a,) for a in (0.01, 0.3, 0.3087, 0.4025, 0.5, 0.9)])
