"""The oracle |i, j⟩ → ln(θⱼ pⱼ(vᵢ)) that all of quantum EM is built on.

Each value is a ceiling, less a span times a probability that a circuit can prepare:

- Gaussian: the distance circuit, then √λ_min Σ^(−1/2), leaves the probability λ_min m²/2Z, with m
  the Mahalanobis distance and Z = η + ‖μ‖². Of the error ε, half goes to estimating that, a quarter
  to the log-determinant in the ceiling, and a quarter to the singular values behind the inverse.
- Poisson and Bernoulli: the Hadamard test of v against the slope s leaves (1 − v·s/√η‖s‖)/2.
"""

from typing import Generic

import numpy as np

from qmlspec.quantum_sim import budgets
from qmlspec.quantum_sim.amplitude_estimation import angle_of, estimate_amplitude, estimate_angle
from qmlspec.quantum_sim.block_encoding import (
    estimate_log_determinant,
    mu,
    singular_value_queries,
)
from qmlspec.quantum_sim.device import Device, Numbers, repeated
from qmlspec.quantum_sim.measurement import BLOCK, sine_squared
from qmlspec.quantum_sim.resolution import FINEST, check_resolution
from qmlspec.reference.covariances import FULL
from qmlspec.reference.families import Block, Family, LinearMixture
from qmlspec.reference.gaussians import Gaussians
from qmlspec.reference.nearest import check_size
from qmlspec.spec.arrays import Array

OUT_OF_REACH = 25
"""A pair this far below its row's best, in nats, has a responsibility of about 1e-11 or less."""


def largest_squared_norm(V: Array) -> float:
    """η, or 1 for rows that are all zero."""
    eta = float(np.einsum("ij,ij->i", V, V).max())
    check_size(eta, V)
    return eta or 1.0


class LogDensities(Generic[Family]):
    """`size` independent oracles. In each, all values are within ε, except with `failure`.

    The `promise` is the caller's own precision, by name. Rounding may exceed a budget's ε, which
    is far finer than the result needs, but not that.
    """

    def __init__(
        self,
        V: Array,
        eta: float,
        mixture: Family,
        epsilon: float,
        failure: float,
        device: Device,
        size: int | None,
        promise: tuple[str, float] = ("epsilon", np.inf),
    ) -> None:
        self.sweep, self.epsilon, self.device, self.size = mixture.sweep(V), epsilon, device, size
        self.promise = promise
        share = failure / (len(mixture.weights) * (len(V) + 2))
        if isinstance(mixture, Gaussians):
            circuit = self._gaussian(mixture, eta, share)
        else:
            assert isinstance(mixture, LinearMixture)
            circuit = self._linear(mixture, eta)
        peaks, estimated_peaks, self.spans, circuit_queries = circuit
        self.ceilings = mixture.log_weights + peaks
        self.estimated_ceilings = mixture.log_weights + estimated_peaks
        self.peak_errors = estimated_peaks - peaks
        self.entropy = int(device.rng.integers(2**63))
        self.runs = budgets.median_runs(share)
        self.points = budgets.amplitude_points(epsilon / 2 / self.spans, device.shot_scale)
        queries = self.runs * np.multiply(budgets.run_queries(self.points), circuit_queries)
        self.user = device.per_query(float(queries[mixture.weights > 0].sum()))
        """The device for a circuit of which each query evaluates one row's k values."""

    def _gaussian(
        self, mixture: Gaussians, eta: float, failure: float
    ) -> tuple[Array, Array, Array, Numbers]:
        values = mixture.form.eigenvalues(mixture.covariances)
        largest = values.max(axis=-1)
        values = np.maximum(values, 1e-16 * largest[:, None])
        scale = mu(mixture.covariances) if mixture.form is FULL else largest
        logarithms = estimate_log_determinant(
            repeated(values, self.size), scale, self.epsilon / 2, failure, self.device
        )
        peaks = mixture.log_peaks
        least = values.min(axis=-1)
        spans = (eta + np.vecdot(mixture.means, mixture.means)) / least
        error = least * self.epsilon / (4 * spans + self.epsilon)
        inverse = singular_value_queries(scale, error, failure, self.device)
        # Against the same eigenvalues, so that their rounding cancels.
        errors = (np.log(values).sum(axis=-1) - logarithms) / 2
        return peaks, peaks + errors, spans, 1 + 2 * inverse

    def _linear(self, mixture: LinearMixture, eta: float) -> tuple[Array, Array, Array, Numbers]:
        intercepts, slopes = mixture.line()
        reach = np.maximum(np.sqrt(eta * np.vecdot(slopes, slopes)), self.epsilon)
        return intercepts + reach, repeated(intercepts + reach, self.size), 2 * reach, 1

    def estimate(self, block: Block, *, leaders: bool) -> Array:
        """The block's values, … × k × b.

        A component alone in reach of a row takes all of it whatever its value, which is therefore
        drawn only if `leaders` is set.
        """
        logits = self.sweep.log_joint(block)
        reach = OUT_OF_REACH + 100 * self.epsilon / self.device.shot_scale
        best = logits.max(axis=0)
        self._check_rounding(logits, best)
        drawn = logits > best - reach
        if not leaders:
            drawn &= drawn.sum(axis=0, dtype=np.int32) > 1
        estimates = np.add(logits, self.peak_errors[..., None], order="C")
        flat, pairs = estimates.reshape(*estimates.shape[:-2], -1), np.flatnonzero(drawn)
        device = Device(np.random.default_rng([self.entropy, block.start]))  # for any thread
        for start in range(0, len(pairs), BLOCK):
            some = pairs[start : start + BLOCK]
            flat[..., some] = self._draw(logits.take(some), some // len(block.rows), device)
        return np.asarray(estimates)

    def _check_rounding(self, logits: Array, best: Array) -> None:
        """Refuse where it could move a responsibility by more than the promise."""
        sizes = self.sweep.cancelled + abs(best)
        if FINEST * sizes.max() > self.promise[1]:
            contested = np.sum(logits >= best - OUT_OF_REACH - FINEST * sizes, axis=0) > 1
            check_resolution(*self.promise, sizes[contested].max(initial=0))

    def _draw(self, logits: Array, components: Array, device: Device) -> Array:
        spans = self.spans.take(components)
        angles = repeated(angle_of((self.ceilings.take(components) - logits) / spans), self.size)
        found = estimate_angle(angles, self.points.take(components), self.runs, device)
        ceilings = self.estimated_ceilings.take(components, axis=-1)
        return np.asarray(ceilings - spans * sine_squared(found))

    def average(self, mean: Array, failure: float) -> Array:
        """Estimate to within ε the `mean`, over the rows, of the log-sum-exp of their values."""
        highest = np.logaddexp.reduce(self.ceilings) + self.epsilon
        span = highest - (self.ceilings - self.spans).max() + self.epsilon
        depth = estimate_amplitude((highest - mean) / span, self.epsilon / span, failure, self.user)
        return np.asarray(highest - span * depth)
