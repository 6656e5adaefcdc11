"""Instructions for kernels that read text many bytes at a time."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from featsieve.runtime.jit import instruction

WORD_BYTES, COPIED_BYTES, MASK_BYTES = 8, 16, 64


def _pointer(context: Any, builder: Any, array: Any, arguments: Any, kind: Any) -> Any:
    data = context.make_array(array)(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer())


def _load(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    return builder.load(_pointer(context, builder, signature.args[0], arguments, kind), align=1)


@instruction
def copy_16(_: Any, text: Any, start: Any, target: Any, place: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.IntType(8), COPIED_BYTES)
        pointer = _pointer(context, builder, target, arguments[2:], vector)
        builder.store(_load(context, builder, signature, arguments, vector), pointer, align=1)

    return types.void(text, types.intp, target, types.intp), build


@instruction
def word_at(_: Any, text: Any, start: Any) -> Any:
    """Eight bytes as one number, with the first as its lowest."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _load(context, builder, signature, arguments, ir.IntType(64))

    return types.uint64(text, types.intp), build


@instruction
def matches_at(_: Any, text: Any, start: Any, byte: Any) -> Any:
    """A bit for each of 64 bytes, set where it is `byte`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), MASK_BYTES)
        places = ir.VectorType(ir.IntType(32), MASK_BYTES)
        lone = builder.insert_element(vector(None), arguments[2], places.element(0))
        wanted = builder.shuffle_vector(lone, lone, places(None))
        found = _load(context, builder, signature, arguments, vector)
        return builder.bitcast(builder.icmp_unsigned("==", found, wanted), ir.IntType(64))

    return types.uint64(text, types.intp, types.uint8), build


@instruction
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.uint64), build
