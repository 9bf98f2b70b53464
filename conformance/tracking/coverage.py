"""Whether a result still covers all the inputs that it used to."""

from qmlspec.conformance.results.records import Result


def lost_coverage(old: Result, new: Result, *, same_corpus: bool) -> str | None:
    """How `new` covers less than `old`, if it does."""
    narrower = [
        f"{key} from {old.limits.get(key, 'any')} to {limit}"
        for key, limit in new.limits.items()
        if key not in old.limits or not _contains(limit, old.limits[key])
    ]
    if narrower:
        return "; ".join(narrower)
    if old.sealed and not new.sealed and new.calls:
        return "no longer sealed"
    if old.machine and not new.machine and not new.broken and new.calls:
        return "no longer runs on the machine"
    if new.restricted and not old.restricted:
        return "restricted to some inputs"
    if same_corpus and _ran_the_corpus(new) and len(new.samples) < len(old.samples):
        return f"corpus inputs from {len(old.samples)} to {len(new.samples)}"
    return None


def _ran_the_corpus(result: Result) -> bool:
    return result.finished and not result.broken and not result.capped


def _contains(outer: str, inner: str) -> bool:
    try:
        return all(
            any(start <= low and high <= end for start, end in _intervals(outer))
            for low, high in _intervals(inner)
        )
    except ValueError:
        return outer == inner


def _intervals(limit: str) -> list[tuple[float, float]]:
    """Read "0.01..0.5" or "{2, 4, 8}"."""
    if limit.startswith("{"):
        return [(float(value), float(value)) for value in limit.strip("{}").split(",") if value]
    low, high = limit.split("..")
    return [(float(low), float(high))]
