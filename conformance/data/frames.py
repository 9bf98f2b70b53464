"""The numbers of a pandas data frame, or of a Parquet file by way of one."""

from pathlib import Path

import numpy as np
import pandas as pd

from qmlspec.conformance.data import limits
from qmlspec.conformance.data.cells import written
from qmlspec.conformance.data.columns import Tally, marks_of, not_a_number, parse
from qmlspec.conformance.data.draft import NOT_NUMBERS, SPARSE, TEXT, Draft, distinct
from qmlspec.conformance.data.gaps import mark_codes
from qmlspec.conformance.data.reading import Reading
from qmlspec.conformance.errors import UsageError


def read_parquet(path: Path, reading: Reading) -> Draft:
    import pyarrow
    from pyarrow import parquet

    try:
        with path.open("rb") as raw:
            file = parquet.ParquetFile(raw)
            limits.refuse_shape(file.metadata.num_rows, file.metadata.num_columns)
            # A list may hold any number of values in one row.
            groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
            chunks = (group.column(at) for group in groups for at in range(group.num_columns))
            limits.refuse_shape(sum(chunk.num_values for chunk in chunks), 1)
            frame = file.read().to_pandas()
    except (pyarrow.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise UsageError(f"this Parquet file is damaged: {error!r}") from error
    return read_frame(frame, reading)


def read_frame(frame: object, reading: Reading) -> Draft:
    """The index is no column. Numbers that are held as text are read as in CSV."""
    if not isinstance(frame, pd.DataFrame):
        raise UsageError(f"a path or a pandas data frame is needed, not {type(frame).__name__}")
    if frame.empty:
        raise UsageError("it has no rows or no columns")
    limits.refuse_shape(*frame.shape)
    headings = [" ".join(map(str, c)) if isinstance(c, tuple) else str(c) for c in frame.columns]
    names, draft, missing = distinct(headings), Draft(), frozenset(map(str.strip, reading.missing))
    draft.ask(reading.drop, names)
    columns: dict[str, pd.Series] = {}
    tallies: list[Tally] = []
    for name, (_, column) in zip(names, frame.items(), strict=True):
        if name in reading.drop:
            continue
        if column.dtype.kind in "biuf":
            columns[name] = column
        elif column.dtype.kind not in "OU":
            draft.left_out[NOT_NUMBERS].append(name)
        else:
            tally = Tally(name)
            tally.add(_cells(column, reading), range(1, len(frame) + 1), missing)
            if tally.is_text or tally.is_sparse:
                draft.left_out[TEXT if tally.is_text else SPARSE].append(name)
            else:
                columns[name] = column
                tallies.append(tally)
    found = marks_of(tallies, reading.decimal, ",", "row")
    marks = {tally.name: mark for tally, mark in zip(tallies, found, strict=True)}
    draft.names, draft.values = list(columns), np.empty((len(frame), len(columns)))
    for out, (name, column) in zip(draft.values.T, columns.items(), strict=True):
        if name in marks:
            cells = _cells(column, reading)
            out[:], words = parse(cells, marks[name], missing)
            if words:
                raise not_a_number(f"row {words[0] + 1}", name, cells[words[0]], marks[name])
        else:
            out[:] = column.to_numpy(float, na_value=np.nan)
        mark_codes(out[:, None], reading.missing, column.dtype)
    if draft.names[:1] == names[:1]:
        draft.leave_out_row_numbers(headings[0])
    return draft


def _cells(column: pd.Series, reading: Reading) -> list[str]:
    values = column.astype(object).where(column.notna(), None)
    return [written(value, reading.decimal or ".") for value in values]
