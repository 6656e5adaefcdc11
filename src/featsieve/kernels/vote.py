"""Sum, class by class, how close rows are to all voters under a Laplacian kernel.

A tile of rows, a lane for each, is compared with the voters at once. The kernel is a product with a
factor per column, so leaving a column out divides by that factor. For a number it is exp(-|a - b|),
whose inverse is max(e^a e^-b, e^b e^-a) and needs no exponential in the loop.
"""

from typing import NamedTuple

import numpy as np

from featsieve.arrays import Ints, Ints32, Mask, Singles
from featsieve.kernels.lanes import N_LANES, Lanes, load, magnitude, spread, store, where
from featsieve.runtime.jit import inner_vector_kernel, vector_kernel

# Two levels of a category are as far apart as the two values of a flag are in rank.
LEVEL_DISTANCE = 0.5
# A voter past exp(-FAINTEST) is not heard, which keeps clear of denormal numbers. They are slow.
FAINTEST = 34.5
UNHEARD = 1e30
START, STOP, CLASS = range(3)


class Places(NamedTuple):
    """A line per column, filled up to whole tiles, with ranks or a category's codes."""

    lines: Singles
    is_category: Mask


class Voters(NamedTuple):
    """The first rows vote, in `runs` of one class that fit the cache. No row hears its own unit."""

    runs: Ints
    weights: Singles
    units: Ints32


@inner_vector_kernel
def _measure(places: Places, voters: Voters, tile: int, distances: Singles) -> Lanes:
    """Fill in the tile's distances to each voter, and return those to the nearest."""
    units, nearest = load(voters.units, tile), spread(np.float32(UNHEARD))
    for run in range(len(voters.runs)):
        start, stop = np.uint64(voters.runs[run, START]), np.uint64(voters.runs[run, STOP])
        for k in range(start, stop):
            store(distances, k, where(units == voters.units[k], spread(np.float32(UNHEARD)), 0))
        for j in range(len(places.lines)):
            line = places.lines[j]
            own = load(line, tile)
            if places.is_category[j]:
                for k in range(start, stop):
                    known = load(distances, k)
                    store(distances, k, where(own == line[k], known, known + LEVEL_DISTANCE))
            else:
                for k in range(start, stop):
                    store(distances, k, load(distances, k) + magnitude(own - line[k]))
        for k in range(start, stop):
            nearest = where(load(distances, k) < nearest, load(distances, k), nearest)
    return where(nearest < UNHEARD / 2, nearest, 0)


@inner_vector_kernel
def _fade(exponents: Lanes) -> Lanes:
    """exp(-x), as a short series for exp(-x / 32) that is squared five times."""
    x = where(exponents < FAINTEST, exponents, 0) * (1 / 32)
    series = 1 - x * (1 - x * (1 / 2 - x * (1 / 6 - x * (1 / 24 - x * (1 / 120 - x * (1 / 720))))))
    for _ in range(5):
        series = series * series
    return where(exponents < FAINTEST, series, 0)


@vector_kernel
def masses_by_width(
    places: Places, voters: Voters, rate: float, first_tile: int, masses: Singles
) -> None:
    """Add to `masses[w, c]` the votes of class c on some tiles, with the width halved w times.

    The nearest voter has a closeness of 1.
    """
    closeness, faintest = np.empty((len(voters.weights), N_LANES), np.float32), np.exp(-FAINTEST)
    for tile in range(masses.shape[2] // N_LANES):
        nearest = _measure(places, voters, first_tile + tile, closeness)
        for run in range(len(voters.runs)):
            start, stop = np.uint64(voters.runs[run, START]), np.uint64(voters.runs[run, STOP])
            for k in range(start, stop):
                store(closeness, k, _fade((load(closeness, k) - nearest) * rate))
            for halvings in range(len(masses)):
                out = masses[halvings, voters.runs[run, CLASS]]
                mass = load(out, tile)
                for k in range(start, stop):
                    near = load(closeness, k)
                    mass += near * voters.weights[k]
                    store(closeness, k, where(faintest < near * near, near * near, 0))
                store(out, tile, mass)


@vector_kernel
def masses_without_each(
    places: Places,
    voters: Voters,
    rate: float,
    powers: Singles,
    first_tile: int,
    masses: Singles,
) -> None:
    """Add to `masses[j, c]` the votes of class c on some tiles by all columns but j.

    `powers[j]` is e^x and e^-x, for the places x of a number times `rate`.
    """
    heard, undone = (
        np.empty((len(voters.weights), N_LANES), np.float32),
        np.exp(rate * LEVEL_DISTANCE),
    )
    for tile in range(masses.shape[2] // N_LANES):
        nearest = _measure(places, voters, first_tile + tile, heard)
        for run in range(len(voters.runs)):
            start, stop = np.uint64(voters.runs[run, START]), np.uint64(voters.runs[run, STOP])
            for k in range(start, stop):
                store(heard, k, _fade((load(heard, k) - nearest) * rate) * voters.weights[k])
            for j in range(len(masses)):
                out, line = masses[j, voters.runs[run, CLASS]], places.lines[j]
                mass, rising, falling = load(out, tile), powers[j, 0], powers[j, 1]
                if places.is_category[j]:
                    own = load(line, first_tile + tile)
                    for k in range(start, stop):
                        mass += load(heard, k) * where(
                            own == line[k], spread(np.float32(1)), undone
                        )
                else:
                    up, down = load(rising, first_tile + tile), load(falling, first_tile + tile)
                    for k in range(start, stop):
                        one, other = up * falling[k], down * rising[k]
                        mass += load(heard, k) * where(other < one, one, other)
                store(out, tile, mass)
