"""Sum the differences between rows over a band of columns, with the totals held in registers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from featsieve.arrays import Floats, Ints, Ints32
from featsieve.methods.relief.kernels.neighbours import Dense
from featsieve.runtime.jit import inner_kernel, instruction, kernel
from featsieve.runtime.prefetch import prefetch

BAND_BYTES = 256


@instruction
def band_sum(context: Any, bands: Any, rows: Any, factors: Any, out: Any, at: Any) -> Any:
    """out = the sum of factors[i] * |bands[own] - bands[first + rows[i]]| for start <= i < stop.

    `at` is (first, own, start, stop). All arrays are taken flat, `bands` as lines of BAND_BYTES.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bands, rows, factors, out = (
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[:4], arguments, strict=False)
        )
        first, own_at, start, stop = cgutils.unpack_tuple(builder, arguments[4])
        number, index = signature.args[0].dtype, start.type
        width = 8 * BAND_BYTES // number.bitwidth
        line = ir.VectorType(context.get_value_type(number), width)
        bits, places = (ir.VectorType(ir.IntType(n), width) for n in (number.bitwidth, 32))
        lines, no_sign = builder.bitcast(bands, line.as_pointer()), 2 ** (number.bitwidth - 1) - 1
        own = builder.load(builder.gep(lines, [own_at]), align=4)
        total = cgutils.alloca_once_value(builder, line(None))
        with cgutils.for_range_slice(builder, start, stop, index(1)) as (i, _):
            row = builder.add(first, builder.zext(builder.load(builder.gep(rows, [i])), index))
            signed = builder.fsub(own, builder.load(builder.gep(lines, [row]), align=4))
            unsigned = builder.and_(builder.bitcast(signed, bits), bits([no_sign] * width))
            factor = builder.load(builder.gep(factors, [i]))
            lone = builder.insert_element(line(None), factor, index(0))
            spread = builder.shuffle_vector(lone, lone, places(None))
            term = builder.fmul(spread, builder.bitcast(unsigned, line), flags=["contract"])
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        builder.store(builder.load(total), builder.bitcast(out, line.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.void(bands, rows, factors, out, at), build


@inner_kernel
def _copy(source: Floats, width: int, line: Floats) -> None:
    for j in range(width):
        line[j] = source[j]


@kernel
def sum_differences(
    dense: Dense,
    queries: Ints,
    others: Ints32,
    factors: Floats,
    first: int,
    band: Floats,
    sums: Floats,
) -> None:
    """The sums of factors[q, i] * |row queries[q] - row others[q, i]|, from column `first` on.

    `band` has a line for each row and two more. Its compact copy stays in the cache.
    """
    n_others, partial = others.shape[1], band[-1]
    for left in range(0, len(sums), BAND_BYTES // 8):
        width, total = min(len(sums) - left, BAND_BYTES // 8), band[-2]
        total[:] = 0
        for row in range(len(dense.rows)):
            _copy(dense.values[dense.rows[row], first + left :], width, band[row])
        for q in range(len(queries)):
            prefetch(dense.values, dense.rows[queries[q]], first + left + width, width)
            at = (0, queries[q], q * n_others, (q + 1) * n_others)
            band_sum(band, others, factors, partial, at)
            for j in range(BAND_BYTES // 8):
                total[j] += partial[j]
        _copy(total, width, sums[left:])
