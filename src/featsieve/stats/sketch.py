"""Fold a table's rows into a few signed sums, which roughly keep the angles between columns."""

import numpy as np

from featsieve.arrays import Floats, Ints, Singles
from featsieve.runtime.jit import inner_kernel, kernel

N_LINES = 32


@inner_kernel
def _add_four(
    values: Floats,
    four: tuple[Ints, Floats],
    start: int,
    shift: Floats,
    scale: Floats,
    line: Floats,
    total: Floats,
) -> None:
    """Four rows at once, so that the sums are stored a quarter as often. Absent ones count zero."""
    (rows, signs), last = four, len(four[0]) - 1
    b, c, d = min(1, last), min(2, last), min(3, last)
    own = rows[0], rows[b], rows[c], rows[d]
    times = signs[0], signs[b] * (b == 1), signs[c] * (c == 2), signs[d] * (d == 3)
    for j in range(len(line)):
        signed = plain = 0.0
        for i in range(4):
            value = (values[np.uint64(own[i]), np.uint64(start + j)] - shift[j]) * scale[j]
            value = value if value == value else 0.0
            signed, plain = signed + times[i] * value, plain + abs(times[i]) * value
        line[j] += signed
        total[j] += plain


@kernel
def sketch_columns(
    values: Floats, rows: Ints, shift: Floats, scale: Floats, signs: Floats, start: int, stop: int
) -> Singles:
    """Row `rows[i]` of some columns, centred and times `signs[i]`, adds to line i modulo N_LINES.

    Each column then has unit length. A missing value counts as `shift`. Signs are 1 or -1.
    """
    shift, scale, width = shift[start:stop], scale[start:stop], stop - start
    lines, total, squares = np.zeros((N_LINES, width)), np.zeros(width), np.zeros(width)
    for at in range(N_LINES):
        for i in range(at, len(rows), 4 * N_LINES):
            four = rows[i::N_LINES], signs[i::N_LINES]
            _add_four(values, four, start, shift, scale, lines[at], total)
    for at in range(N_LINES):
        line, balance = lines[at], signs[at::N_LINES].sum() / len(rows)
        for j in range(width):
            line[j] -= balance * total[j]
            squares[j] += line[j] * line[j]
    sketch = np.empty((N_LINES, width), np.float32)
    for j in range(width):
        squares[j] = 1 / (np.sqrt(squares[j]) + 1e-300)
    for at in range(N_LINES):
        for j in range(width):
            sketch[at, j] = lines[at, j] * squares[j]
    return sketch
