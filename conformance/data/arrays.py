"""The numbers of a .npy file."""

from pathlib import Path

import numpy as np

from qmlspec.conformance.data import limits
from qmlspec.conformance.data.draft import NOT_NUMBERS, Draft
from qmlspec.conformance.data.gaps import mark_codes
from qmlspec.conformance.data.reading import Reading
from qmlspec.conformance.errors import UsageError


def read_npy(path: Path, reading: Reading) -> Draft:
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError, OverflowError) as error:
        raise UsageError(
            "this .npy file is damaged, or holds Python objects, which are never unpickled; "
            f"save an array of numbers ({error})"
        ) from error
    if not array.ndim or not array.size:
        raise UsageError(f"an array of shape {array.shape} is not a table")
    limits.refuse_shape(len(array), array[0].size * len(array.dtype.names or "1"))
    if array.dtype.names:
        fields = {name: array[name] for name in array.dtype.names}
    else:
        fields = {str(at): column for at, column in enumerate(array.reshape(len(array), -1).T, 1)}
    draft = Draft(notes=[f"Flattened each {array.shape[1:]} item to a row."] * (array.ndim > 2))
    draft.ask(reading.drop, list(fields))
    real = {name for name, each in fields.items() if each.dtype.kind in "biuf" and each.ndim == 1}
    if not real:
        raise UsageError(f"its values are of type {array.dtype}, and real numbers are needed")
    wanted = [name for name in fields if name not in reading.drop]
    draft.left_out[NOT_NUMBERS] += [name for name in wanted if name not in real]
    draft.names = [name for name in wanted if name in real]
    draft.values = np.empty((len(array), len(draft.names)))
    for column, name in zip(draft.values.T, draft.names, strict=True):
        column[:] = fields[name]
        mark_codes(column[:, None], reading.missing, fields[name].dtype)
    return draft
