"""Let a kernel ask for memory ahead of need, where the processor cannot foresee it."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from featsieve.arrays import Floats
from featsieve.runtime.jit import inner_kernel, instruction

FLOATS_PER_CACHE_LINE = 8


@instruction
def _prefetch_line(context: Any, array: Any, place: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        for_reading, second_level, as_data = map(cgutils.int32_t, (0, 2, 1))
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(function, [pointer, for_reading, second_level, as_data])

    return types.void(array, types.intp), build


@inner_kernel
def prefetch(values: Floats, row: int, first: int, width: int) -> None:
    """Some columns of a row. It is only a hint, so they may lie past the end."""
    for column in range(first, first + width + 1, FLOATS_PER_CACHE_LINE):
        _prefetch_line(values, row * values.shape[1] + column)
