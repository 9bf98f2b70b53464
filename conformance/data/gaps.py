"""Missing values: taking them out, and pointing out numbers that may stand for them."""

import re

import numpy as np

from qmlspec.conformance.data import limits
from qmlspec.conformance.data.cells import number
from qmlspec.conformance.data.draft import SPARSE, Draft, listed
from qmlspec.conformance.errors import UsageError
from qmlspec.spec.arrays import Array


def mark_codes(values: Array, missing: tuple[str, ...], stored: object = None) -> None:
    """Put NaN for each number among `missing`, however it was written, or rounded as `stored`."""
    for code in missing:
        value = number(code, ".")
        if value is not None or (value := number(code, ",")) is not None:
            if str(stored).lower() in ("float16", "float32"):
                value = float(np.array(value, str(stored).lower()))
            for block in blocks(values):
                block[block == value] = np.nan


def complete(draft: Draft) -> tuple[Array, list[str], list[str]]:
    """The values, names and notes, without mostly missing columns and then incomplete rows."""
    values, rows = draft.values, len(draft.values) - len(draft.totals)
    values[draft.totals] = np.nan
    known = sum((np.isfinite(block).sum(axis=0) for block in blocks(values)), np.zeros(1))
    gone = {name for names in draft.left_out.values() for name in names}
    sparse = [name for at, name in enumerate(draft.names) if 2 * known[at] < rows]
    draft.left_out[SPARSE] += [name for name in sparse if name not in gone]
    gone.update(sparse)
    kept = [at for at, name in enumerate(draft.names) if name not in gone]
    notes = [f"Left out {why}: {listed(names)}." for why, names in draft.left_out.items() if names]
    if not kept:
        raise UsageError(" ".join(["no column of numbers is left.", *notes]))
    values = _packed(values, kept)
    if not len(values):
        raise UsageError("every row has a missing or infinite value; --drop the emptiest columns")
    if len(values) < rows:
        notes.append(
            f"Left out {rows - len(values):,} of {rows:,} rows for a missing or infinite value."
        )
    names = [draft.names[at] for at in kept]
    return values, names, [*draft.notes, *notes, *_likely_codes(values, names)]


def blocks(values: Array) -> list[Array]:
    """Views of a few rows each."""
    step = 1 + limits.BLOCK // max(1, values.shape[1])
    return [values[start : start + step] for start in range(0, len(values), step)]


def _packed(values: Array, columns: list[int]) -> Array:
    """The complete rows of these columns, moved to the front of the same memory."""
    flat, size = values.reshape(-1), 0
    for block in blocks(values):
        block = block[:, columns]
        block = block[np.isfinite(block).all(axis=1)]
        flat[size : size + block.size] = block.ravel()
        size += block.size
    return flat[:size].reshape(-1, len(columns))


@np.errstate(over="ignore", invalid="ignore")
def _likely_codes(values: Array, names: list[str]) -> list[str]:
    """A column's least or greatest value, if it repeats or is all nines, and stands far off."""
    found: dict[float, list[tuple[str, int]]] = {}
    for extreme in values.min(axis=0), values.max(axis=0):
        rest = values != extreme
        counts = len(values) - rest.sum(axis=0)
        low = values.min(axis=0, where=rest, initial=np.inf)
        high = values.max(axis=0, where=rest, initial=-np.inf)
        far = np.maximum(low - extreme, extreme - high) > 2 * (high - low)
        only_negative = (extreme < 0) & (low >= 0) & (high > 2)
        for at in np.flatnonzero((low < high) & (extreme != 0) & (far | only_negative)):
            code = float(extreme[at])
            nines = re.fullmatch(r"-?99+(\.9+)?", f"{code:.15g}")
            if nines or (counts[at] > 1 and code.is_integer()):
                found.setdefault(code, []).append((names[at], counts[at]))
    return [
        f"Kept {code:.15g}, which may stand for a missing value: it is in "
        f"{'up to ' * (len(places) > 1)}{max(count for _, count in places):,} of {len(values):,} "
        f"rows of {listed([name for name, _ in places], 5)}. If so, give --missing={code:.15g}."
        for code, places in sorted(found.items(), key=lambda item: -len(item[1]))[:3]
    ]
