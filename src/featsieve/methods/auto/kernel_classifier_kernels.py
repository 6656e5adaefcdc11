"""Let reference rows predict the class of rows by their closeness under a Laplacian kernel.

A tile of rows, a lane for each, is compared with them at once. The kernel is a product with a
factor per column, so leaving a column out divides by that factor. For a number it is exp(-|a - b|),
whose inverse is max(e^a e^-b, e^b e^-a) and needs no exponential in the loop.
"""

from typing import NamedTuple

import numpy as np

from featsieve.arrays import Ints, Ints32, Mask, Singles
from featsieve.runtime.jit import inner_vector_kernel, vector_kernel
from featsieve.runtime.simd import (
    SIMD_WIDTH,
    Lanes,
    convert,
    load,
    reinterpret,
    spread,
    store,
    where,
)

# Two levels of a category are as far apart as the two values of a flag are in rank.
LEVEL_DISTANCE = 0.5
# A closeness under exp(-FAINTEST) is left out, which keeps clear of slow denormal numbers.
FAINTEST = 34.5
EXCLUDED = 1e30
# This share of each prediction is a blind guess, which bounds the cost of a wrong label.
DOUBT = 0.02
START, STOP, CLASS = range(3)


class Places(NamedTuple):
    """A line per column, filled up to whole tiles, with ranks or a category's codes.

    Leaving columns out needs `powers`: e^x and e^-x, for the ranks x in units of the width.
    """

    lines: Singles
    is_category: Mask
    powers: Singles


class References(NamedTuple):
    """The first rows, in `runs` of one class that fit the cache. None counts for its own unit."""

    runs: Ints
    weights: Singles
    units: Ints32


class Queries(NamedTuple):
    """Per row, filled up to whole tiles: its class, the weight of each class that votes on it, and
    what its log-likelihood counts for."""

    classes: Ints32
    class_totals: Singles
    weights: Singles


@inner_vector_kernel
def _magnitude(x: Lanes) -> Lanes:
    return reinterpret(reinterpret(x, np.int32) & 0x7FFFFFFF, np.float32)


@inner_vector_kernel
def _log(x: Lanes) -> Lanes:
    """From the exponent, and a series for the rest, which lies within a factor √2 of 1."""
    bits = reinterpret(x, np.int32)
    exponent = (bits - 0x3F3504F3) >> 23
    rest = reinterpret(bits - exponent * (1 << 23), np.float32)
    z = (rest - 1) / (rest + 1)
    series = 2 * z * (1 + z * z * (1 / 3 + z * z * (1 / 5 + z * z * (1 / 7))))
    return series + convert(exponent, np.float32) * np.log(2)


@inner_vector_kernel
def _measure(places: Places, references: References, tile: int, distances: Singles) -> Lanes:
    """Fill in the tile's distances to each reference row, and return those to the nearest."""
    units, nearest = load(references.units, tile), spread(np.float32(EXCLUDED))
    for run in range(len(references.runs)):
        start, stop = np.uint64(references.runs[run, START]), np.uint64(references.runs[run, STOP])
        for k in range(start, stop):
            store(
                distances, k, where(units == references.units[k], spread(np.float32(EXCLUDED)), 0)
            )
        for j in range(len(places.lines)):
            line = places.lines[j]
            own = load(line, tile)
            if places.is_category[j]:
                for k in range(start, stop):
                    known = load(distances, k)
                    store(distances, k, where(own == line[k], known, known + LEVEL_DISTANCE))
            else:
                for k in range(start, stop):
                    store(distances, k, load(distances, k) + _magnitude(own - line[k]))
        for k in range(start, stop):
            nearest = where(load(distances, k) < nearest, load(distances, k), nearest)
    return where(nearest < EXCLUDED / 2, nearest, 0)


@inner_vector_kernel
def _fade(exponents: Lanes) -> Lanes:
    """exp(-x), as a short series for exp(-x / 32) that is squared five times."""
    x = where(exponents < FAINTEST, exponents, 0) * (1 / 32)
    series = 1 - x * (1 - x * (1 / 2 - x * (1 / 6 - x * (1 / 24 - x * (1 / 120 - x * (1 / 720))))))
    for _ in range(5):
        series = series * series
    return where(exponents < FAINTEST, series, 0)


@inner_vector_kernel
def _sum_without(
    places: Places,
    j: int,
    tile: int,
    undone: float,
    closeness: Singles,
    start: np.uint64,
    stop: np.uint64,
) -> Lanes:
    """The summed `closeness` of some references, with column j's factor divided out."""
    mass = spread(np.float32(0))
    if places.is_category[j]:
        line = places.lines[j]
        own = load(line, tile)
        for k in range(start, stop):
            mass += load(closeness, k) * where(own == line[k], spread(np.float32(1)), undone)
    else:
        rising, falling = places.powers[0, j], places.powers[1, j]
        up, down = load(rising, tile), load(falling, tile)
        for k in range(start, stop):
            one, other = up * falling[k], down * rising[k]
            mass += load(closeness, k) * where(other < one, one, other)
    return mass


@vector_kernel
def _add_nats(
    queries: Queries, tile: int, masses: Singles, sharpnesses: Singles, nats: Singles
) -> None:
    """Add each row's log-likelihood to a line per sharpness. Uses up `masses`, a line per class."""
    top, classes = spread(np.float32(-np.inf)), load(queries.classes, tile)
    for c in range(len(masses)):
        logs = _log(load(masses, c) / load(queries.class_totals[c], tile) + 1e-30)
        store(masses, c, logs)
        top = where(top < logs, logs, top)
    for at in range(len(sharpnesses)):
        own = total = spread(np.float32(0))
        for c in range(len(masses)):
            odds = _fade((top - load(masses, c)) * sharpnesses[at])
            own, total = where(classes == c, odds, own), total + odds
        likelihood = (1 - DOUBT) * len(masses) * own / total + DOUBT
        store(nats, at, load(nats, at) + _log(likelihood) * load(queries.weights, tile))


@vector_kernel
def nats_by_setting(
    places: Places,
    references: References,
    queries: Queries,
    rate: float,
    sharpnesses: Singles,
    tiles: Ints,
    nats: Singles,
) -> None:
    """Add to `nats[w, s]` those of the tiles, with the width halved w times and sharpness s.

    The nearest reference row has a closeness of 1.
    """
    closeness, faintest = (
        np.empty((len(references.weights), SIMD_WIDTH), np.float32),
        np.exp(-FAINTEST),
    )
    for tile in tiles:
        nearest = _measure(places, references, tile, closeness)
        masses = np.zeros((len(nats), len(queries.class_totals), SIMD_WIDTH), np.float32)
        for run in range(len(references.runs)):
            start, stop = (
                np.uint64(references.runs[run, START]),
                np.uint64(references.runs[run, STOP]),
            )
            for k in range(start, stop):
                store(closeness, k, _fade((load(closeness, k) - nearest) * rate))
            for halvings in range(len(nats)):
                line = halvings * len(queries.class_totals) + references.runs[run, CLASS]
                mass = load(masses, line)
                for k in range(start, stop):
                    near = load(closeness, k)
                    mass += near * references.weights[k]
                    store(closeness, k, where(faintest < near * near, near * near, 0))
                store(masses, line, mass)
        for halvings in range(len(nats)):
            _add_nats(queries, tile, masses[halvings], sharpnesses, nats[halvings])


@vector_kernel
def nats_without_each(
    places: Places,
    references: References,
    queries: Queries,
    rate: float,
    sharpnesses: Singles,
    tiles: Ints,
    nats: Singles,
) -> None:
    """Add to `nats[j, s]` those of the tiles by all columns but j, with sharpness s."""
    closeness, undone = (
        np.empty((len(references.weights), SIMD_WIDTH), np.float32),
        np.exp(rate * LEVEL_DISTANCE),
    )
    for tile in tiles:
        nearest = _measure(places, references, tile, closeness)
        masses = np.zeros((len(nats), len(queries.class_totals), SIMD_WIDTH), np.float32)
        for run in range(len(references.runs)):
            start, stop = (
                np.uint64(references.runs[run, START]),
                np.uint64(references.runs[run, STOP]),
            )
            for k in range(start, stop):
                store(
                    closeness,
                    k,
                    _fade((load(closeness, k) - nearest) * rate) * references.weights[k],
                )
            for j in range(len(nats)):
                line = j * len(queries.class_totals) + references.runs[run, CLASS]
                mass = _sum_without(places, j, tile, undone, closeness, start, stop)
                store(masses, line, load(masses, line) + mass)
        for j in range(len(nats)):
            _add_nats(queries, tile, masses[j], sharpnesses, nats[j])
