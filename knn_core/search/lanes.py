"""A short vector of numbers for numba kernels, which LLVM fits to the registers of whatever CPU it runs on.

Numba's own vectoriser neither keeps several running totals in registers nor turns a comparison into a bit
mask, and the searches need both. Lanes take `+ - * abs min max` with other lanes, or a number on the right.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from knn_core.runtime.compiling import compiled


def kernel(function: Any = None, **options: Any) -> Any:
    """Kernels allocate nothing, so they can do without reference counts, which threads would contend for."""
    return compiled(function, _nrt=False, **options) if function else partial(kernel, **options)


# A piece of a kernel: never called from Python, which saves compiling the wrappers for that.
inlined: Any = partial(
    njit, error_model="numpy", _nrt=False, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
)
# Callers leave out an intrinsic's first parameter, which type checkers cannot follow.
intrinsic: Any = extending.intrinsic
Lanes = Any


def aligned(shape: tuple[int, ...], dtype: type[np.floating]) -> np.ndarray:
    """An empty array that starts on a cache line, so that no load straddles two."""
    size = math.prod(shape)
    memory = np.empty(size + 16, dtype)
    return memory[-memory.ctypes.data % 64 // memory.itemsize :][:size].reshape(shape)


class _LanesType(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        number = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(number, lanes.count))


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, lanes: _LanesType) -> Any:
    if given == lanes:
        return value
    empty = context.get_value_type(lanes)(ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, given, lanes.dtype), ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), lanes.count)(None))


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """Every argument as lanes like the first."""
    pairs = zip(values, signature.args, strict=True)
    return [_as_lanes(context, builder, value, given, signature.args[0]) for value, given in pairs]


def _address(context: Any, builder: Any, signature: Any, values: Any, lanes: _LanesType) -> Any:
    """Where the first two arguments, an array and a tuple of indices, point."""
    array_type, index_types = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    pairs = zip(cgutils.unpack_tuple(builder, values[1]), index_types, strict=True)
    index = [context.cast(builder, value, given, types.intp) for value, given in pairs]
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, context.get_value_type(lanes).as_pointer())


def _call_llvm(builder: Any, name: str, value: Any) -> Any:
    """One of LLVM's one-argument functions, lane by lane."""
    full_name = f"llvm.{name}.v{value.type.count}{value.type.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(value.type, [value.type]), full_name
    )
    return builder.call(function, [value])


def _as_integers(builder: Any, value: Any, bits: int) -> Any:
    """Float lanes' bits, read as whole numbers of this size."""
    size = 32 if isinstance(value.type.element, ir.FloatType) else 64
    return builder.bitcast(value, ir.VectorType(ir.IntType(bits), value.type.count * size // bits))


def _define(function: Any, arguments: int, emit: Callable[..., Any]) -> None:
    def unary(lanes: Any) -> Any:
        return lanes if isinstance(lanes, _LanesType) else None

    def binary(lanes: Any, other: Any) -> Any:
        return unary(lanes)

    type_callable(function)(lambda context: unary if arguments == 1 else binary)
    lower_builtin(function, _LanesType, *[types.Any] * (arguments - 1))(
        lambda context, builder, *call: emit(builder, *_operands(context, builder, *call))
    )


_define(operator.add, 2, lambda builder, a, b: builder.fadd(a, b, flags=["contract", "nsz"]))
_define(operator.sub, 2, lambda builder, a, b: builder.fsub(a, b))
_define(operator.mul, 2, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_define(max, 2, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(min, 2, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(abs, 1, lambda builder, a: _call_llvm(builder, "fabs", a))


@intrinsic(prefer_literal=True)
def repeat(typing: Any, number: Any, count: Any) -> Any:
    """`count` lanes, a constant, that all hold `number`."""
    lanes = _LanesType(number, count.literal_value)
    return lanes(number, count), lambda context, builder, _, values: _as_lanes(
        context, builder, values[0], number, lanes
    )


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, index: Any, count: Any) -> Any:
    """`count` numbers, a constant, from `array[index]` on. They must all lie within the array."""
    lanes = _LanesType(array.dtype, count.literal_value)
    return lanes(array, index, count), lambda context, builder, *call: builder.load(
        _address(context, builder, call[0], call[1], lanes), align=1
    )


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, lanes), align=1)

    return (types.none(array, index, lanes), emit) if array.dtype == lanes.dtype else None


@intrinsic
def as_float64(typing: Any, lanes: Any) -> Any:
    wide = _LanesType(types.float64, lanes.count)
    return (
        wide(lanes),
        lambda context, builder, _, values: (
            values[0] if lanes == wide else builder.fpext(values[0], context.get_value_type(wide))
        ),
    )


@intrinsic
def at_most(typing: Any, lanes: Any, limit: Any) -> Any:
    """An int64 whose bit i says whether lane i is at most `limit`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        passed = builder.fcmp_ordered("<=", *_operands(context, builder, signature, values))
        return builder.zext(builder.bitcast(passed, ir.IntType(lanes.count)), ir.IntType(64))

    return types.int64(lanes, limit), emit


@intrinsic
def where_unequal(typing: Any, lanes: Any, other: Any, cost: Any) -> Any:
    """`cost` in the lanes that differ from `other`, and 0 in the rest."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b, costs = _operands(context, builder, signature, values)
        return builder.select(builder.fcmp_unordered("!=", a, b), costs, costs.type(None))

    return lanes(lanes, other, cost), emit


@intrinsic
def add_unequal_bits(typing: Any, counts: Any, lanes: Any, other: Any) -> Any:
    """Byte by byte, `counts` plus the number of bits in which `lanes` differ from `other`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        total, a, b = (
            _as_integers(builder, each, 8) for each in _operands(context, builder, signature, values)
        )
        return builder.bitcast(
            builder.add(total, _call_llvm(builder, "ctpop", builder.xor(a, b))), values[0].type
        )

    return counts(counts, lanes, other), emit


@intrinsic
def sum_of_bytes(typing: Any, counts: Any) -> Any:
    """Ordinary float32 lanes from the result of `add_unequal_bits`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = _as_integers(builder, values[0], 32)
        for shift, mask in (8, 0x00FF00FF), (16, 0xFFFF):
            low, high = words, builder.lshr(words, words.type(shift))
            words = builder.add(builder.and_(low, words.type(mask)), builder.and_(high, words.type(mask)))
        return builder.sitofp(words, values[0].type)

    return counts(counts), emit


@intrinsic
def add_pair_products(typing: Any, totals: Any, lanes: Any, other: Any) -> Any:
    """`totals`, read as int32, plus the two products of `lanes` and `other`, both read as pairs of int16."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        total, a, b = _operands(context, builder, signature, values)
        total, a, b = (_as_integers(builder, *each) for each in ((total, 32), (a, 16), (b, 16)))
        wide = ir.VectorType(ir.IntType(32), a.type.count)
        # LLVM knows this pattern, and makes one instruction of it.
        products = builder.mul(builder.sext(a, wide), builder.sext(b, wide))
        even, odd = (
            builder.shuffle_vector(products, products, total.type(list(range(first, wide.count, 2))))
            for first in (0, 1)
        )
        return builder.bitcast(builder.add(total, builder.add(even, odd)), values[0].type)

    return totals(totals, lanes, other), emit


@intrinsic
def as_number(typing: Any, totals: Any) -> Any:
    """Ordinary float32 lanes from the result of `add_pair_products`."""
    return totals(totals), lambda context, builder, _, values: builder.sitofp(
        _as_integers(builder, values[0], 32), values[0].type
    )


@intrinsic
def count_bits(typing: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(typing: Any, mask: Any) -> Any:
    """The position of the lowest set bit; 64 if there is none."""
    return types.int64(types.int64), lambda context, builder, _, values: builder.cttz(
        values[0], cgutils.false_bit
    )


@intrinsic
def leading_zeros(typing: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, values: builder.ctlz(
        values[0], cgutils.false_bit
    )


@intrinsic
def bits_of(typing: Any, number: Any) -> Any:
    """The 64 bits of a float64."""
    return types.uint64(types.float64), lambda context, builder, _, values: builder.bitcast(
        values[0], ir.IntType(64)
    )
