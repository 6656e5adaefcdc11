"""Cut columns into bins of about equal weight. Columns come in compressed (CSC) form."""

import numpy as np
from numpy.typing import NDArray

from featsieve.arrays import Floats, Ints, Mask
from featsieve.runtime.jit import checked_kernel, kernel


@kernel
def find_edges(
    starts: Ints, values: Floats, weights: Floats, max_bins: int, edges: Floats, n_edges: Ints
) -> None:
    """Write each column's edges, one column after another. Its values rise, with NaN last.

    An edge lies midway between two values. With no more values than bins, each has its own.
    """
    written = 0
    for column in range(len(n_edges)):
        start, stop = starts[column], starts[column + 1]
        while stop > start and np.isnan(values[stop - 1]):
            stop -= 1
        weight_left, steps_left = 0.0, 0
        for at in range(start, stop):
            weight_left += weights[at]
            steps_left += at > start and values[at] > values[at - 1]
        bins_left, in_bin = max_bins, 0.0
        for at in range(start, stop - 1):
            in_bin += weights[at]
            below, above = values[at], values[at + 1]
            if below == above:
                continue
            is_full = in_bin * bins_left >= weight_left * (1 - 1e-9)
            if bins_left > 1 and (is_full or steps_left < bins_left):
                middle = below / 2 + above / 2
                edges[written] = middle if below <= middle < above else below
                written += 1
                weight_left, in_bin, bins_left = weight_left - in_bin, 0.0, bins_left - 1
            steps_left -= 1
        n_edges[column] = max_bins - bins_left


@checked_kernel
def assign_codes(
    starts: Ints,
    values: Floats,
    first_edge: Ints,
    edges: Floats,
    nominal: Mask,
    codes: NDArray[np.uint16],
) -> None:
    """Give each value 1 + the number of its column's edges below it, and NaN 0.

    A nominal column's edges are its known levels, and any other level gets 0.
    """
    for column in range(len(nominal)):
        first, last = first_edge[column], first_edge[column + 1]
        for at in range(starts[column], starts[column + 1]):
            value, low, span = values[at], first, last - first
            while span > 1:
                half = span // 2
                low += half * (edges[low + half - 1] < value)
                span -= half
            if span:
                low += edges[low] < value
            unknown = nominal[column] and (low == last or edges[low] != value)
            codes[at] = 0 if unknown or np.isnan(value) else low - first + 1
