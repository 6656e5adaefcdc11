"""Fold a table's rows into a few signed sums, which roughly keep the angles between columns."""

from featsieve.arrays import Floats, Ints
from featsieve.runtime.jit import kernel


@kernel
def sketch_columns(
    values: Floats, rows: Ints, shift: Floats, scale: Floats, signs: Floats, sums: Floats
) -> None:
    """Add row `rows[i]`, shifted and scaled, to line i modulo the lines of `sums` but the last.

    The last line gets the plain total. A missing value counts as zero.
    """
    total = sums[-1]
    for i in range(len(rows)):
        row, line, sign = values[rows[i]], sums[i % (len(sums) - 1)], signs[i]
        for j in range(len(row)):
            value = (row[j] - shift[j]) * scale[j]
            value = value if value == value else 0.0
            line[j] += sign * value
            total[j] += value
