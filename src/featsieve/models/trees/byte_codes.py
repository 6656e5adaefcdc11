"""Give each value of a column a byte that keeps its order."""

import numpy as np

from featsieve.arrays import Bytes, Floats, Ints
from featsieve.runtime.jit import kernel

N_CODES = 256


@kernel
def code_columns(
    starts: Ints, values: Floats, order: Ints, first: Ints, codes: Bytes, low: Floats, high: Floats
) -> None:
    """Column j is `values[starts[j]:starts[j + 1]]`, which that part of `order` sorts.

    Up to N_CODES distinct values get a code each, and more share them evenly. Code c of column
    j stands for the values from `low[first[j] + c]` to `high[first[j] + c]`.
    """
    for column in range(len(starts) - 1):
        start, size = starts[column], starts[column + 1] - starts[column]
        n_distinct = 1
        for rank in range(start + 1, start + size):
            n_distinct += values[start + order[rank]] != values[start + order[rank - 1]]
        # Zero always has a code of its own, which can take two more.
        step = 1.0 if n_distinct <= N_CODES else (N_CODES - 2) / n_distinct
        code, n_seen, share, previous = -1, 0, -1, np.nan
        for rank in range(size):
            at = start + order[start + rank]
            value = values[at]
            if value != previous:
                if int(n_seen * step) > share or value == 0 or previous == 0:
                    code, share = code + 1, int(n_seen * step)
                    low[first[column] + code] = value
                n_seen += 1
            high[first[column] + code] = previous = value
            codes[at] = code
