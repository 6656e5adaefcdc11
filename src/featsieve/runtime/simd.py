"""Sixteen numbers that a kernel holds in registers and works on at once.

Lanes take Python's operators, with each other or with one number for all. They compile to portable
LLVM vectors, for loops that are too short or too branchy for the compiler to vectorise itself.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from featsieve.runtime.jit import instruction

SIMD_WIDTH = 16
Lanes: TypeAlias = Any

_COMPARISONS = {operator.le: "<=", operator.lt: "<", operator.ge: ">=", operator.eq: "=="}
# LLVM's instruction for whole numbers, and for floats.
_ARITHMETIC = {
    operator.add: ("add", "fadd"),
    operator.iadd: ("add", "fadd"),
    operator.sub: ("sub", "fsub"),
    operator.mul: ("mul", "fmul"),
    operator.truediv: ("sdiv", "fdiv"),
    operator.and_: ("and_", "and_"),
    operator.rshift: ("ashr", "ashr"),
}


class _LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        types.Type.__init__(self, f"Lanes({dtype})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        vector = ir.VectorType(manager[kind.dtype].get_value_type(), SIMD_WIDTH)
        models.PrimitiveModel.__init__(self, manager, kind, vector)


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: _LanesType) -> Any:
    if given == wanted:
        return value
    vector, places = context.get_value_type(wanted), ir.VectorType(ir.IntType(32), SIMD_WIDTH)
    number = context.cast(builder, value, given, wanted.dtype)
    lone = builder.insert_element(vector(None), number, places.element(0))
    return builder.shuffle_vector(lone, lone, places(None))


def _define(operation: Callable[[Any, Any], Any]) -> None:
    def result(first: Any, second: Any) -> _LanesType | None:
        kind = first if isinstance(first, _LanesType) else second
        if not isinstance(kind, _LanesType):
            return None
        return _LanesType(types.boolean) if operation in _COMPARISONS else kind

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = next(given for given in signature.args if isinstance(given, _LanesType))
        pairs = zip(arguments, signature.args, strict=True)
        both = [_as_lanes(context, builder, value, given, kind) for value, given in pairs]
        is_float = isinstance(kind.dtype, types.Float)
        if operation not in _COMPARISONS:
            return getattr(builder, _ARITHMETIC[operation][is_float])(*both)
        if is_float:
            return builder.fcmp_ordered(_COMPARISONS[operation], *both)
        compare = builder.icmp_signed if kind.dtype.signed else builder.icmp_unsigned
        return compare(_COMPARISONS[operation], *both)

    type_callable(operation)(lambda _: result)
    for operands in (
        (_LanesType, _LanesType),
        (_LanesType, types.Number),
        (types.Number, _LanesType),
    ):
        lower_builtin(operation, *operands)(build)


for _operation in (*_COMPARISONS, *_ARITHMETIC):
    _define(_operation)


def _pointer(context: Any, builder: Any, array: Any, arguments: Any) -> Any:
    data = context.make_array(array)(context, builder, arguments[0]).data
    lines = builder.bitcast(data, context.get_value_type(_LanesType(array.dtype)).as_pointer())
    return builder.gep(lines, [arguments[1]])


@instruction
def load(_: Any, array: Any, line: Any) -> Any:
    """A line of an array that has SIMD_WIDTH numbers in each."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, array, arguments), align=1)

    return _LanesType(array.dtype)(array, types.intp), build


@instruction
def store(_: Any, array: Any, line: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _pointer(context, builder, array, arguments), align=1)

    return types.void(array, types.intp, _LanesType(array.dtype)), build


@instruction
def spread(_: Any, number: Any) -> Any:
    """The same number in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_lanes(context, builder, arguments[0], number, signature.return_type)

    return _LanesType(number)(number), build


@instruction
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rest = _as_lanes(context, builder, arguments[2], otherwise, chosen)
        return builder.select(arguments[0], arguments[1], rest)

    return chosen(mask, chosen, otherwise), build


@instruction
def reinterpret(_: Any, lanes: Any, dtype: Any) -> Any:
    """The same bits as another type of the same size."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))

    return _LanesType(dtype.dtype)(lanes, dtype), build


@instruction
def convert(_: Any, lanes: Any, dtype: Any) -> Any:
    """Bytes to int32, int32 to float32, or float32 to int32 by rounding towards zero."""
    name = {types.uint8: "zext", types.int32: "sitofp", types.float32: "fptosi"}[lanes.dtype]

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, name)(arguments[0], context.get_value_type(signature.return_type))

    return _LanesType(dtype.dtype)(lanes, dtype), build


@instruction
def first_true(_: Any, mask: Any) -> Any:
    """The first lane in which `mask` holds, or SIMD_WIDTH."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.IntType(SIMD_WIDTH))
        return builder.zext(builder.cttz(bits, cgutils.false_bit), cgutils.intp_t)

    return types.intp(mask), build


@instruction
def highest(_: Any, lanes: Any) -> Any:
    """The largest of some floats."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, places, step = arguments[0], ir.VectorType(ir.IntType(32), SIMD_WIDTH), SIMD_WIDTH
        while step := step // 2:
            order = places([lane ^ step for lane in range(SIMD_WIDTH)])
            others = builder.shuffle_vector(values, values, order)
            values = builder.select(builder.fcmp_ordered(">", values, others), values, others)
        return builder.extract_element(values, places.element(0))

    return lanes.dtype(lanes), build
