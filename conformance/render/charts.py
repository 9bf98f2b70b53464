"""Laying out small plots. The page's template draws them as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qmlspec.conformance.words import figure

# The plotting area, in a view box of 320 by 200.
LEFT, RIGHT, TOP, BOTTOM = 44, 306, 10, 164
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Axis:
    """A range with labelled ticks. Values beyond it are drawn at its ends."""

    label: str
    low: float
    high: float
    ticks: dict[float, str]
    logarithmic: bool = False

    def share(self, values: ArrayLike) -> NDArray[np.float64]:
        """How far along the axis each value lies, from 0 to 1."""
        points = np.array([self.low, self.high, *np.clip(np.ravel(values), self.low, self.high)])
        points = np.log(points) if self.logarithmic else points
        return np.asarray((points[2:] - points[0]) / (points[1] - points[0]))


@dataclass(frozen=True)
class Trace:
    """Points joined by a line, apart as dots, ringed, or in pairs as segments."""

    shape: Literal["line", "dots", "rings", "segments", "guide"]
    style: str
    x: ArrayLike
    y: ArrayLike


@dataclass(frozen=True)
class Chart:
    """One plot."""

    title: str
    x: Axis
    y: Axis
    traces: Sequence[Trace] = field(default=())
    bound: Literal["x", "y"] | None = None
    """The axis on which 1 is the bound, and beyond it is shaded."""

    def across(self, values: ArrayLike) -> list[int]:
        """Horizontal positions."""
        return [round(LEFT + share * (RIGHT - LEFT)) for share in self.x.share(values).tolist()]

    def down(self, values: ArrayLike) -> list[int]:
        """Vertical positions."""
        return [round(BOTTOM - share * (BOTTOM - TOP)) for share in self.y.share(values).tolist()]

    def path(self, trace: Trace) -> str:
        """The SVG path data. A dot is a line of no length with a round cap."""
        points = [f"{x} {y}" for x, y in zip(self.across(trace.x), self.down(trace.y), strict=True)]
        if trace.shape == "dots":
            return "".join(f"M{point}h0" for point in dict.fromkeys(points))
        if trace.shape == "rings":
            return "".join(f"M{point}m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0" for point in points)
        if trace.shape == "line":
            return f"M{' '.join(points)}h0"
        return "".join(f"M{a} {b}" for a, b in zip(points[::2], points[1::2], strict=True))


def log_axis(label: str, values: ArrayLike, least: float = 1e-30, most: float = 1e60) -> Axis:
    """Whole decades around `values`, within `least` and `most`."""
    found = np.asarray(values, dtype=float)
    smallest, largest = np.clip([found.min(), found.max()], least, most)
    low = math.floor(math.log10(smallest) + 1e-9)
    high = max(math.ceil(math.log10(largest) - 1e-9), low + 1)
    step = math.ceil((high - low) / 5)
    low, high = low // step * step, -(-high // step) * step
    ticks = {10.0**power: _power_of_ten(power) for power in range(low, high + 1, step)}
    if found.min() < 0.999 * 10.0**low:
        ticks[10.0**low] = "≤" + ticks[10.0**low]
    if found.max() > 1.001 * 10.0**high:
        ticks[10.0**high] = "≥" + ticks[10.0**high]
    return Axis(label, 10.0**low, 10.0**high, ticks, logarithmic=True)


def linear_axis(label: str, largest: float) -> Axis:
    """From 0 to a round number that is at least `largest`."""
    decade = 10.0 ** math.floor(math.log10(largest / 5))
    step = next(size * decade for size in (1, 2, 5, 10) if 5 * size * decade >= largest * 0.999)
    ticks = [step * index for index in range(math.ceil(largest * 0.999 / step) + 1)]
    return Axis(label, 0, ticks[-1], {tick: figure(tick) for tick in ticks})


def _power_of_ten(power: int) -> str:
    return f"{10.0**power:g}" if -2 <= power <= 3 else "10" + str(power).translate(_SUPERSCRIPT)
