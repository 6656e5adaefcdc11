"""Settle nearest neighbours exactly from approximate distances, and sum their differences."""

from typing import NamedTuple

import numpy as np

from featsieve.arrays import Floats, Ints, Ints32
from featsieve.runtime.jit import inner_kernel, inner_vector_kernel, kernel

EXCLUDED = 2**31 - 1
LANES = 128
TILE_ROWS, TILE_COLUMNS = 256, 256
# Distances closer than this are ties, so that the order of a float64 sum cannot pick a neighbour.
TIE = 2.0**-32


class Dense(NamedTuple):
    """Row r of the search is `values[rows[r]]`. A difference counts `scale` times."""

    values: Floats
    rows: Ints
    scale: Floats


class Search(NamedTuple):
    """Class c has rows `class_starts[c]` to `class_starts[c + 1]`. No row is a neighbour of the
    rows in its unit, which are `members[unit_starts[u]:unit_starts[u + 1]]`. Two coded distances
    from row r that differ by more than `slack[r]` are in the right order."""

    class_starts: Ints
    units: Ints
    unit_starts: Ints
    members: Ints
    slack: Ints


@inner_kernel
def _pivot(values: Ints32, size: int, k: int) -> int:
    """A value from the kth smallest to the next, by bisection, which needs no branch per value."""
    low, high, n_allowed = np.int32(EXCLUDED), np.int32(-1), np.int32(0)
    for at in range(size):
        low = min(low, values[at])
        high = max(high, values[at] if values[at] != EXCLUDED else np.int32(-1))
        n_allowed = np.int32(n_allowed + (values[at] != EXCLUDED))
    if n_allowed < k:
        return EXCLUDED - 1
    while low < high:
        middle, count = np.int32(low + (high - low) // 2), np.int32(0)
        for at in range(size):
            count = np.int32(count + (values[at] <= middle))
        if count == k:
            return int(middle)
        low, high = (low, middle) if count > k else (np.int32(middle + 1), high)
    return int(low)


@inner_kernel
def _collect(line: Ints32, k: int, slack: int, minima: Ints32, places: Ints, coded: Ints32) -> int:
    """Gather the entries of `line` that can be among its k smallest, and return how many.

    The kth smallest of the minima of interleaved lanes bounds the kth smallest entry.
    """
    n_lanes = min(len(minima), len(line))
    for lane in range(n_lanes):
        minima[lane] = line[lane]
    for start in range(n_lanes, len(line), len(minima)):
        part = line[start : start + n_lanes]
        for lane in range(len(part)):
            minima[lane] = min(minima[lane], part[lane])
    bound = min(_pivot(minima, n_lanes, k) + slack, EXCLUDED - 1)
    n_open = 0
    for lane in range(n_lanes):
        minima[np.uint64(n_open)], is_open = lane, minima[lane] <= bound
        n_open += is_open
    size = 0
    for start in range(0, len(line), len(minima)):
        for lane in range(n_open):
            at = start + minima[lane]
            if at < len(line):
                places[np.uint64(size)], coded[np.uint64(size)] = at, line[np.uint64(at)]
                size += line[np.uint64(at)] <= bound
    return size


@inner_vector_kernel
def _distance(dense: Dense, one: int, other: int) -> float:
    first, second = dense.values[dense.rows[one]], dense.values[dense.rows[other]]
    total, scale = 0.0, dense.scale
    for j in range(len(scale)):
        total += abs(first[j] - second[j]) * scale[j]
    return total


@inner_kernel
def _insert(distance: float, row: int, distances: Floats, rows: Ints, size: int) -> None:
    """Put a row into a list sorted by distance, then row, whose entry `size` may be lost."""
    at = size
    while at > 0 and (
        distances[at - 1] > distance + TIE
        or (distances[at - 1] >= distance - TIE and rows[at - 1] > row)
    ):
        distances[at], rows[at] = distances[at - 1], rows[at - 1]
        at -= 1
    distances[at], rows[at] = distance, row


@kernel
def settle(
    strip: Ints32, rest: Floats, queries: Ints, dense: Dense, search: Search, found: Ints32
) -> None:
    """found[q, c] = the rows of class c nearest to row `queries[q]`, in no order, then -1.

    `strip` has the coded distances. Only rows that it leaves in doubt are measured exactly, as
    the distance over the dense columns plus `rest[q]`, if that has any lines.
    """
    n_rows, k = len(dense.rows), found.shape[2]
    minima = np.empty(max(LANES, 4 * k), np.int32)
    places, coded = np.empty(n_rows + 1, np.intp), np.empty(n_rows + 1, np.int32)
    distances, nearest = np.empty(k + 1), np.empty(k + 1, np.intp)
    for q in range(len(queries)):
        unit, slack = search.units[queries[q]], search.slack[queries[q]]
        for at in range(search.unit_starts[unit], search.unit_starts[unit + 1]):
            strip[q, search.members[at]] = EXCLUDED
        for c in range(found.shape[1]):
            first = search.class_starts[c]
            line = strip[q, first : search.class_starts[c + 1]]
            size = _collect(line, k, slack, minima, places, coded)
            pivot = _pivot(coded, size, k)
            n_sure = n_doubtful = 0
            for at in range(size):
                if coded[at] < pivot - slack:
                    found[q, c, n_sure] = first + places[at]
                    n_sure += 1
                elif coded[at] <= pivot + slack:
                    places[n_doubtful] = first + places[at]
                    n_doubtful += 1
            wanted = k - n_sure
            for at in range(n_doubtful if wanted else 0):
                row, distance = places[at], 0.0
                if n_doubtful > wanted:
                    distance = _distance(dense, queries[q], row)
                    distance += rest[q, row] if len(rest) else 0.0
                _insert(distance, row, distances, nearest, min(at, wanted))
            for at in range(wanted):
                found[q, c, n_sure + at] = nearest[at] if at < n_doubtful else -1


@inner_vector_kernel
def _add_tile(
    dense: Dense, queries: Ints, others: Ints32, factors: Floats, top: int, left: int, out: Floats
) -> None:
    """Four pairs at a time, so that each sum is loaded and stored a quarter as often."""
    values, rows, n_others = dense.values, dense.rows, others.shape[1]
    for q in range(top, min(top + TILE_ROWS, len(queries))):
        own, near, times = values[rows[queries[q]], left:], others[q], factors[q]
        for i in range(0, n_others - 3, 4):
            a, b = values[rows[near[i]], left:], values[rows[near[i + 1]], left:]
            c, d = values[rows[near[i + 2]], left:], values[rows[near[i + 3]], left:]
            fa, fb, fc, fd = times[i], times[i + 1], times[i + 2], times[i + 3]
            for j in range(len(out)):
                x = own[j]
                out[j] += (
                    fa * abs(x - a[j])
                    + fb * abs(x - b[j])
                    + fc * abs(x - c[j])
                    + fd * abs(x - d[j])
                )
        for i in range(n_others - n_others % 4, n_others):
            a, fa = values[rows[near[i]], left:], times[i]
            for j in range(len(out)):
                out[j] += fa * abs(own[j] - a[j])


@kernel
def add_dense_differences(
    dense: Dense,
    queries: Ints,
    others: Ints32,
    factors: Floats,
    start: int,
    stop: int,
    sums: Floats,
) -> None:
    """Add factors[q, i] * |row queries[q] - row others[q, i]|, for some tiles of the work."""
    n_row_tiles = -(-len(queries) // TILE_ROWS)
    for tile in range(start, stop):
        left, top = tile // n_row_tiles * TILE_COLUMNS, tile % n_row_tiles * TILE_ROWS
        unscaled = np.zeros(min(TILE_COLUMNS, len(sums) - left))
        _add_tile(dense, queries, others, factors, top, left, unscaled)
        for j in range(len(unscaled)):
            sums[left + j] += unscaled[j] * dense.scale[left + j]
