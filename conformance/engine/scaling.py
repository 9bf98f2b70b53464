"""How a precision changes with a parameter: a power of it, perhaps above a floor."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.stats import t as student

from qmlspec.conformance.engine.gauges import Reading
from qmlspec.spec.arrays import Array

CLEAR = 9.0
"""The fall in χ², three standard deviations, from which a floor counts as seen."""
LEAST_ERROR = 0.005


@dataclass(frozen=True)
class Power:
    """precision = √((factor · x^exponent)² + floor²), or their plain sum if `additive`."""

    exponent: float
    low: float
    high: float
    factor: float
    floor: float = 0.0
    additive: bool = False


def curve(x: Array, factor: float, exponent: float, floor: float, additive: bool) -> Array:
    """The precision that a `Power` gives."""
    power = factor * x**exponent
    return np.asarray(power + floor if additive else np.hypot(power, floor))


def fit_power(values: Sequence[float], readings: Sequence[Reading]) -> Power | None:
    """By least squares on logarithms, each reading weighted by its interval."""
    rows = [
        (value, r.precision, np.log(r.high / r.low) / 4.3)
        for value, r in zip(values, readings, strict=True)
        if value > 0 and r.low > 0 and r.high
    ]
    if len({row[0] for row in rows}) < 2:
        return None
    x, y, errors = np.array(rows).T
    # One interval is a noisy guide to its own error, and they all come from as many draws.
    errors = np.maximum(np.sqrt((errors**2 + np.mean(errors**2)) / 2), LEAST_ERROR)
    plain, misfit = _fit(x, y, errors, None)
    floored = [_fit(x, y, errors, additive) for additive in (False, True) if len(x) > 2]
    best = min(floored, key=lambda pair: pair[1], default=(plain, misfit))
    return best[0] if misfit - best[1] > CLEAR * max(best[1] / max(len(x) - 3, 1), 1) else plain


def _fit(x: Array, y: Array, errors: Array, additive: bool | None) -> tuple[Power, float]:
    """With no floor if `additive` is None. The second result is χ²."""
    centre = np.exp(np.log(x).mean())

    def residuals(guess: Array) -> Array:
        floor = 0 if additive is None else guess[2] * y.min()
        return np.asarray(
            np.log(curve(x / centre, np.exp(guess[0]), guess[1], floor, bool(additive)) / y)
            / errors
        )

    slope, level = np.polyfit(np.log(x / centre), np.log(y), 1)
    count = 2 if additive is None else 3
    bounds = np.array([(-np.inf, -50, 0), (np.inf, 50, 2)])[:, :count]
    found = least_squares(residuals, [level, np.clip(slope, -40, 40), 0.5][:count], bounds=bounds)
    misfit, spare = 2 * found.cost, len(x) - count
    deviation = np.sqrt(np.linalg.pinv(found.jac.T @ found.jac)[1, 1])
    # Where the points stray more than their errors explain, their scatter sets the interval.
    strays = spare > 0 and misfit > spare + 3 * np.sqrt(2 * spare)
    reach = deviation * (student.ppf(0.975, spare) * np.sqrt(misfit / spare) if strays else 1.96)
    exponent, floor = float(found.x[1]), float(found.x[2] * y.min()) if count == 3 else 0.0
    factor = float(np.exp(np.clip(found.x[0] - exponent * np.log(centre), -700, 700)))
    return Power(
        exponent, exponent - reach, exponent + reach, factor, floor, bool(additive)
    ), misfit
