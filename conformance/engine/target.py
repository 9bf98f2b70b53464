"""The value of a parameter at which a precision is only just kept."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from qmlspec.conformance.engine.gauges import Reading

STEPS = 6
CONFIRMATIONS = 4
NEAR = 1.025
"""The search ends once an interval's top is this near under the target."""
LONGEST_STEP = 100


@dataclass(frozen=True)
class Range:
    """The values that the parameter may have, and which way the precision gets coarser."""

    low: float
    high: float
    whole: bool
    rising: bool

    def nearest(self, value: float) -> float:
        """A value to try, with few digits."""
        value = float(f"{min(max(value, self.low), self.high):.2e}")
        return round(value) if self.whole else value


@dataclass(frozen=True)
class Crossing:
    """The value that was confirmed, if any, and the nearest at which the precision is broken."""

    value: float | None = None
    broken_at: float | None = None
    estimate: float | None = None
    """About where the precision equals the target."""


def find_crossing(
    seen: Mapping[float, Reading],
    read: Callable[[float], Reading | None],
    values: Range,
    target: float,
) -> Crossing:
    """A value keeps the target if its whole interval does. The last one read is the one confirmed.

    `seen` are the readings so far, and `read` takes another, on fresh draws, while it can.
    """
    seen, safer = dict(seen), 1 / 1.1 if values.rising else 1.1
    for _ in range(STEPS):
        value = values.nearest(_guess(seen, values, target))
        if value in seen or _settled(seen, target) or not (reading := read(value)):
            break
        seen[value] = reading
    kept = [value for value, reading in seen.items() if _top(reading) <= target]
    near = [value for value, reading in seen.items() if reading.precision <= target]
    confirmed = None
    if kept or near:
        value = (max if values.rising == bool(kept) else min)(kept or near)
        for attempt in range(1, CONFIRMATIONS + 1):
            if (reading := read(value)) and _top(reading) <= target:
                confirmed = value
                break
            stepped = value * safer**attempt
            value = values.nearest(
                (math.floor if values.rising else math.ceil)(stepped) if values.whole else stepped
            )
    broken = [value for value, reading in seen.items() if reading.low > target]
    beyond = [v for v in broken if confirmed is None or (v > confirmed) == values.rising]
    return Crossing(
        confirmed, (min if values.rising else max)(beyond, default=None), _estimate(seen, target)
    )


def _estimate(seen: Mapping[float, Reading], target: float) -> float | None:
    """On logarithms, between the nearest precisions to either side."""
    points = sorted((r.precision, value) for value, r in seen.items() if r.precision and value)
    if not points or not points[0][0] <= target <= points[-1][0]:
        return None
    return math.exp(np.interp(math.log(target), *np.log(points).T))


def _top(reading: Reading) -> float:
    return math.inf if reading.high is None else reading.high


def _settled(seen: Mapping[float, Reading], target: float) -> bool:
    """Whether one value only just keeps the target, and another is known to break it."""
    just = any(target / NEAR**3 <= _top(reading) <= target for reading in seen.values())
    return just and any(reading.low > target for reading in seen.values())


def _guess(seen: Mapping[float, Reading], values: Range, target: float) -> float:
    """On logarithms: between the two values that enclose the goal, or else beyond the nearest."""
    goal, sign = math.log(target / NEAR), 1 if values.rising else -1
    points = sorted(
        (sign * math.log(value), math.log(max(r.high or 1.3 * r.precision, 1e-12)))
        for value, r in seen.items()
        if value > 0
    )
    over = [point for point in points if point[1] > goal]
    under = [point for point in points if point[1] <= goal and not (over and point[0] > over[0][0])]
    if over and under and not any(reading.low > target for reading in seen.values()):
        under, over, goal = points, [], points[-1][1] + 0.5  # nothing is known to break it yet
    if over and under:
        (x0, y0), (x1, y1) = under[-1], over[0]
        return math.exp(
            sign * (x0 + (x1 - x0) * float(np.clip((goal - y0) / (y1 - y0), 0.15, 0.85)))
        )
    nearest = over[:2] or under[::-1][:2]
    (x0, y0), (x1, y1) = nearest[0], nearest[-1]
    slope = max((y1 - y0) / (x1 - x0), 0.1) if x1 != x0 else 0.5
    step = float(np.clip((goal - y0) / slope, -math.log(LONGEST_STEP), math.log(LONGEST_STEP)))
    return math.exp(sign * (x0 + math.copysign(max(abs(step), 0.1), step)))
