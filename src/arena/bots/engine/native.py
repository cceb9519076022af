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

LANES = 64  # Numbers of 16 bits in a vector.
CEILING = 256

_extending: Any = extending
_cgutils: Any = cgutils
_SHORTS = ir.VectorType(ir.IntType(16), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)


def _intrinsic(typer: Callable[..., Any]) -> Callable[..., Any]:
    made: Callable[..., Any] = _extending.intrinsic(typer)
    return made


def _emitting(emit: Callable[..., Any]) -> Callable[..., Any]:
    return lambda _context, builder, _signature, values: emit(builder, *values)


@_intrinsic
def count(_typing: Any, mask: Any) -> Any:
    """The number of set bits."""
    return types.int64(types.int64), _emitting(lambda builder, value: builder.ctpop(value))


@_intrinsic
def lowest(_typing: Any, mask: Any) -> Any:
    """The index of the lowest set bit."""
    zero_is_undefined = ir.IntType(1)(0)
    emit = _emitting(lambda builder, value: builder.cttz(value, zero_is_undefined))
    return types.int64(types.int64), emit


@_intrinsic
def activate(_typing: Any, matrix: Any, rows: Any, output_row: Any) -> Any:
    """`sum(clip(sum of rows, 0, CEILING) ** 2 * output row)`, in vector registers.

    `matrix` is contiguous int16 with `LANES` columns, `rows` is a tuple of row numbers, and the
    output row's numbers fit in 8 bits.
    """

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        data = context.make_array(matrix)(context, builder, values[0]).data
        vectors = builder.bitcast(data, _SHORTS.as_pointer())
        *summands, factors = (
            builder.load(builder.gep(vectors, [row]), align=2)
            for row in [*_cgutils.unpack_tuple(builder, values[1]), values[2]]
        )
        hidden = _clip(builder, functools.reduce(builder.add, summands))
        weighted = builder.mul(hidden, factors)
        return _total(builder, builder.mul(*(builder.sext(v, _INTS) for v in (weighted, hidden))))

    return types.int64(matrix, rows, types.int64), emit


def _clip(builder: Any, vector: Any) -> Any:
    for comparison, limit in ((">", _SHORTS([0] * LANES)), ("<", _SHORTS([CEILING] * LANES))):
        vector = builder.select(builder.icmp_signed(comparison, vector, limit), vector, limit)
    return vector


def _total(builder: Any, vector: Any) -> Any:
    signature = ir.FunctionType(_INTS.element, [_INTS])
    name = f"llvm.vector.reduce.add.v{LANES}i32"
    reduce = _cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.sext(builder.call(reduce, [vector]), ir.IntType(64))
