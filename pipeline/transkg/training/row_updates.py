"""The optimisers' updates as loops, which a CPU runs several times faster than torch's `index_add_`.

They add in a fixed order, so that runs agree to the byte. Tables are (rows, width), `ids` is (n,),
and `gradients` is (n, width).
"""

import numba
import numpy as np

from transkg.compiling.loops import loop

NONE = -1


@loop(fastmath={"contract"})
def sgd(
    weights: np.ndarray, ids: np.ndarray, gradients: np.ndarray, lr: float, scales: np.ndarray
) -> None:
    """`scales` is (rows or 1, width or 1)."""
    rate, width = np.float32(lr), weights.shape[1]
    for use in range(len(ids)):
        row = np.uint64(ids[use])
        own = np.uint64(min(ids[use], len(scales) - 1))
        if scales.shape[1] == 1:
            step = rate * scales[own, 0]
            for column in range(width):
                weights[row, column] -= step * gradients[use, column]
        else:
            for column in range(width):
                weights[row, column] -= rate * scales[own, column] * gradients[use, column]


@loop(fastmath={"contract"}, error_model="numpy", parallel=True)
def adagrad(
    parts: int,
    weights: np.ndarray,
    squares: np.ndarray,
    last_use: np.ndarray,
    ids: np.ndarray,
    gradients: np.ndarray,
    lr: float,
) -> None:
    """`last_use` is (rows,), and all NONE before and after."""
    rate, width = np.float32(lr), weights.shape[1]
    for part in numba.prange(parts):
        earlier, total = np.empty(len(ids), np.int64), np.empty(width, np.float32)
        own, count = np.empty(len(ids), np.int64), 0  # each row has one thread that updates it
        for use in range(len(ids)):
            own[count] = use
            count += (np.uint32(ids[use]) >> np.uint32(3)) % np.uint32(parts) == part
        for use in own[:count]:
            earlier[use], last_use[ids[use]] = last_use[ids[use]], use
        for use in own[:count]:
            row = np.uint64(ids[use])
            if last_use[row] == use:
                last_use[row], each = NONE, use
                for column in range(width):
                    total[column] = 0
                while each != NONE:
                    for column in range(width):
                        total[column] += gradients[np.uint64(each), column]
                    each = earlier[each]
                for column in range(width):
                    square = squares[row, column] + total[column] * total[column]
                    squares[row, column] = square
                    weights[row, column] -= rate * total[column] / np.sqrt(square)
