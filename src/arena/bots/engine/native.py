"""Machine operations that numba has no Python spelling for: bit counts and wide vectors.

They are plain LLVM, which picks the instructions for the processor at hand. All are on integers,
so every machine gets the same results.
"""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import extending, types
from numba.core import cgutils

LANES = 128  # Numbers of 16 bits in a vector.
CEILING = 256

_extending: Any = extending
_cgutils: Any = cgutils
_SHORTS = ir.VectorType(ir.IntType(16), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)


def intrinsic(typer: Callable[..., Any]) -> Callable[..., Any]:
    made: Callable[..., Any] = _extending.intrinsic(typer)
    return made


def _emitting(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda _context, builder, _signature, values: emit(builder, *values)


@intrinsic
def count(_typing: Any, mask: Any) -> Any:
    """The number of set bits."""
    return types.int64(types.int64), _emitting(lambda builder, value: builder.ctpop(value))


@intrinsic
def lowest(_typing: Any, mask: Any) -> Any:
    """The index of the lowest set bit."""
    zero_is_undefined = ir.IntType(1)(0)
    emit = _emitting(lambda builder, value: builder.cttz(value, zero_is_undefined))
    return types.int64(types.int64), emit


@intrinsic
def reverse_bytes(_typing: Any, mask: Any) -> Any:
    return types.int64(types.int64), _emitting(lambda builder, value: builder.bswap(value))


@intrinsic
def rotate(_typing: Any, mask: Any, distance: Any) -> Any:
    """Shift left by `distance` modulo 64. The bits that leave come back in on the right."""

    def emit(builder: Any, value: Any, by: Any) -> Any:
        return _call(builder, "llvm.fshl.i64", value.type, value, value, by)

    return types.int64(types.int64, types.int64), _emitting(emit)


@intrinsic
def activate(_typing: Any, matrix: Any, rows: Any) -> Any:
    """`sum(clip(sum of the other rows, 0, CEILING) ** 2 * last row)`, in vector registers.

    `matrix` is contiguous int16 with `LANES` columns, `rows` is a tuple of row numbers, and the
    last row's numbers fit in 8 bits.
    """

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        pointers = row_pointers(context, builder, matrix, values[0], values[1], _SHORTS)
        *summands, factors = (builder.load(each, align=2) for each in pointers)
        hidden = _clip(builder, functools.reduce(builder.add, summands))
        weighted = builder.mul(hidden, factors)
        return _total(builder, builder.mul(*(builder.sext(v, _INTS) for v in (weighted, hidden))))

    return types.int64(matrix, rows), emit


def row_pointers(
    context: Any, builder: Any, matrix_type: Any, matrix: Any, rows: Any, row_type: Any
) -> list[Any]:
    data = context.make_array(matrix_type)(context, builder, matrix).data
    first = builder.bitcast(data, row_type.as_pointer())
    return [builder.gep(first, [row]) for row in _cgutils.unpack_tuple(builder, rows)]


def _clip(builder: Any, vector: Any) -> Any:
    for comparison, limit in ((">", _SHORTS([0] * LANES)), ("<", _SHORTS([CEILING] * LANES))):
        vector = builder.select(builder.icmp_signed(comparison, vector, limit), vector, limit)
    return vector


def _total(builder: Any, vector: Any) -> Any:
    total = _call(builder, f"llvm.vector.reduce.add.v{LANES}i32", _INTS.element, vector)
    return builder.sext(total, ir.IntType(64))


def _call(builder: Any, name: str, result_type: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result_type, [value.type for value in values])
    return builder.call(_cgutils.get_or_insert_function(builder.module, signature, name), values)
