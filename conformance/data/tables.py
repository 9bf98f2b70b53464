"""A user's table, from CSV or .npy, with a note for everything that was left out or changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from qmlspec.conformance.data.delimited import listed, read_delimited, refuse_unknown
from qmlspec.conformance.errors import UsageError
from qmlspec.spec.arrays import Array

MOST_CSV_BYTES = 250_000_000
MOST_VALUES = 200_000_000
MOST_COLUMNS = 20_000
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive, such as .xlsx or .npz",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"PAR1": "a Parquet file",
    b"\x80\x04": "a pickle, which could run code",
    b"\x80\x05": "a pickle, which could run code",
}


@dataclass(frozen=True)
class Table:
    values: Array
    """n × d, float64 and finite."""
    columns: list[str]
    notes: list[str]
    """Sentences, free of control characters, that say how the file became `values`."""

    def scaled(self) -> "Table":
        """With η, the largest squared row norm, in [1, 100]: as it is, or else brought to 10."""
        largest = np.abs(self.values).max()
        if not largest:
            raise UsageError("every value in the table is 0, so it cannot be scaled")
        shrunk = self.values / largest  # so that no square overflows
        norm = np.linalg.norm(shrunk, axis=1).max()
        if 1 / norm <= largest <= 10 / norm:
            note = f"Not scaled: the largest squared row norm is {(largest * norm) ** 2:.4g}."
            return Table(self.values, self.columns, [*self.notes, note])
        factor = np.sqrt(10) / norm
        note = (
            f"Divided every value by {float(largest) / float(factor):.6g}, so that the largest "
            "squared row norm is 10."
        )
        return Table(shrunk * factor, self.columns, [*self.notes, note])

    def standardised(self) -> "Table":
        """With each column at mean 0 and, unless it is constant, variance 1."""
        shifted = self.values - self.values[0]
        shifted /= np.where(shifted.any(axis=0), np.abs(shifted).max(axis=0), 1)
        shifted -= shifted.mean(axis=0)
        shifted /= np.where(shifted.any(axis=0), shifted.std(axis=0), 1)
        note = "Standardised each column to mean 0 and variance 1."
        return Table(shifted, self.columns, [*self.notes, note])


def read_table(
    path: Path,
    drop: Sequence[str] = (),
    *,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    missing: Sequence[str] = (),
    sheet: str | None = None,
) -> Table:
    """The numeric columns, but for those named in `drop`, of the rows that have them all."""
    try:
        return _complete(*_columns(Path(path), list(drop)))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error


def _columns(path: Path, drop: list[str]) -> tuple[dict[str, Array], list[str]]:
    size = path.stat().st_size
    if not path.is_file():
        raise UsageError("this is not a regular file")
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(np.lib.format.MAGIC_PREFIX):
        return _read_npy(path, drop)
    for magic, kind in _OTHER_FORMATS.items():
        if start.startswith(magic):
            raise UsageError(f"this is {kind}; save the table as CSV or .npy")
    if size > MOST_CSV_BYTES:
        raise UsageError(f"CSV is read up to {MOST_CSV_BYTES // 10**6} MB; save it as .npy")
    return read_delimited(path, drop)


def _read_npy(path: Path, drop: list[str]) -> tuple[dict[str, Array], list[str]]:
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError, OverflowError) as error:
        raise UsageError(
            "this .npy file is damaged, or holds Python objects, which are never unpickled; "
            f"save an array of numbers ({error})"
        ) from error
    if not array.ndim or not array.size:
        raise UsageError(f"an array of shape {array.shape} is not a table")
    width = array[0].size * len(array.dtype.names or "1")
    if len(array) * width > MOST_VALUES or width > MOST_COLUMNS:
        raise UsageError(
            f"{len(array):,} × {width:,} is past the limits of {MOST_VALUES:,} values and "
            f"{MOST_COLUMNS:,} columns"
        )
    notes = [f"Flattened each {array.shape[1:]} item to a row."] * (array.ndim > 2)
    if array.dtype.names:
        fields = {name: array[name] for name in array.dtype.names}
    else:
        fields = {str(at): column for at, column in enumerate(array.reshape(len(array), -1).T, 1)}
    refuse_unknown(drop, list(fields))
    real = [
        name for name, field in fields.items() if field.dtype.kind in "biuf" and field.ndim == 1
    ]
    if not real:
        raise UsageError(f"its values are of type {array.dtype}, and real numbers are needed")
    for why, names in ("as asked", drop), ("as not numbers", sorted(fields.keys() - set(real))):
        notes += [f"Left out {why}: {listed(names)}."] * bool(names)
    return {name: fields[name] for name in real if name not in drop}, notes


def _complete(columns: dict[str, Array], notes: list[str]) -> Table:
    """Leave out the columns that are mostly missing, then the rows that miss anything."""
    sparse = [name for name, column in columns.items() if np.isfinite(column).mean() < 0.5]
    if sparse:
        notes.append(f"Left out as more than half missing: {listed(sparse)}.")
    names = [name for name in columns if name not in sparse]
    if not 0 < len(names) <= MOST_COLUMNS:
        raise UsageError(f"{len(names):,} columns of numbers; 1 to {MOST_COLUMNS:,} are needed")
    values = np.stack([columns[name] for name in names], axis=1, dtype=float)
    whole = np.isfinite(values).all(axis=1)
    if not whole.any():
        raise UsageError("every row has a missing or infinite value")
    if not whole.all():
        notes.append(
            f"Left out {np.sum(~whole):,} of {len(whole):,} rows for a missing or infinite value."
        )
        values = values[whole]
    read = f"Read {len(values):,} rows of {len(names):,} columns: {listed(names)}."
    return Table(values, names, [read, *notes])
