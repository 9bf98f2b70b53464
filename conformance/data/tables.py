"""A user's table, with a note for everything that was left out or changed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from qmlspec.conformance.data.draft import listed
from qmlspec.conformance.data.formats import read_file, read_in_memory
from qmlspec.conformance.data.gaps import blocks, complete
from qmlspec.conformance.data.reading import Reading, words
from qmlspec.conformance.errors import UsageError
from qmlspec.spec.arrays import Array

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Table:
    values: Array
    """n × d, float64 and finite."""
    columns: list[str]
    notes: list[str]
    """Sentences, free of control characters, that say how the file became `values`."""

    def scaled(self) -> "Table":
        """With η, the largest squared row norm, in [1, 100]: as it is, or else brought to 10."""
        largest = max(self.values.max(), -self.values.min())
        if not largest:
            raise UsageError("every value in the table is 0, so it cannot be scaled")
        shrunk = self.values / largest  # so that no square overflows
        norm = max(np.linalg.norm(block, axis=1).max() for block in blocks(shrunk))
        if 1 / norm <= largest <= 10 / norm:
            note = f"Not scaled: the largest squared row norm is {(largest * norm) ** 2:.4g}."
            return Table(self.values, self.columns, [*self.notes, note])
        factor = np.sqrt(10) / norm
        note = (
            f"Divided every value by {float(largest) / float(factor):.6g}, so that the largest "
            "squared row norm is 10."
        )
        shrunk *= factor
        return Table(shrunk, self.columns, [*self.notes, note])

    def standardised(self) -> "Table":
        """With each column at mean 0 and, unless it is constant, variance 1."""
        shifted = self.values - self.values[0]
        shifted /= np.where(shifted.any(axis=0), np.abs(shifted).max(axis=0), 1)
        shifted -= shifted.mean(axis=0)
        shifted /= np.where(shifted.any(axis=0), shifted.std(axis=0), 1)
        note = "Standardised each column to mean 0 and variance 1."
        return Table(shifted, self.columns, [*self.notes, note])


def read_table(
    source: "str | os.PathLike[str] | pd.DataFrame",
    drop: Sequence[str] = (),
    *,
    header: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    missing: Sequence[str | float] = (),
    sheet: str | None = None,
) -> Table:
    """The numeric columns of a table, in the rows that have them all.

    An option that is None is worked out from the file. Where that leaves two readings, or the
    table cannot be read, a UsageError names the cause and the option that settles it.

    Args:
        source: A data frame, or the path of a CSV, .csv.gz, .xlsx, Parquet or .npy file.
        drop: Columns to leave out. Without a header, columns are named "1", "2", …
        header: The line that names the columns, from 1, or 0 if none does.
        separator: The character between cells, or "tab" or "space".
        decimal: The decimal mark, "." or ",".
        missing: Further words or numbers that stand for a missing value, such as "***" or -200.
        sheet: The name of the sheet, in a workbook.
    """
    reading = Reading(words(drop), header, separator, decimal, words(missing), sheet)
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    try:
        draft = read_file(path, reading) if path else read_in_memory(source, reading)
        values, names, notes = complete(draft)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except UsageError as error:
        raise UsageError(f"{path or 'the table'}: {error}") from error
    read = f"Read {len(values):,} rows of {len(names):,} columns: {listed(names)}."
    return Table(values, names, [read, *notes])
