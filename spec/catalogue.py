"""A catalogue: operations and their claims, by name. A run carries the one that it checks."""

import functools
import importlib
import math
import pkgutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from qmlspec.spec.claims import Claim
from qmlspec.spec.operations import Operation


class Catalogue(Mapping[str, Operation[Any]]):
    """It never changes: `extended` makes another."""

    def __init__(self, operations: Iterable[Operation[Any]]) -> None:
        self._operations = {operation.name: operation for operation in operations}

    def __getitem__(self, name: str) -> Operation[Any]:
        return self._operations[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._operations)

    def __len__(self) -> int:
        return len(self._operations)

    @functools.cached_property
    def claims(self) -> dict[str, Claim]:
        """Every claim of every operation."""
        return {claim.name: claim for operation in self.values() for claim in operation.claims}

    def extended(
        self, operations: Iterable[Operation[Any]], claims: Iterable[Claim]
    ) -> "Catalogue":
        """With more operations, and more claims on any."""
        all_of_them = {operation.name: operation for operation in (*self.values(), *operations)}
        for claim in claims:
            old = all_of_them[claim.operation]
            all_of_them[claim.operation] = replace(old, claims=[*old.claims, claim])
        return Catalogue(all_of_them.values())


def _built_in() -> Iterator[Operation[Any]]:
    """The operations of every file in this folder, in the order of the files' `CHAPTER`."""
    names = [found.name for found in pkgutil.iter_modules([str(Path(__file__).parent)])]
    modules = [importlib.import_module(f"qmlspec.spec.{n}") for n in names if n != "errata"]
    for module in sorted(modules, key=lambda module: getattr(module, "CHAPTER", math.inf)):
        for value in list(vars(module).values()):
            if isinstance(value, Operation) and value.exact.__module__ == module.__name__:
                value.built_in = True
                yield value


OPERATIONS = Catalogue(_built_in())
CLAIMS = OPERATIONS.claims
