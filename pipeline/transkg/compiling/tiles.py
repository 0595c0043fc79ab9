"""Many small matrix products, in tiles that stay in the processor's registers.

A BLAS library repacks each matrix before it multiplies, which products this small do not repay.
The (n, size) vectors come in runs: run m is from `starts[m]` to `starts[m + 1]`, and has matrix m.
"""

from itertools import chain
from typing import Any

import numba
import numpy as np
import torch
from llvmlite import ir
from numba.core import cgutils

from transkg.compiling.loops import inner, loop
from transkg.compiling.transposing import BYTES, intrinsic, transpose

SIMD = 16 if torch.backends.cpu.get_cpu_capability() == "AVX512" else 8  # numbers in a register
HEIGHT, WIDTH = 4, 3 * SIMD  # of a tile: twelve registers, of the sixteen that AVX2 has
BLOCK, DEPTH = 32, 128  # the rows, and the terms of each sum, that stay in the nearest cache


@loop(parallel=True)
def vectors_times_matrices(
    parts: int, vectors: np.ndarray, matrices: np.ndarray, starts: np.ndarray, out: np.ndarray
) -> None:
    """(n, i) and (runs, i, j) give (n, j)."""
    for part in numba.prange(parts):
        for run in range(len(matrices)):
            first = max(starts[run], len(vectors) * part // parts)
            last = min(starts[run + 1], len(vectors) * (part + 1) // parts)
            if first < last:
                _product(vectors[first:last], matrices[run], out[first:last])


@loop(parallel=True)
def outer_products(
    parts: int, left: np.ndarray, right: np.ndarray, starts: np.ndarray, out: np.ndarray
) -> None:
    """(n, i) and (n, j) give each run's sum, (runs, i, j)."""
    for part in numba.prange(parts):
        top, bottom = out.shape[1] * part // parts, out.shape[1] * (part + 1) // parts
        for run in range(len(out)):
            first, last = starts[run], starts[run + 1]
            _product(left[first:last].T[top:bottom], right[first:last], out[run, top:bottom])


@loop
def transpose_each(matrices: np.ndarray, out: np.ndarray) -> None:
    for number in range(len(matrices)):
        transpose(_row_addresses(matrices[number]), _row_addresses(out[number]))


@inner
def _row_addresses(matrix: np.ndarray) -> np.ndarray:
    found = np.empty(len(matrix), np.int64)
    for row in range(len(matrix)):
        found[row] = np.int64(matrix.ctypes.data) + row * matrix.strides[0]
    return found


@inner
def _product(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> None:
    """c = a b. The rows of `b` and `c` are contiguous."""
    height, width = c.shape
    for first in range(0, max(1, len(b)), DEPTH):
        last = min(first + DEPTH, len(b))
        for block in range(0, height, BLOCK):
            tops, left = range(block, min(block + BLOCK, height), HEIGHT), 0
            while left < width:
                if left + WIDTH <= width:
                    for top in tops:
                        _wide_tile(a, b, c, top, left, first, last)
                    left += WIDTH
                elif left + SIMD <= width:
                    for top in tops:
                        _narrow_tile(a, b, c, top, left, first, last)
                    left += SIMD
                elif left + 4 <= width:
                    for top in tops:
                        _quarter_tile(a, b, c, top, left, first, last)
                    left += 4
                else:
                    for top in tops:
                        _column_tile(a, b, c, top, left, first, last)
                    left += 1


def _tile(registers: int, numbers: int) -> Any:
    """For each of HEIGHT rows, so many `registers` of so many `numbers`."""
    vector = ir.VectorType(ir.FloatType(), numbers)

    @intrinsic
    def tile(_: Any, a: Any, b: Any, c: Any, top: Any, left: Any, first: Any, last: Any) -> Any:
        """Add the terms from `first` to `last` to the tile of c at (top, left), or begin its sums."""

        def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            def array(number: int) -> tuple[Any, Any]:
                kind = signature.args[number]
                return kind, context.make_array(kind)(context, builder, arguments[number])

            def place(array: tuple[Any, Any], row: Any, column: Any, kind: Any = vector) -> Any:
                found = cgutils.get_item_pointer(context, builder, *array, [row, column])
                return builder.bitcast(found, kind.as_pointer())

            (a, b, c), (top, left, first, last) = map(array, range(3)), arguments[3:]
            one, zeros = top.type(1), ir.VectorType(ir.IntType(32), numbers)(None)
            lowest = builder.sub(builder.extract_value(c[1].shape, 0), one)
            below = (builder.add(top, top.type(step)) for step in range(HEIGHT))
            # A tile that overhangs c does the lowest row again.
            rows = [builder.select(builder.icmp_signed("<", x, lowest), x, lowest) for x in below]
            columns = [builder.add(left, left.type(numbers * step)) for step in range(registers)]
            places = [[place(c, row, column) for column in columns] for row in rows]
            sums = [[cgutils.alloca_once_value(builder, vector(None)) for _ in x] for x in places]
            pairs = [*zip(chain(*places), chain(*sums), strict=True)]

            with builder.if_then(cgutils.is_true(builder, first)):
                for stored, total in pairs:
                    builder.store(builder.load(stored, align=BYTES), total)
            with cgutils.for_range(builder, last, start=first) as term:
                of_b = [builder.load(place(b, term.index, x), align=BYTES) for x in columns]
                for row, totals in zip(rows, sums, strict=True):
                    of_a = builder.load(place(a, row, term.index, ir.FloatType()))
                    of_a = builder.insert_element(vector(None), of_a, ir.IntType(32)(0))
                    of_a = builder.shuffle_vector(of_a, of_a, zeros)  # in every lane
                    for factor, total in zip(of_b, totals, strict=True):
                        product = builder.fmul(of_a, factor, flags=["contract"])
                        added = builder.fadd(builder.load(total), product, flags=["contract"])
                        builder.store(added, total)
            for stored, total in pairs:
                builder.store(builder.load(total), stored, align=BYTES)

        return numba.void(a, b, c, *[numba.intp] * 4), code

    return tile


_wide_tile, _narrow_tile = _tile(WIDTH // SIMD, SIMD), _tile(1, SIMD)
_quarter_tile, _column_tile = _tile(1, 4), _tile(1, 1)
