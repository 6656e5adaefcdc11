"""The quick way through columns that hold only plainly written numbers and gaps.

Many short columns are converted in one call, so that a wide table costs no more than a tall one.
"""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.arrays import Floats, Mask
from featsieve.files.numbers import Gaps, Mark

GROUP_CELLS = 1 << 16
PROBE_CELLS = 100
EXACT_IN_A_FLOAT = 2**53


def fill_plain_numbers(
    columns: Sequence[pa.ChunkedArray], values: Floats, gaps: Gaps, decimal: Mark
) -> Mask:
    """Write column j to `values[j]` where it is plain, and say which columns were."""
    done = np.zeros(len(columns), dtype=bool)
    step = max(GROUP_CELLS // max(values.shape[1], 1), 1)
    groups = [(start, min(start + step, len(columns))) for start in range(0, len(columns), step)]
    while groups:
        start, stop = groups.pop()
        cells = pa.chunked_array([c for column in columns[start:stop] for c in column.chunks])
        if (numbers := _numbers(cells, gaps, decimal)) is not None:
            np.concatenate(numbers, out=values[start:stop].reshape(-1))
            done[start:stop] = ~_may_be_codes(cells, values[start:stop])
        elif stop - start > 1:
            groups += _parts(start, stop)
    return done


def _parts(start: int, stop: int) -> list[tuple[int, int]]:
    step = max((stop - start) // 16, 1)
    return [(first, min(first + step, stop)) for first in range(start, stop, step)]


def _numbers(cells: pa.ChunkedArray, gaps: Gaps, decimal: Mark) -> list[Floats] | None:
    if cells.num_chunks > PROBE_CELLS:
        cells = pa.chunked_array([cells.combine_chunks()])
    for tidy in (False, True):
        # A failing cast is slow, so a few cells are tried before all.
        with suppress(pa.ArrowInvalid):
            _cast(cells[:PROBE_CELLS], gaps if tidy else None, decimal)
            numbers = _cast(cells, gaps if tidy else None, decimal)
            return [chunk.to_numpy(zero_copy_only=False) for chunk in numbers.chunks]
    return None


def _cast(cells: pa.ChunkedArray, gaps: Gaps | None, decimal: Mark) -> pa.ChunkedArray:
    if gaps is not None:
        cells = pc.ascii_trim_whitespace(cells)
        cells = pc.if_else(pc.is_in(cells, pa.array(gaps.among_numbers)), None, cells)
    if decimal == ",":
        # A point may mark thousands here, which is not plain: make it fail.
        cells = pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")
    return cells.cast(pa.float64())


def _may_be_codes(cells: pa.ChunkedArray, values: Floats) -> Mask:
    """Columns with a leading zero, or with more digits than a float holds, need a closer look."""
    starts_with_zero = np.asarray(pc.starts_with(cells, "0").fill_null(False))
    padded = starts_with_zero.reshape(values.shape) & (values >= 1)
    return np.asarray(padded.any(axis=1) | (np.fmax.reduce(values, axis=1) >= EXACT_IN_A_FLOAT))
