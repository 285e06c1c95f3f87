"""A short vector of floats that numba keeps in SIMD registers.

Compilers vectorise only innermost loops, and a matrix product needs its outer ones in registers.
`Lanes` values take ordinary arithmetic, powers and the functions below; LLVM maps them onto whatever the
processor has. Each intrinsic gets its arguments' types, and returns its signature and what generates its code.
"""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

# Four sums of this width must fit in the registers, with room to spare.
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
BYTES = 256 if "+avx512f" in _FEATURES else 64
CACHE_LINE = 64  # bytes
FUSED = ("contract",)  # lets a product and a sum become one instruction

type Vector = Any  # a value of the type `Lanes`, inside a kernel


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        element = ir.FloatType() if dtype.bitwidth == 32 else ir.DoubleType()
        self.vector = ir.VectorType(element, BYTES * 8 // dtype.bitwidth)
        self.integers = ir.VectorType(ir.IntType(dtype.bitwidth), self.vector.count)
        self.limits = np.finfo(dtype.name)
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Of array[row, column], for the first three arguments."""
    kind = signature.args[0]
    index = [context.cast(builder, args[i], signature.args[i], types.intp) for i in (1, 2)]
    array = context.make_array(kind)(context, builder, args[0])
    return cgutils.get_item_pointer(context, builder, kind, array, index)


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """A number of the type `kind` in every lane. A vector stays as it is."""
    if kind == lanes:
        return value
    scalar = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(lanes.vector(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes.vector.count)(None))


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """The lanes that start at array[row, column]."""
    lanes = Lanes(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args)
        return builder.load(builder.bitcast(address, lanes.vector.as_pointer()), align=1)

    return lanes(array, row, column), generate


@intrinsic
def repeat(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """array[row, column] in every lane."""
    lanes = Lanes(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = builder.load(_address(context, builder, signature, args))
        return _broadcast(context, builder, value, array.dtype, lanes)

    return lanes(array, row, column), generate


@intrinsic
def store(typing: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    """Write lanes, or one number into every lane, from array[row, column] on."""
    lanes = Lanes(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), lanes.vector.as_pointer())
        builder.store(_broadcast(context, builder, args[3], value, lanes), address, align=1)

    return types.none(array, row, column, value), generate


@intrinsic
def prefetch(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """Ask for the lanes at array[row, column] to be brought into the cache. They need not exist."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = cgutils.voidptr_t
        integer = ir.IntType(32)
        address = builder.bitcast(_address(context, builder, signature, args), pointer)
        kind = ir.FunctionType(ir.VoidType(), [pointer, integer, integer, integer])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        to_read = integer(0)
        into_second_level = integer(2)
        as_data = integer(1)
        for offset in range(0, BYTES, CACHE_LINE):
            builder.call(function, [builder.gep(address, [integer(offset)]), to_read, into_second_level, as_data])

    return types.none(array, row, column), generate


@intrinsic
def unzip(typing: Any, first: Any, second: Any) -> Any:
    """The even and the odd numbers of two vectors laid end to end: real and imaginary parts."""
    count = first.vector.count
    return _shuffles(first, range(0, 2 * count, 2), range(1, 2 * count, 2))


@intrinsic
def interleave(typing: Any, even: Any, odd: Any) -> Any:
    """The inverse of `unzip`."""
    count = even.vector.count
    order = [index for lane in range(count) for index in (lane, count + lane)]
    return _shuffles(even, order[:count], order[count:])


def _shuffles(lanes: Lanes, *orders: Iterable[int]) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        indices = ir.VectorType(ir.IntType(32), lanes.vector.count)
        vectors = [builder.shuffle_vector(*args, indices(list(order))) for order in orders]
        return context.make_tuple(builder, signature.return_type, vectors)

    return types.UniTuple(lanes, len(orders))(lanes, lanes), generate


@intrinsic
def sqrt(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"llvm.sqrt.v{lanes.vector.count}f{lanes.dtype.bitwidth}"
        kind = ir.FunctionType(lanes.vector, [lanes.vector])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return lanes(lanes), generate


@intrinsic
def at_least(typing: Any, lanes: Any, least: Any) -> Any:
    """The larger of each lane and `least`, which also takes the place of NaN."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bound = _broadcast(context, builder, args[1], least, lanes)
        return builder.select(builder.fcmp_ordered(">", args[0], bound), args[0], bound)

    return lanes(lanes, least), generate


def _define(function: Callable[..., Any], instruction: str) -> None:
    """Let an operator take two vectors, or a vector and a number."""

    @type_callable(function)
    def infer(typing: Any) -> Any:
        return lambda a, b: next((kind for kind in (a, b) if isinstance(kind, Lanes)), None)

    @lower_builtin(function, Lanes, Lanes)
    @lower_builtin(function, Lanes, types.Number)
    @lower_builtin(function, types.Number, Lanes)
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        a = _broadcast(context, builder, args[0], signature.args[0], signature.return_type)
        b = _broadcast(context, builder, args[1], signature.args[1], signature.return_type)
        return getattr(builder, instruction)(a, b, flags=FUSED)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@intrinsic
def clip(typing: Any, lanes: Any, least: Any, most: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        low = _broadcast(context, builder, args[1], least, lanes)
        high = _broadcast(context, builder, args[2], most, lanes)
        return _clip(builder, args[0], low, high)

    return lanes(lanes, least, most), generate


@intrinsic
def log(typing: Any, lanes: Any) -> Any:
    """The natural logarithm of positive, normal numbers."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _log(builder, args[0], lanes)

    return lanes(lanes), generate


@type_callable(operator.pow)
def _infer_power(typing: Any) -> Any:
    return lambda x, exponent: x if isinstance(x, Lanes) else None


@lower_builtin(operator.pow, Lanes, types.Number)
def _power(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """xʸ = 2^(y · log x / log 2)"""
    lanes = signature.return_type
    y = _broadcast(context, builder, args[1], signature.args[1], lanes)
    y_over_log_two = builder.fmul(y, lanes.vector(1 / math.log(2)))
    return _exp2(builder, builder.fmul(_log(builder, args[0], lanes), y_over_log_two), lanes)


def _log(builder: Any, x: Any, lanes: Lanes) -> Any:
    """With x written 2ᵉ·m for m near 1: log x = e·log 2 + 2·artanh(s), where s = (m − 1) / (m + 1)."""
    floats = lanes.vector
    mantissa_bits = lanes.integers(lanes.limits.nmant)
    bits = builder.bitcast(x, lanes.integers)
    least_m_bits = builder.bitcast(floats(math.sqrt(0.5)), lanes.integers)
    e = builder.ashr(builder.sub(bits, least_m_bits), mantissa_bits)
    m = builder.bitcast(builder.sub(bits, builder.shl(e, mantissa_bits)), floats)
    s = builder.fdiv(builder.fsub(m, floats(1.0)), builder.fadd(m, floats(1.0)))

    terms = 5 if lanes.limits.bits == 32 else 10
    coefficients = [2 / (2 * term + 1) for term in range(terms)]
    log_m = builder.fmul(s, _polynomial(builder, builder.fmul(s, s), coefficients), flags=FUSED)
    log_power_of_two = builder.fmul(builder.sitofp(e, floats), floats(math.log(2)), flags=FUSED)
    return builder.fadd(log_power_of_two, log_m, flags=FUSED)


def _exp2(builder: Any, x: Any, lanes: Lanes) -> Any:
    """2ˣ = 2ⁿ·2ʳ, where n is the whole number nearest to x. The result is kept among the normal numbers."""
    floats = lanes.vector
    integers = lanes.integers
    bias = lanes.limits.maxexp - 1  # of the exponent's bits
    x = _clip(builder, x, floats(2.0 - bias), floats(bias))
    biased_n = builder.fptosi(builder.fadd(x, floats(bias + 0.5)), integers)
    r = builder.fsub(x, builder.sitofp(builder.sub(biased_n, integers(bias)), floats))

    terms = 8 if lanes.limits.bits == 32 else 14
    two_to_r = _polynomial(builder, r, [math.log(2) ** term / math.factorial(term) for term in range(terms)])
    two_to_n = builder.bitcast(builder.shl(biased_n, integers(lanes.limits.nmant)), floats)
    return builder.fmul(two_to_r, two_to_n)


def _clip(builder: Any, x: Any, least: Any, most: Any) -> Any:
    x = builder.select(builder.fcmp_ordered("<", x, least), least, x)
    return builder.select(builder.fcmp_ordered(">", x, most), most, x)


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    """By Horner's rule. The constant term comes first."""
    value = x.type(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        value = builder.fadd(builder.fmul(value, x, flags=FUSED), x.type(coefficient), flags=FUSED)
    return value
