"""Manhattan distances between rows rounded to 16-bit codes, many at a time.

|a - b| = a + b - 2 min(a, b), so only sums of minima are needed. The processor takes a minimum
and a sum for a whole vector of rows in two instructions, without ever summing across a vector.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from featsieve.arrays import Floats, Ints, Ints32
from featsieve.runtime.jit import inner_kernel, instruction, kernel, vector_kernel

PANEL = 32  # rows stored side by side, as one vector per column
QUERIES = 4  # rows compared with a panel at once, which is as many as the registers hold
SPAN = 128  # columns of a panel that stay in the fastest cache together

NARROW = ir.VectorType(ir.IntType(16), PANEL)
PAIRED = ir.VectorType(ir.IntType(32), PANEL // 2)
WIDE = ir.VectorType(ir.IntType(32), PANEL)

Codes = NDArray[np.uint16]


def lines_for(n_queries: int) -> int:
    """How many lines a strip needs."""
    return QUERIES * -(-n_queries // QUERIES)


def _vector_at(builder: Any, data: Any, offset: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), kind.as_pointer())


def _spread(builder: Any, value: Any, kind: Any) -> Any:
    lone = builder.insert_element(kind(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(lone, lone, kind(None))


@instruction
def _subtract_minima(context: Any, panel: Any, queries: Any, sums: Any, at: Any, run: Any) -> Any:
    """sums[q, r] -= 2 * min(panel[column, r], queries[column, q]) over some columns.

    `at` has the flat start in each array, the number of columns, and the stride of `sums`.
    Minima are added in 16 bits for `run` columns at a time. A query's code fills both halves of
    32 bits, which a processor can spread over a vector as it loads them.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        panel, queries, sums = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:3], arguments, strict=False)
        )
        panel_at, query_at, sum_at, width, stride = cgutils.unpack_tuple(builder, arguments[3])
        run, index = arguments[4], width.type

        def smaller(first: Any, second: Any) -> Any:
            return builder.select(builder.icmp_unsigned("<", first, second), first, second)

        partial = [cgutils.alloca_once(builder, NARROW) for _ in range(QUERIES)]
        with cgutils.for_range_slice(builder, index(0), width, run) as (start, _):
            for total in partial:
                builder.store(NARROW(None), total)
            stop = smaller(builder.add(start, run), width)
            with cgutils.for_range_slice(builder, start, stop, index(1)) as (column, _):
                offset = builder.mul(column, index(PANEL))
                rows = builder.load(
                    _vector_at(builder, panel, builder.add(panel_at, offset), NARROW), align=2
                )
                codes = builder.gep(queries, [builder.add(query_at, offset)])
                for q, total in enumerate(partial):
                    code = builder.load(builder.gep(codes, [index(q)]))
                    spread = builder.bitcast(_spread(builder, code, PAIRED), NARROW)
                    builder.store(builder.add(builder.load(total), smaller(rows, spread)), total)
            for q, total in enumerate(partial):
                line = _vector_at(
                    builder, sums, builder.add(sum_at, builder.mul(stride, index(q))), WIDE
                )
                once = builder.zext(builder.load(total), WIDE)
                lowered = builder.sub(builder.load(line, align=4), builder.add(once, once))
                builder.store(lowered, line, align=4)
        return context.get_dummy_value()

    return types.void(panel, queries, sums, at, run), build


@vector_kernel
def round_rows(
    values: Floats,
    rows: Ints,
    first: int,
    low: Floats,
    scale: Floats,
    panels: Codes,
    totals: Ints32,
    errors: Floats,
) -> None:
    """Code (value - low) * scale from column `first` on; sum each row's codes and errors."""
    n_columns = len(low)
    lines = np.zeros((PANEL, SPAN), np.uint16)
    for panel in range(len(panels)):
        for start in range(0, n_columns, SPAN):
            width = min(SPAN, n_columns - start)
            lows, scales = low[start : start + width], scale[start : start + width]
            for lane in range(min(PANEL, len(rows) - panel * PANEL)):
                at = panel * PANEL + lane
                row, line = values[rows[at], first + start :], lines[lane]
                total, error = np.int32(0), 0.0
                for j in range(width):
                    exact = (row[j] - lows[j]) * scales[j]
                    code = np.int32(exact + 0.5)
                    line[j] = code
                    total = np.int32(total + code)
                    error += abs(exact - code)
                totals[at] += total
                errors[at] += error
            out = panels[panel, start : start + width]
            for j in range(width):
                for lane in range(PANEL):
                    out[j, lane] = lines[lane, j]


@instruction
def _start_tile(context: Any, strip: Any, line: Any, first: Any, own: Any, totals: Any) -> Any:
    """strip[line + q, first + r] = own[line + q] + totals[first + r]."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        strip, own, totals = (
            context.make_array(signature.args[at])(context, builder, arguments[at])
            for at in (0, 3, 4)
        )
        line, first = arguments[1:3]
        stride = builder.extract_value(strip.shape, 1)
        theirs = builder.load(_vector_at(builder, totals.data, first, WIDE), align=4)
        for q in range(QUERIES):
            row = builder.add(line, line.type(q))
            mine = _spread(builder, builder.load(builder.gep(own.data, [row])), WIDE)
            place = _vector_at(
                builder, strip.data, builder.add(builder.mul(row, stride), first), WIDE
            )
            builder.store(builder.add(mine, theirs), place, align=4)
        return context.get_dummy_value()

    return types.void(strip, line, first, own, totals), build


@inner_kernel
def _pack_queries(panels: Codes, queries: Ints, start: int, packed: NDArray[np.uint32]) -> None:
    width, first = min(SPAN, panels.shape[1] - start), queries[0]
    if first % PANEL == 0 and queries[-1] - first == len(queries) - 1:
        codes = panels[first // PANEL, start:]
        for j in range(width):
            for lane in range(PANEL):
                packed[j, lane] = np.uint32(codes[j, lane]) * np.uint32(0x10001)
        return
    for q in range(len(queries)):
        for j in range(width):
            packed[j, q] = panels[queries[q] // PANEL, start + j, queries[q] % PANEL] * 0x10001


@kernel
def coded_distances(panels: Codes, totals: Ints32, queries: Ints, run: int, strip: Ints32) -> None:
    """strip[q, r] = the distance in codes between rows `queries[q]` and r.

    `queries` are at most PANEL rising row numbers. `strip` has a multiple of QUERIES lines, each
    as long as all panels together.
    """
    n_panels, n_columns, _ = panels.shape
    packed, own = np.zeros((SPAN, PANEL), np.uint32), np.zeros(PANEL, np.int32)
    for q in range(len(queries)):
        own[q] = totals[queries[q]]
    for start in range(0, max(n_columns, 1), SPAN):
        _pack_queries(panels, queries, start, packed)
        width, stride = min(SPAN, n_columns - start), strip.shape[1]
        for panel in range(n_panels):
            first = panel * PANEL
            for line in range(0, len(strip), QUERIES):
                if start == 0:
                    _start_tile(strip, line, first, own, totals)
                at = (
                    (panel * n_columns + start) * PANEL,
                    line,
                    line * stride + first,
                    width,
                    stride,
                )
                _subtract_minima(panels, packed, strip, at, run)


@kernel
def add_coded(distances: Floats, levels: float, strip: Ints32) -> None:
    """Add exact distances to the strip, in its steps."""
    for q in range(len(distances)):
        line, exact = strip[q], distances[q]
        for r in range(len(exact)):
            line[r] = max(np.int32(line[r] + np.int32(np.rint(exact[r] * levels))), np.int32(0))
