"""MultiSURF's neighbourhoods, and the sum of differences over them.

About a third of all pairs of rows are neighbours, so the sum costs as much as the distances. It
runs in float32 on bands of columns, with a band's running totals held in registers.
"""

from typing import NamedTuple

import numpy as np

from featsieve.arrays import Floats, Ints, Ints32, Singles
from featsieve.methods.relief.kernels.bands import BAND_BYTES, band_sum
from featsieve.runtime.jit import kernel, vector_kernel

BAND = BAND_BYTES // 4
# Rows of a band that stay in the cache together. It also bounds the length of a float32 sum.
STRETCH = 512


class Targets(NamedTuple):
    """Two rows are a hit if their `values` differ by less than `tolerance`."""

    values: Floats
    tolerance: float
    units: Ints32
    shares: Floats


class Near(NamedTuple):
    """Line q has query q's neighbours in rising order, `ends[q, s]` of them up to stretch s."""

    rows: Ints32
    factors: Singles
    ends: Ints


@vector_kernel
def fill_bands(values: Floats, rows: Ints, low: Floats, scale: Floats, bands: Singles) -> None:
    """bands[b, r] = band b of (values[rows[r]] - low) * scale."""
    for r in range(len(rows)):
        for band in range(len(bands)):
            start, out = band * BAND, bands[band, r]
            source = values[rows[r], start : start + BAND]
            lows, scales = low[start : start + BAND], scale[start : start + BAND]
            for j in range(len(source)):
                out[j] = (source[j] - lows[j]) * scales[j]


@vector_kernel
def find_near(strip: Ints32, queries: Ints, targets: Targets, near: Near) -> None:
    """List the rows of other units that are over half a standard deviation nearer than the mean.

    The misses among them share the query's weight equally, and the hits its negative.
    """
    units, values, n_rows = targets.units, targets.values, len(targets.units)
    for q in range(len(queries)):
        line, rows, factors = strip[q], near.rows[q], near.factors[q]
        unit, own = units[queries[q]], values[queries[q]]
        count = total = squares = 0.0
        for row in range(n_rows):
            distance = np.float64(line[row]) if units[row] != unit else 0.0
            count += 1.0 if units[row] != unit else 0.0
            total += distance
            squares += distance * distance
        mean = total / max(count, 1.0)
        bound = np.int32(np.ceil(mean - np.sqrt(max(squares / max(count, 1.0) - mean**2, 0.0)) / 2))
        for row in range(n_rows):
            line[row] = (line[row] < bound) & (units[row] != unit)
        size = np.uint64(0)
        for stretch in range(near.ends.shape[1]):
            stop = min((stretch + 1) * STRETCH, n_rows)
            for other in range(np.uint64(stretch * STRETCH), np.uint64(stop)):
                rows[size] = other
                size += np.uint64(line[other])
            near.ends[q, stretch] = size
        n_near, n_hits = near.ends[q, -1], 0
        for at in range(n_near):
            is_hit = abs(values[np.uint32(rows[at])] - own) < targets.tolerance
            factors[at] = is_hit
            n_hits += is_hit
        hit = np.float32(-targets.shares[queries[q]] / max(n_hits, 1))
        miss = np.float32(targets.shares[queries[q]] / max(n_near - n_hits, 1))
        for at in range(n_near):
            factors[at] = hit if factors[at] else miss


@kernel
def add_differences(bands: Singles, queries: Ints, near: Near, sums: Floats) -> None:
    """Add to `sums`, a line per band, each neighbour's factor times its difference to the query."""
    n_rows, stride, partial = bands.shape[1], near.rows.shape[1], np.empty(BAND, np.float32)
    for band in range(len(bands)):
        first, out = band * n_rows, sums[band]
        for stretch in range(near.ends.shape[1]):
            for q in range(len(queries)):
                start = q * stride + (near.ends[q, stretch - 1] if stretch else 0)
                at = (first, first + queries[q], start, q * stride + near.ends[q, stretch])
                band_sum(bands, near.rows, near.factors, partial, at)
                for j in range(BAND):
                    out[j] += partial[j]
