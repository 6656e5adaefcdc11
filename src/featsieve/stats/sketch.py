"""Fold a table's rows into a few signed sums, which roughly keep the angles between columns."""

from featsieve.arrays import Floats, Ints
from featsieve.runtime.jit import inner_kernel, kernel


@inner_kernel
def _add_four(
    values: Floats, rows: Ints, shift: Floats, scale: Floats, signs: Floats, sums: Floats, at: int
) -> None:
    """Four rows at once, so that the sums are stored a quarter as often. Absent ones count zero."""
    last, line, total = len(rows) - 1, sums[at], sums[-1]
    b, c, d = min(1, last), min(2, last), min(3, last)
    own = values[rows[0]], values[rows[b]], values[rows[c]], values[rows[d]]
    times = signs[0], signs[b] * (b == 1), signs[c] * (c == 2), signs[d] * (d == 3)
    for j in range(len(line)):
        signed = plain = 0.0
        for i in range(4):
            value = (own[i][j] - shift[j]) * scale[j]
            value = value if value == value else 0.0
            signed, plain = signed + times[i] * value, plain + abs(times[i]) * value
        line[j] += signed
        total[j] += plain


@kernel
def sketch_columns(
    values: Floats, rows: Ints, shift: Floats, scale: Floats, signs: Floats, sums: Floats
) -> None:
    """Add row `rows[i]`, shifted and scaled, to line i modulo the lines of `sums` but the last.

    The last line gets the plain total. A missing value counts as zero. Signs are 1 or -1.
    """
    n_lines = len(sums) - 1
    for at in range(min(n_lines, len(rows))):
        for i in range(at, len(rows), 4 * n_lines):
            _add_four(values, rows[i::n_lines], shift, scale, signs[i::n_lines], sums, at)
