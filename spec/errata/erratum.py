"""An erratum, and the figures that establish it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from qmlspec.spec.operations import describe
from qmlspec.spec.outcomes import TOLERANCE


class Figure(NamedTuple):
    """A computed quantity, and what a statement requires of it."""

    quantity: str
    value: float
    relation: Literal["≤", "≥"]
    limit: float

    @property
    def holds(self) -> bool:
        excess = self.value - self.limit if self.relation == "≤" else self.limit - self.value
        return bool(excess <= TOLERANCE)


@dataclass(frozen=True)
class Counterexample:
    """An input, with the figures that the false statement and its correction speak of."""

    given: str
    stated: list[Figure]
    corrected: list[Figure]

    @property
    def stands(self) -> bool:
        """Whether the input refutes the statement, and satisfies the correction."""
        refuted = not any(figure.holds for figure in self.stated)
        return refuted and all(figure.holds for figure in self.corrected)


@dataclass(frozen=True)
class Erratum:
    """A false statement, and what is true in its place."""

    name: str
    statement: str
    correction: str
    run: Callable[[], Counterexample]
    source: str | None
    """The text in which it stands. None for a statement that is only tempting."""
    claim: str | None
    """The claim that holds implementations to the correction."""


def erratum(
    correction: str, *, source: str | None = None, claim: str | None = None
) -> Callable[[Callable[[], Counterexample]], Erratum]:
    """Declare an erratum: the function refutes the statement that is its docstring."""
    return lambda run: Erratum(run.__name__, describe(run), correction, run, source, claim)
