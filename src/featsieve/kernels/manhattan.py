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

from featsieve.arrays import Floats, Ints
from featsieve.runtime.jit import instruction, kernel, vector_kernel

PANEL = 32  # rows stored side by side, as one vector per column
QUERIES = 4  # rows compared with a panel at once, which is as many as the registers hold
SPAN = 256  # columns of a panel that stay in the fastest cache together

Codes = NDArray[np.uint16]
Sums = NDArray[np.int32]


@instruction
def _add_minima(context: Any, panel: Any, queries: Any, sums: Any, at: Any, run: Any) -> Any:
    """sums[q, r] += min(panel[column, r], queries[column, q]) over some columns.

    `at` has the flat start in each array, the number of columns, and the stride of `sums`.
    Sums stay in 16 bits for `run` columns at a time. A query code fills both halves of 32 bits,
    which a processor can spread over a vector as it loads them.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        panel, queries, sums = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:3], arguments, strict=False)
        )
        panel_at, query_at, sum_at, width, stride = cgutils.unpack_tuple(builder, arguments[3])
        run, index = arguments[4], width.type
        narrow = ir.VectorType(ir.IntType(16), PANEL)
        paired = ir.VectorType(ir.IntType(32), PANEL // 2)
        wide = ir.VectorType(ir.IntType(32), PANEL)

        def address(data: Any, start: Any, step: Any, times: Any, kind: Any) -> Any:
            offset = builder.add(start, builder.mul(step, times))
            return builder.bitcast(builder.gep(data, [offset]), kind.as_pointer())

        def smaller(first: Any, second: Any) -> Any:
            return builder.select(builder.icmp_unsigned("<", first, second), first, second)

        partial = [cgutils.alloca_once(builder, narrow) for _ in range(QUERIES)]
        with cgutils.for_range_slice(builder, index(0), width, run) as (start, _):
            for total in partial:
                builder.store(narrow(None), total)
            stop = smaller(builder.add(start, run), width)
            with cgutils.for_range_slice(builder, start, stop, index(1)) as (column, _):
                rows = builder.load(address(panel, panel_at, column, index(PANEL), narrow), align=2)
                for q, total in enumerate(partial):
                    first = builder.add(query_at, index(q))
                    code = builder.load(
                        address(queries, first, column, index(QUERIES), paired.element)
                    )
                    lone = builder.insert_element(paired(None), code, index(0))
                    spread = builder.bitcast(
                        builder.shuffle_vector(lone, lone, paired(None)), narrow
                    )
                    builder.store(builder.add(builder.load(total), smaller(rows, spread)), total)
            for q, total in enumerate(partial):
                line = address(sums, sum_at, stride, index(q), wide)
                widened = builder.zext(builder.load(total), wide)
                builder.store(builder.add(builder.load(line, align=4), widened), line, align=4)
        return context.get_dummy_value()

    return types.void(panel, queries, sums, at, run), build


@vector_kernel
def round_rows(
    values: Floats,
    rows: Ints,
    low: Floats,
    scale: Floats,
    panels: Codes,
    totals: Sums,
    errors: Floats,
) -> None:
    """Code (value - low) * scale for `rows`, and sum each row's codes and rounding errors."""
    n_columns = values.shape[1]
    lines = np.zeros((PANEL, SPAN), np.uint16)
    for panel in range(len(panels)):
        for start in range(0, n_columns, SPAN):
            width = min(SPAN, n_columns - start)
            lows, scales = low[start : start + width], scale[start : start + width]
            for lane in range(min(PANEL, len(rows) - panel * PANEL)):
                at = panel * PANEL + lane
                row, line = values[rows[at], start : start + width], lines[lane]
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


@kernel
def coded_distances(panels: Codes, totals: Sums, queries: Ints, run: int, strip: Sums) -> None:
    """strip[q, r] = the distance in codes between rows `queries[q]` and r.

    `strip` has a multiple of QUERIES lines, as long as all panels together.
    """
    n_panels, n_columns, _ = panels.shape
    n_tiles, stride = len(strip) // QUERIES, strip.shape[1]
    packed = np.zeros((n_tiles, SPAN, QUERIES), np.uint32)
    for start in range(0, max(n_columns, 1), SPAN):
        width = min(SPAN, n_columns - start)
        for q in range(len(queries)):
            source = panels[queries[q] // PANEL, start : start + width]
            lane, tile, place = (
                np.uint64(queries[q] % PANEL),
                packed[q // QUERIES],
                np.uint64(q % QUERIES),
            )
            for j in range(width):
                tile[j, place] = source[j, lane] * 0x10001
        for panel in range(n_panels):
            first = np.uint64(panel * PANEL)
            for tile_at in range(n_tiles):
                line = tile_at * QUERIES
                if start == 0:
                    for q in range(line, line + QUERIES):
                        for r in range(PANEL):
                            strip[np.uint64(q), first + np.uint64(r)] = 0
                at = (
                    (panel * n_columns + start) * PANEL,
                    tile_at * SPAN * QUERIES,
                    line * stride + panel * PANEL,
                    width,
                    stride,
                )
                _add_minima(panels, packed, strip, at, run)
    for q in range(len(queries)):
        distances, own = strip[q], totals[queries[q]]
        for r in range(stride):
            distances[r] = own + totals[r] - 2 * distances[r]


@kernel
def add_coded(distances: Floats, levels: float, strip: Sums) -> None:
    """Add exact distances to the strip, in its steps."""
    for q in range(len(distances)):
        line, exact = strip[q], distances[q]
        for r in range(len(exact)):
            line[r] = max(np.int32(line[r] + np.int32(np.rint(exact[r] * levels))), np.int32(0))
