"""The quick way through columns that hold only plainly written numbers and missing values.

Many short columns are converted in one call, so that a wide table costs no more than a tall one.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.arrays import LARGEST_EXACT_INTEGER, Floats, Mask
from featsieve.data.numbers import Mark, MissingSpellings
from featsieve.io.inference.number_kernels import MOST_DIGITS, read_short_decimals
from featsieve.runtime.bits import WORD_BYTES
from featsieve.runtime.jit import frozen
from featsieve.runtime.parallel import map_tasks

# Enough cells that the cost of a call to Arrow is small beside their conversion.
GROUP_CELLS = 1 << 17
PROBE_CELLS = 100
# A smaller table does not repay the loading of a kernel.
FEWEST_KERNEL_CELLS = 1_000_000
SPARE_WORD = pa.array([" " * WORD_BYTES])


def plain_numbers(
    columns: Mapping[str, pa.ChunkedArray], n_rows: int, missing: MissingSpellings, decimal: Mark
) -> list[pd.DataFrame]:
    """Frames that together hold the columns that are plain."""
    groups = _split(list(columns), max(GROUP_CELLS // max(n_rows, 1), 1))
    converted = map_tasks(_convert, groups, columns, missing, decimal) if groups else []
    return [frame for frames in converted for frame in frames]


def number_frames(
    values: Floats, names: Sequence[str], missing: MissingSpellings
) -> list[pd.DataFrame]:
    """Turn rows of `values` into columns: of integers where all are whole, and else of floats."""
    if missing.codes:
        values = np.where(np.isin(values, missing.codes), np.nan, values)
    is_whole = _all_whole(values[:, :PROBE_CELLS])
    if is_whole.any():
        is_whole = _all_whole(values)
    return [
        pd.DataFrame(
            (values if chosen.all() else values[chosen]).astype(dtype, copy=False).T,
            columns=[name for name, is_chosen in zip(names, chosen, strict=True) if is_chosen],
            copy=False,
        )
        for chosen, dtype in ((~is_whole, np.float64), (is_whole, np.int64))
        if chosen.any()
    ]


def _all_whole(values: Floats) -> Mask:
    is_exact = (values.max(axis=1) < LARGEST_EXACT_INTEGER) & (
        values.min(axis=1) > -LARGEST_EXACT_INTEGER
    )
    return np.asarray(is_exact & (np.rint(values) == values).all(axis=1))


def _split(names: list[str], size: int) -> list[list[str]]:
    return [names[start : start + size] for start in range(0, len(names), size)]


def _convert(
    columns: Mapping[str, pa.ChunkedArray],
    missing: MissingSpellings,
    decimal: Mark,
    names: list[str],
) -> list[pd.DataFrame]:
    cells = columns[names[0]]
    if len(names) > 1:
        chunks = [chunk for name in names for chunk in columns[name].chunks]
        cells = pa.chunked_array([pa.concat_arrays(chunks)])
    is_large = len(columns) * len(columns[names[0]]) >= FEWEST_KERNEL_CELLS
    numbers = (_numbers_by_kernel if is_large else _numbers)(cells, missing, decimal)
    if numbers is None:
        parts = _split(names, max(len(names) // 8, 1)) if len(names) > 1 else []
        return [frame for part in parts for frame in _convert(columns, missing, decimal, part)]
    values = numbers.reshape(len(names), -1)
    if (unsure := _may_be_codes(cells, values)).any():
        values, names = values[~unsure], [names[j] for j in np.flatnonzero(~unsure)]
    return number_frames(values, names, missing)


def _numbers_by_kernel(
    cells: pa.ChunkedArray, missing: MissingSpellings, decimal: Mark
) -> Floats | None:
    """As `_numbers`, which is left only the cells that are not short decimals."""
    head = pc.mean(pc.binary_length(cells[:PROBE_CELLS])).as_py()
    if cells.type != pa.string() or not head or head > MOST_DIGITS:
        return _numbers(cells, missing, decimal)
    numbers = np.empty(len(cells))
    for start in range(0, len(cells), GROUP_CELLS):
        part = pa.concat_arrays([*cells[start : start + GROUP_CELLS].chunks, SPARE_WORD])[:-1]
        _, starts, text = part.buffers()
        values, others = numbers[start : start + len(part)], np.empty(len(part), np.intp)
        starts = frozen(np.frombuffer(starts, np.int32, len(part) + 1), np.int32)
        text = frozen(np.frombuffer(text, np.uint8), np.uint8)
        others = others[: read_short_decimals(starts, text, ord(decimal), values, others)]
        if len(others):
            if (rest := _numbers(pa.chunked_array([part.take(others)]), missing, decimal)) is None:
                return None
            values[others] = rest
        if part.null_count:
            values[np.asarray(part.is_null())] = np.nan
    return numbers


def _numbers(cells: pa.ChunkedArray, missing: MissingSpellings, decimal: Mark) -> Floats | None:
    for tidy in (False, True):
        # A failing cast is slow, so a few cells are tried before all.
        with suppress(pa.ArrowInvalid):
            _cast(cells[:PROBE_CELLS], missing if tidy else None, decimal)
            numbers = _cast(cells, missing if tidy else None, decimal)
            return np.concatenate([c.to_numpy(zero_copy_only=False) for c in numbers.chunks])
    return None


def _cast(
    cells: pa.ChunkedArray, missing: MissingSpellings | None, decimal: Mark
) -> pa.ChunkedArray:
    if missing is not None:
        cells = pc.ascii_trim_whitespace(cells)
        cells = pc.if_else(pc.is_in(cells, pa.array(missing.among_numbers)), None, cells)
    if decimal == ",":
        # A point may mark thousands here, which is not plain: make it fail.
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")
    return cells.cast(pa.float64())


def _may_be_codes(cells: pa.ChunkedArray, values: Floats) -> Mask:
    """Columns with a leading zero, or with more digits than a float holds, need a closer look."""
    unsure: Mask = np.fmax.reduce(values, axis=1) >= LARGEST_EXACT_INTEGER
    could_be_whole = ~(values[:, :PROBE_CELLS] > np.floor(values[:, :PROBE_CELLS])).any(axis=1)
    if could_be_whole.any() and pc.max(pc.binary_length(cells)).as_py() not in (None, 1):
        starts_with_zero = np.asarray(pc.starts_with(cells, "0").fill_null(False))
        unsure |= (starts_with_zero.reshape(values.shape) & (values >= 1)).any(axis=1)
    return unsure
