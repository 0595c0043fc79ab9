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
    first_use: np.ndarray,
    ids: np.ndarray,
    gradients: np.ndarray,
    lr: float,
) -> None:
    """`first_use` is (rows,), and all NONE before and after. A row's sum replaces its first gradient."""
    rate, width = np.float32(lr), weights.shape[1]
    for part in numba.prange(parts):
        own, count = np.empty(len(ids), np.uint64), 0  # each row has one thread that updates it
        for use in range(len(ids)):
            own[count] = use
            count += (np.uint32(ids[use]) >> np.uint32(3)) % np.uint32(parts) == part
        for use in own[:count]:
            if first_use[ids[use]] == NONE:
                first_use[ids[use]] = use
            else:
                first = np.uint64(first_use[ids[use]])
                for column in range(width):
                    gradients[first, column] += gradients[use, column]
        for use in own[:count]:
            row = np.uint64(ids[use])
            if first_use[row] != NONE:
                first_use[row] = NONE
                for column in range(width):
                    gradient = gradients[use, column]
                    square = squares[row, column] + gradient * gradient
                    squares[row, column] = square
                    weights[row, column] -= rate * gradient / np.sqrt(square)
