"""PennyLane's measurements, from counts, so that only `sample` takes longer with more shots."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from pennylane.measurements import CountsMP, ExpectationMP, ProbabilityMP, SampleMP, VarianceMP

KINDS = (SampleMP, CountsMP, ProbabilityMP, ExpectationMP, VarianceMP)


class Readings(NamedTuple):
    """The distinct outcomes of one circuit."""

    table: Any  # a row of bits for each
    columns: dict[Any, int]  # of each wire, and of each mid-circuit measurement
    wires: list[Any]  # what a measurement that names no wire reads
    counts: Any
    order: Any  # each shot's row


def statistic(measurement: Any, readings: Readings) -> Any:
    """The result of one measurement, in the form that `default.qubit` gives it."""
    value = measurement.mv
    if value is None:
        sources = measurement.wires or readings.wires
    else:
        parts = value if isinstance(value, list) else [value]
        sources = [measure for part in parts for measure in part.measurements]
    bits = readings.table[:, [readings.columns[source] for source in sources]]
    numbers = bits @ 2 ** np.arange(bits.shape[1])[::-1]
    with np.errstate(invalid="ignore"):  # postselection may have left no shot
        shares = readings.counts / readings.counts.sum()
    if isinstance(measurement, ProbabilityMP):
        return np.bincount(numbers, shares, 2 ** bits.shape[1])
    eigenvalues = None if isinstance(value, list) else measurement.eigvals()
    if eigenvalues is not None:
        eigenvalues = np.real(eigenvalues)
    values = bits if eigenvalues is None else eigenvalues[numbers]
    if isinstance(measurement, SampleMP):
        return values[readings.order].astype(getattr(measurement, "_dtype", None) or values.dtype)
    if isinstance(measurement, CountsMP):
        return _counts(numbers, readings.counts, bits.shape[1], eigenvalues, measurement)
    mean = shares @ values
    return mean if isinstance(measurement, ExpectationMP) else shares @ (values - mean) ** 2


def _counts(numbers: Any, counts: Any, width: int, eigenvalues: Any, measurement: Any) -> Any:
    def key(number: int) -> Any:
        return f"{number:0{width}b}" if eigenvalues is None else eigenvalues[number]

    found = dict.fromkeys(map(key, range(2**width if measurement.all_outcomes else 0)), 0)
    for number, count in sorted(zip(numbers.tolist(), counts.tolist())):
        if count:
            found[key(number)] = found.get(key(number), 0) + count
    return found
