"""What `qmlspec measure` found. These records are its JSON, field for field."""

from pathlib import Path

from qmlspec.conformance.results.records import Circuits, Input, Provenance, Record
from qmlspec.conformance.results.storage import read_versioned

Value = bool | int | float | str | None
"""Of a parameter."""


class Measurement(Record):
    """The precision that one implementation keeps on one claim, at one set of parameters."""

    implementation: str
    claim: str
    workload: str
    parameters: dict[str, Value]
    failure: float
    precision: float
    """The least precision ÷ scale at which the claim holds, except with probability `failure`,
    on the hardest input found."""
    low: float
    high: float | None
    """With `low`, a 95% interval. None if the draws were too few to bound it."""
    bias: float | None = None
    """The precision that the mean answer keeps, where answers can be averaged."""
    worst: str
    """The hardest input, as one would type it."""
    input: Input
    draws: int
    """Fresh calls on that input, from which the figures come."""
    calls: int
    """Those and the search's. The claims of an operation share them."""
    queries: float | None = None
    """The mean for a call on that input: counted if `sealed`, and else self-reported."""
    sealed: bool = False
    optimum: float | None = None
    """The least queries × precision that is known, at this `failure`."""
    machine: Circuits | None = None


class Series(Record):
    """The measurements that differ in one parameter alone."""

    implementation: str
    claim: str
    workload: str
    parameter: str
    others: dict[str, Value]

    def holds(self, found: Measurement) -> bool:
        """Whether the measurement is one of them."""
        names = ("implementation", "claim", "workload")
        others = {n: value for n, value in found.parameters.items() if n != self.parameter}
        return others == self.others and all(getattr(self, n) == getattr(found, n) for n in names)


class Fit(Series):
    """precision = √((factor · parameter^exponent)² + floor²), or their plain sum if `additive`."""

    exponent: float
    low: float
    high: float
    """The exponent's 95% interval."""
    factor: float
    floor: float = 0.0
    additive: bool = False


class Target(Series):
    """How far a parameter can go, or must, for the precision to be kept."""

    target: float
    value: float | int | None
    """None if no value was found that keeps it."""
    estimate: float | None = None
    """About where the precision equals the target. `value` errs on the safe side of it."""
    broken_at: float | int | None = None
    """The nearest value that was seen not to keep it."""
    confirmation: Measurement | None = None
    """At that value, on draws that played no part in choosing it."""
    message: str = ""


class Measurements(Record):
    """One run of `qmlspec measure`."""

    format: int = 1
    created: str
    seed: int
    versions: dict[str, str]
    implementations: dict[str, Provenance]
    notices: list[str]
    errors: list[str]
    """Calls that raised, crashed or hung. Their inputs were left out."""
    finished: bool = True
    fits: list[Fit]
    targets: list[Target]
    measurements: list[Measurement]

    @property
    def status(self) -> int:
        """The exit status: 1 for an error or a target that was not met, 3 if work was lost."""
        if self.errors or any(target.value is None for target in self.targets):
            return 1
        return 0 if self.finished else 3


def read_measurements(path: Path | str) -> Measurements:
    """What `qmlspec measure --json` saved."""
    return read_versioned(path, Measurements, "file of measurements")
