"""Mutual information, in nats, counted over bins."""

from typing import NamedTuple

import numpy as np

from featsieve.arrays import Bytes, Floats, Ints
from featsieve.runtime.jit import inner_kernel, kernel

MOST_BINS = 64
# A column with no more values than this is taken as it is, a bin for each.
FEW_VALUES = 10


class Codes(NamedTuple):
    """Column j's bins are `codes[starts[j]:starts[j + 1]]`, all below `widths[j]`.

    Dense columns have one per row. Sparse ones list some `rows`, and the others are in bin 0.
    """

    starts: Ints
    rows: Ints
    codes: Bytes
    widths: Ints
    is_sparse: bool


@inner_kernel
def _find_tops(ordered: Floats, known: int, n_hidden: int, n_bins: int, tops: Floats) -> int:
    """Write the highest value of each bin but the last, and return how many those are."""
    n_distinct = 1
    for at in range(1, known):
        n_distinct += ordered[at] != ordered[at - 1]
    if n_distinct <= FEW_VALUES:
        n_bins = FEW_VALUES
    n_tops = first = bin_start = run_start = 0
    for at in range(1, known + 1):
        if at < known and ordered[at] == ordered[first]:
            continue
        # A run of equal values opens a bin if most of it lies past the end of the last one.
        run_end = at + n_hidden * (ordered[first] >= 0)
        room = (known + n_hidden - bin_start) / (n_bins - n_tops)
        overflows = (run_start + run_end) / 2 - bin_start > room or run_end - run_start >= room
        if first and n_tops + 1 < n_bins and (overflows or n_distinct <= n_bins):
            tops[n_tops], bin_start = ordered[first - 1], run_start
            n_tops += 1
        first, run_start = at, run_end
    return n_tops


@kernel
def cut_into_bins(values: Floats, ordered: Floats, n_rows: int, binned: Codes) -> None:
    """Give each column up to `widths[j]` bins of about equal size, and one for missing values.

    `ordered` is `values` sorted within columns, NaN last. Equal values share a bin, and zero is in
    bin 0. A column of fewer values than rows has a zero among them that stands for the rest too.
    """
    tops = np.empty(MOST_BINS)
    for j in range(len(binned.widths)):
        start, stop = binned.starts[j], binned.starts[j + 1]
        line, out, known = values[start:stop], binned.codes[start:stop], stop - start
        while known and np.isnan(ordered[start + known - 1]):
            known -= 1
        n_tops = _find_tops(ordered[start:stop], known, n_rows - len(line), binned.widths[j], tops)
        zero = 0
        for top in tops[:n_tops]:
            zero += top < 0
            for at in range(len(line)):
                out[at] += line[at] > top
        for at in range(len(line)):
            code = n_tops + 1 if np.isnan(line[at]) else out[at]
            out[at] = 0 if code == zero else zero if code == 0 else code
        binned.widths[j] = n_tops + 1 + (known < len(line))


@kernel
def counted_information(
    binned: Codes, other: Ints, weights: Floats, margin: Floats, start: int, out: Floats
) -> None:
    """The information between the levels `other` and each column from `start` on.

    `weights` sum to 1, and `margin` is their sum within each level.
    """
    n_levels = len(margin)
    joint = np.empty((binned.widths.max(), n_levels))
    for j in range(start, start + len(out)):
        codes = binned.codes[binned.starts[j] : binned.starts[j + 1]]
        for code in range(binned.widths[j]):
            for level in range(n_levels):
                joint[code, level] = margin[level] if binned.is_sparse and code == 0 else 0.0
        if binned.is_sparse:
            for at in range(len(codes)):
                row = binned.rows[binned.starts[j] + at]
                joint[codes[at], other[row]] += weights[row]
                joint[0, other[row]] -= weights[row]
        else:
            for row in range(len(codes)):
                joint[codes[row], np.uint64(other[row])] += weights[row]
        total = 0.0
        for code in range(binned.widths[j]):
            mass = 0.0
            for level in range(n_levels):
                mass += max(joint[code, level], 0.0)
            for level in range(n_levels):
                if joint[code, level] > 0:
                    total += joint[code, level] * np.log(joint[code, level] / mass / margin[level])
        out[j - start] = max(total, 0.0)
