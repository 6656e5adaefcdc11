"""MultiSURF's neighbourhoods, and the sum of differences over them.

About a third of all pairs of rows are neighbours, so the sum costs as much as the distances. It
runs in float32 on bands of columns, with a band's running totals held in registers.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from featsieve.arrays import Floats, Ints, Ints32, Singles
from featsieve.runtime.jit import instruction, kernel, vector_kernel

BAND = 64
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


@instruction
def _band_sum(context: Any, bands: Any, rows: Any, factors: Any, out: Any, at: Any) -> Any:
    """out = the sum of factors[i] * |bands[own] - bands[first + rows[i]]| for start <= i < stop.

    `at` is (first, own, start, stop). All arrays are taken flat, `bands` as lines of BAND values.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bands, rows, factors, out = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:4], arguments, strict=False)
        )
        first, own_at, start, stop = cgutils.unpack_tuple(builder, arguments[4])
        line, bits = ir.VectorType(ir.FloatType(), BAND), ir.VectorType(ir.IntType(32), BAND)
        lines, index = builder.bitcast(bands, line.as_pointer()), start.type
        own = builder.load(builder.gep(lines, [own_at]), align=4)
        total = cgutils.alloca_once_value(builder, line(None))
        with cgutils.for_range_slice(builder, start, stop, index(1)) as (i, _):
            row = builder.add(first, builder.zext(builder.load(builder.gep(rows, [i])), index))
            signed = builder.fsub(own, builder.load(builder.gep(lines, [row]), align=4))
            unsigned = builder.and_(builder.bitcast(signed, bits), bits([0x7FFFFFFF] * BAND))
            factor = builder.load(builder.gep(factors, [i]))
            lone = builder.insert_element(line(None), factor, index(0))
            spread = builder.shuffle_vector(lone, lone, bits(None))
            term = builder.fmul(spread, builder.bitcast(unsigned, line), flags=["contract"])
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        builder.store(builder.load(total), builder.bitcast(out, line.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.void(bands, rows, factors, out, at), build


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
                _band_sum(bands, near.rows, near.factors, partial, at)
                for j in range(BAND):
                    out[j] += partial[j]
