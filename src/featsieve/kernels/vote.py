"""Sum, class by class, how close a row is to all others under a Laplacian kernel.

The kernel is a product with a factor per column. For a number that is exp(-|a - b|), which equals
min(e^a e^-b, e^b e^-a), so the loops need no exponential and a column can be divided out again.
"""

from typing import NamedTuple

import numpy as np

from featsieve.arrays import Ints, Ints32, Mask, Singles
from featsieve.runtime.jit import vector_kernel

# Squaring stays clear of denormal numbers, which are slow.
FAINTEST = np.float32(1e-15)


class Factors(NamedTuple):
    """A line per column. Numbers come as e^x in `rising` and e^-x in `falling`.

    A category has its codes in `rising`, and in `falling` the factor for unequal codes.
    """

    rising: Singles
    falling: Singles
    is_category: Mask


class Voters(NamedTuple):
    """Rows up to `class_starts[-1]` vote, sorted by class. No row hears its own unit."""

    class_starts: Ints
    weights: Singles
    units: Ints32


@vector_kernel
def _fill_closeness(factors: Factors, voters: Voters, row: int, line: Singles) -> None:
    """The kernel between `row` and each voter, scaled so that the nearest has 1."""
    own_unit = voters.units[row]
    for k in range(len(line)):
        line[k] = voters.units[k] != own_unit
    for j in range(len(factors.rising)):
        rising, falling = factors.rising[j], factors.falling[j]
        up, down = rising[row], falling[row]
        if factors.is_category[j]:
            for k in range(len(line)):
                line[k] *= np.float32(1) if rising[k] == up else down
        else:
            for k in range(len(line)):
                line[k] *= min(up * falling[k], down * rising[k])
    # Positive floats sort as their bits do, and a maximum of integers vectorises.
    bits, largest = line.view(np.int32), np.int32(0)
    for k in range(len(line)):
        largest = max(largest, bits[k])
    scale = np.float32(1) / max(np.int32(largest).view(np.float32), np.float32(1e-37))
    for k in range(len(line)):
        line[k] *= scale


@vector_kernel
def _halve_width(line: Singles) -> None:
    for k in range(len(line)):
        line[k] = line[k] * line[k] if line[k] > FAINTEST else np.float32(0)


@vector_kernel
def masses_by_width(factors: Factors, voters: Voters, rows: Ints, masses: Singles) -> None:
    """`masses[w, c, i]` is the vote of class c on `rows[i]`, with the width halved w times."""
    starts = voters.class_starts
    line = np.empty(starts[-1], np.float32)
    for i in range(len(rows)):
        _fill_closeness(factors, voters, rows[i], line)
        for halvings in range(len(masses)):
            for c in range(len(starts) - 1):
                mass = np.float32(0)
                for k in range(np.uint64(starts[c]), np.uint64(starts[c + 1])):
                    mass += line[k] * voters.weights[k]
                masses[halvings, c, i] = mass
            _halve_width(line)


@vector_kernel
def masses_without_each(
    widest: Factors, halvings: int, narrowed: Factors, voters: Voters, rows: Ints, masses: Singles
) -> None:
    """`masses[j, c, i]` is the vote of class c on `rows[i]` by all columns but j.

    `narrowed` is `widest` with the width halved `halvings` times.
    """
    starts = voters.class_starts
    line = np.empty(starts[-1], np.float32)
    for i in range(len(rows)):
        _fill_closeness(widest, voters, rows[i], line)
        for _ in range(halvings):
            _halve_width(line)
        for k in range(len(line)):
            line[k] *= voters.weights[k]
        for j in range(len(masses)):
            rising, falling = narrowed.rising[j], narrowed.falling[j]
            up, down = rising[rows[i]], falling[rows[i]]
            for c in range(len(starts) - 1):
                mass, begin, end = np.float32(0), np.uint64(starts[c]), np.uint64(starts[c + 1])
                if narrowed.is_category[j]:
                    undone = np.float32(1) / down
                    for k in range(begin, end):
                        mass += line[k] * (np.float32(1) if rising[k] == up else undone)
                else:
                    for k in range(begin, end):
                        mass += line[k] * max(up * falling[k], down * rising[k])
                masses[j, c, i] = mass
