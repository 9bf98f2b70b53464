"""One input to an operation."""

from __future__ import annotations

import functools
import hashlib
import inspect
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from qmlspec.spec.arrays import Array, Rng
from qmlspec.spec.parts import Part

if TYPE_CHECKING:
    from qmlspec.spec.operations import Operation

Value = TypeVar("Value")
SomeCase = TypeVar("SomeCase", bound="Case")


@dataclass(frozen=True, eq=False)
class Case:
    """The data and settings of a call. Each is an attribute too: `case.v`, `case.epsilon`.

    A subclass lists them for type checkers, and can stand as an operation's `takes`: a field
    that is `Annotated` with a `Part` is an argument, and any other is a setting.
    """

    operation: Operation[Any] = field(repr=False)
    data: Mapping[str, Any]
    settings: Mapping[str, Any]
    derived: dict[object, Any] = field(default_factory=dict, repr=False)

    if not TYPE_CHECKING:  # so that a misspelt field is a type error

        def __getattr__(self, name: str) -> Any:
            for values in (vars(self).get("data", {}), vars(self).get("settings", {})):
                if name in values:
                    return values[name]
            known = ", ".join([*vars(self).get("data", ()), *vars(self).get("settings", ())])
            raise AttributeError(f"the case has no {name!r}, only {known}")

    @classmethod
    def parts(cls) -> dict[str, Part]:
        """The arguments that the class declares, those of its bases first."""
        bases = [base for base in reversed(cls.__mro__) if base not in Case.__mro__]
        fields = [inspect.get_annotations(base, eval_str=True) for base in bases]
        return {
            name: hint.__metadata__[0]
            for own in fields
            for name, hint in own.items()
            if hasattr(hint, "__metadata__")
        }

    def but(self, **changes: Any) -> Self:
        """The same case with some data or settings replaced."""
        settings = {name: changes.get(name, old) for name, old in self.settings.items()}
        if changes.keys().isdisjoint(self.data):
            return type(self)(self.operation, self.data, settings, self.derived)
        data = {name: changes.get(name, old) for name, old in self.data.items()}
        return type(self)(self.operation, data, settings)

    def rounded(self, digits: int, names: Iterable[str] = ()) -> Self | None:
        """With the named arguments, or all, rounded to so many digits of their largest entry."""
        takes = self.operation.takes
        return self.changed({n: takes[n].rounded(self.data[n], digits) for n in names or takes})

    def changed(self, data: Mapping[str, Any]) -> Self | None:
        """With other data, normalised as its types ask. None if that is not well formed."""
        takes = self.operation.takes
        with np.errstate(all="ignore"):
            case = self.but(**{name: takes[name].normalised(value) for name, value in data.items()})
        return case if case.well_formed else None

    @property
    def failure(self) -> float:
        """Δ, the probability with which the answer may miss its bound."""
        if "failure" not in self.settings:
            raise AttributeError("failure")
        return float(self.settings["failure"])

    @property
    def well_formed(self) -> bool:
        """Whether each argument is of its type, and axes of one name have one length."""
        takes = self.operation.takes
        if any(v is not None and np.ndim(v) != len(takes[n].axes) for n, v in self.data.items()):
            return False
        return all(takes[name].holds(value, self.sizes) for name, value in self.data.items())

    @property
    def reals(self) -> list[Array]:
        """Each argument as real numbers."""
        return [self.operation.takes[name].reals(value) for name, value in self.data.items()]

    @property
    def exact(self) -> Any:
        """The exact answer."""
        return _exact(self)

    @property
    def sizes(self) -> dict[str, int]:
        """The length of each named axis."""
        return _sizes(self)

    @property
    def answer_shapes(self) -> tuple[tuple[int, ...], ...]:
        """The shape of each part of an answer."""
        return _answer_shapes(self)

    def scale(self, setting: str) -> float:
        """The size against which a precision is coarse or fine."""
        return _scales(self)[setting]

    @property
    def precision(self) -> float | None:
        """The finest precision asked for, over its scale."""
        precisions = self.operation.precisions
        return min((self.settings[name] / self.scale(name) for name in precisions), default=None)

    def rng(self) -> Rng:
        """Randomness that depends on the data alone, and is the same on any machine."""
        return np.random.default_rng(zlib.crc32(repr(self.outline).encode()))

    @property
    def outline(self) -> list[tuple[tuple[int, ...], str]]:
        """Each argument's shape and rough size. Machines round differently, but agree on these."""
        return [(array.shape, f"{np.sum(array**2):.3e}") for array in self.reals]

    @functools.cached_property
    def key(self) -> tuple[bytes, tuple[Any, ...]]:
        """Equal for equal inputs."""
        return _digest(self), tuple(self.settings.values())


def per_case(function: Callable[[SomeCase], Value]) -> Callable[[SomeCase], Value]:
    """Compute a function of a case's data, and not of its settings, only once."""

    @functools.wraps(function)
    def cached(case: SomeCase) -> Value:
        if function not in case.derived:
            case.derived[function] = function(case)
        value: Value = case.derived[function]
        return value

    return cached


@per_case
def _exact(case: Case) -> Any:
    return case.operation.exact(*case.data.values())


@per_case
def _sizes(case: Case) -> dict[str, int]:
    sizes: dict[str, int] = {}
    for name, part in case.operation.takes.items():
        sizes |= part.sizes(case.data[name])
    return sizes


@per_case
def _answer_shapes(case: Case) -> tuple[tuple[int, ...], ...]:
    sizes = case.sizes | {axis: length(case) for axis, length in case.operation.axes.items()}
    return tuple(part.shape(sizes) for part in case.operation.returns.values())


@per_case
def _scales(case: Case) -> dict[str, float]:
    return {name: float(scale(case)) or 1.0 for name, scale in case.operation.precisions.items()}


@per_case
def _digest(case: Case) -> bytes:
    digest = hashlib.blake2b(digest_size=12)
    for array in case.reals:
        digest.update(repr(array.shape).encode() + array.tobytes())
    return digest.digest()
