"""A starter adapter, written from the spec's declarations."""

import json
import textwrap
from collections.abc import Sequence
from typing import Any

from qmlspec.conformance.adapters.signature import contract
from qmlspec.conformance.errors import UsageError, did_you_mean
from qmlspec.conformance.render.catalogue import listed
from qmlspec.conformance.words import printable
from qmlspec.spec.catalogue import Catalogue
from qmlspec.spec.claims import Cost
from qmlspec.spec.operations import Operation, describe

HEADER = '''"""An adapter for qmlspec. Fill in each function, then run: {command}

`failure` is Δ, the probability with which the whole result may miss its bound, and `rng` is a
numpy Generator. Delete any keyword that you do not need. Add `size` to return that many
results in one call, and `meter` to have your query counts checked.
"""

__all__ = {names}

# If the code takes only some inputs, say which: a (low, high) range, or a set of values.
# LIMITS = {limits}
'''


def starter(names: Sequence[str], catalogue: Catalogue, command: str) -> str:
    """The source of an adapter with a function for each named operation. `command` checks it."""
    for name in names:
        if name not in catalogue:
            hint = did_you_mean(name, catalogue) or f"; choose from {', '.join(catalogue)}"
            raise UsageError(f"unknown operation {name!r}{hint}")
    operations = [catalogue[name] for name in dict.fromkeys(names)]
    first = operations[0]
    example: dict[str, object] = {name: set(values[:3]) for name, values in first.choices.items()}
    example = example or ({"precision": (0.01, 0.5)} if first.precisions else {"dimension": {2, 4}})
    header = HEADER.format(
        command=_in_docstring(command),
        names=json.dumps([operation.name for operation in operations], ensure_ascii=False),
        limits=str({first.name: example}).replace("'", '"'),
    )
    return "\n\n".join([header, *map(_function, operations)])


def _function(operation: Operation[Any]) -> str:
    alone = [c for c in operation.claims[1:] if not c.pairing and not isinstance(c, Cost)]
    lines = [
        describe(operation.exact),
        "",
        f"Takes {listed(operation.takes)}.",
        f"Returns {listed(operation.returns)}.",
        *(f"- {claim.statement}" for claim in alone),
    ]
    first, *rest = map(_in_docstring, lines)
    wrapped = (
        textwrap.fill(
            line, 100, initial_indent="    ", subsequent_indent="      ", break_long_words=False
        )
        for line in (f'"""{first}', *rest, '"""')
    )
    body = f'    raise NotImplementedError("call your code in {operation.name}")'
    return "\n".join([contract(operation), *wrapped, body, ""])


def _in_docstring(words: str) -> str:
    return printable(words).replace("\\", "\\\\").replace('"', '\\"')
