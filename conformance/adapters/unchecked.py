"""What an adapter seems to offer, and would otherwise go unchecked without a word."""

from collections.abc import Iterator, Mapping
from typing import Any

from qmlspec.conformance.errors import did_you_mean
from qmlspec.spec.catalogue import Catalogue


def unchecked(description: Mapping[str, Any], operations: Catalogue) -> Iterator[str]:
    """A note on each such name in the reply to `describe`."""
    offered, listed = description["operations"], description.get("listed", ())
    others = {name: {} for name in offered if name not in operations} | description.get(
        "others", {}
    )
    missing = operations.keys() - offered.keys()
    settings = {setting for operation in operations.values() for setting in operation.settings}
    for name, member in sorted(others.items()):
        declared = [p["name"] for p in member.get("parameters") or () if p["name"] in settings]
        hint = did_you_mean(name.lower(), missing, 0.8)
        if name.startswith("_") or name in ("LIMITS", "SEALED"):
            continue
        if name.upper() in ("LIMIT", "LIMITS"):
            yield f"{name!r} is not read; did you mean 'LIMITS'?"
        elif name.upper() in ("SEAL", "SEALED") and not member:
            yield f"{name!r} is not read, so nothing was sealed; did you mean 'SEALED'?"
        elif name not in operations:
            if hint or declared or name in offered:
                takes = f" takes {declared[0]!r} but" if declared else ""
                yield f"{name!r}{takes} is not an operation, so it was not checked{hint}"
        elif name in listed:
            yield f"{name!r} is in __all__ but is no function, so it was not checked"
        elif declared or member.get("own"):
            yield f"{name!r} is not in __all__, so it was not checked"
