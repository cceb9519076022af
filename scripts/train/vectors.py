"""Whole rows of a float32 matrix in vector registers. numba's own loops take twice as long."""

import functools
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types

from arena.bots.engine.native import LANES, intrinsic, row_pointers
from arena.bots.engine.state import aligned_bytes

Array = Any

_FLOATS = ir.VectorType(ir.FloatType(), LANES)


def aligned_zeros(rows: int) -> Array:
    return aligned_bytes(rows * LANES * 4).view(np.float32).reshape(rows, LANES)


@intrinsic
def sum_rows(_typing: Any, matrix: Any, rows: Any, vector: Any) -> Any:
    """`vector[:] = matrix[rows].sum(axis=0)`"""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        pointers = row_pointers(context, builder, matrix, values[0], values[1], _FLOATS)
        total = functools.reduce(builder.fadd, (builder.load(each, align=4) for each in pointers))
        builder.store(total, _pointer(context, builder, vector, values[2]), align=4)

    return types.void(matrix, rows, vector), emit


@intrinsic
def add_to_rows(_typing: Any, matrix: Any, rows: Any, vector: Any) -> Any:
    """`matrix[rows] += vector`"""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        summand = builder.load(_pointer(context, builder, vector, values[2]), align=4)
        for each in row_pointers(context, builder, matrix, values[0], values[1], _FLOATS):
            builder.store(builder.fadd(builder.load(each, align=4), summand), each, align=4)

    return types.void(matrix, rows, vector), emit


def _pointer(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(data, _FLOATS.as_pointer())
