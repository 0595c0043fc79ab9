"""Moves float32 numbers between rows and columns that lie anywhere in memory."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir

from transkg.compiling.loops import inner

intrinsic: Any = numba.extending.intrinsic  # whose stubs count its first parameter as an argument

SIDE, BYTES = 8, 4  # of a square that SIMD turns over at once; of a number


@inner
def transpose(sources: np.ndarray, targets: np.ndarray) -> None:
    """Both hold the addresses of arrays. Number j of source i becomes number i of target j."""
    if min(len(sources), len(targets)) < SIDE:
        for i in range(len(sources)):
            for j in range(len(targets)):
                _array_at(targets[j])[i] = _array_at(sources[i])[j]
        return
    # The last square of each row and column may overlap the one before it.
    for i in range(0, len(sources), SIDE):
        for j in range(0, len(targets), SIDE):
            _square(sources, min(i, len(sources) - SIDE), targets, min(j, len(targets) - SIDE))


@intrinsic
def _array_at(_: Any, address: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], ir.FloatType().as_pointer())

    return numba.types.CPointer(numba.float32)(address), code


@intrinsic
def id_at(_: Any, address: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], ir.IntType(64).as_pointer()))

    return numba.int64(address), code


@intrinsic
def _square(_: Any, sources: Any, i: Any, targets: Any, j: Any) -> Any:
    """`transpose` for the square that begins at (i, j). Written as a loop, it is five times slower."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def vector(array: int, first: Any, step: int, offset: Any) -> Any:
            data = context.make_array(sources)(context, builder, arguments[array]).data
            address = builder.load(builder.gep(data, [builder.add(first, first.type(step))]))
            address = builder.add(address, builder.mul(offset, offset.type(BYTES)))
            return builder.inttoptr(address, ir.VectorType(ir.FloatType(), SIDE).as_pointer())

        i, j = arguments[1::2]
        rows = [builder.load(vector(0, i, step, j), align=BYTES) for step in range(SIDE)]
        for bit in (1, 2, 4):  # swap ever larger blocks across the diagonal
            for step in (each for each in range(SIDE) if not each & bit):
                rows[step], rows[step + bit] = [
                    builder.shuffle_vector(rows[step], rows[step + bit], _swapping(bit, half))
                    for half in (0, bit)
                ]
        for step, row in enumerate(rows):
            builder.store(row, vector(2, j, step, i), align=BYTES)

    return numba.void(sources, i, targets, j), code


def _swapping(bit: int, half: int) -> Any:
    places = [(n & ~bit) + half + SIDE * bool(n & bit) for n in range(SIDE)]
    return ir.VectorType(ir.IntType(32), SIDE)(places)
