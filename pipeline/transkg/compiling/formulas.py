"""torch's operations as formulas over single numbers. Each function has the name that ATen gives it."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from transkg.compiling.lanes import Op
from transkg.compiling.scalars import ONE, Scalars

Operand = Any  # an array of the numbers of terms, or a plain number
Axes = int | list[int] | None


class Formulas:
    def __init__(self, scalars: Scalars) -> None:
        self._scalars = scalars

    def _each(self, function: Callable[..., int], *operands: Operand) -> np.ndarray:
        numbers = [x if isinstance(x, np.ndarray) else self._scalars.constant(x) for x in operands]
        return np.asarray(np.frompyfunc(function, len(operands), 1)(*numbers), np.int64)

    def _apply(self, op: Op, *operands: Operand) -> np.ndarray:
        return self._each(partial(self._scalars.term, op), *operands)

    def _reduce(
        self, function: Callable[[int, int], int], x: np.ndarray, axes: Axes, keep: bool
    ) -> np.ndarray:
        axes = [axes] if isinstance(axes, int) else axes or list(range(x.ndim))
        last = np.moveaxis(x, axes, range(-len(axes), 0))
        rows = last.reshape(math.prod(rest := last.shape[: -len(axes)]), -1).tolist()
        found = np.reshape([reduce(function, row) for row in rows], rest)
        return np.expand_dims(found, tuple(axes)) if keep else found

    def add(self, a: Operand, b: Operand, alpha: float = 1) -> np.ndarray:
        return self._each(self._scalars.add, a, b if alpha == 1 else self.mul(b, alpha))

    def sub(self, a: Operand, b: Operand, alpha: float = 1) -> np.ndarray:
        return self.add(a, b, -alpha)

    def rsub(self, a: Operand, b: Operand) -> np.ndarray:
        return self.sub(b, a)

    def mul(self, a: Operand, b: Operand) -> np.ndarray:
        return self._each(self._scalars.multiply, a, b)

    def div(self, a: Operand, b: Operand) -> np.ndarray:
        """By the reciprocal, which a whole vector can share."""
        return self.mul(a, self.reciprocal(b))

    def addcmul(self, x: Operand, a: Operand, b: Operand, value: float = 1) -> np.ndarray:
        return self.add(x, self.mul(a, b), value)

    def neg(self, x: Operand) -> np.ndarray:
        return self.mul(x, -1)

    def reciprocal(self, x: Operand) -> Operand:
        return self._apply(Op.DIVIDE, 1, x) if isinstance(x, np.ndarray) else 1 / x

    def abs(self, x: Operand) -> np.ndarray:
        return self._apply(Op.ABS, x)

    def sgn(self, x: Operand) -> np.ndarray:
        return self.sub(self.gt(x, 0), self.lt(x, 0))

    def sqrt(self, x: Operand) -> np.ndarray:
        return self._apply(Op.SQRT, x)

    def pow(self, x: Operand, exponent: float) -> Operand:
        if exponent not in range(9):
            raise NotImplementedError
        return reduce(self.mul, [x] * int(exponent), np.full_like(x, ONE))

    def exp(self, x: Operand) -> np.ndarray:
        return self._apply(Op.EXP, x)

    def log(self, x: Operand) -> np.ndarray:
        return self._apply(Op.LOG, x)

    def sin(self, x: Operand) -> np.ndarray:
        return self._apply(Op.SIN, x)

    def cos(self, x: Operand) -> np.ndarray:
        return self.sin(self.add(x, math.pi / 2))

    def sigmoid(self, x: Operand) -> np.ndarray:
        return self.reciprocal(self.add(self.exp(self.neg(x)), 1))

    def softplus(self, x: Operand) -> np.ndarray:
        return self.add(self.relu(x), self.log(self.add(self.exp(self.neg(self.abs(x))), 1)))

    def softplus_backward(self, gradient: Operand, x: Operand, beta: float, _: float) -> np.ndarray:
        return self.mul(gradient, self.sigmoid(self.mul(x, beta)))

    def maximum(self, a: Operand, b: Operand) -> np.ndarray:
        return self._apply(Op.MAXIMUM, a, b)

    def minimum(self, a: Operand, b: Operand) -> np.ndarray:
        return self._apply(Op.MINIMUM, a, b)

    def clamp(self, x: Operand, low: Operand = None, high: Operand = None) -> np.ndarray:
        x = x if low is None else self.maximum(x, low)
        return x if high is None else self.minimum(x, high)

    def relu(self, x: Operand) -> np.ndarray:
        return self.maximum(x, 0)

    def threshold_backward(self, gradient: Operand, x: Operand, limit: float) -> np.ndarray:
        return self.where(self.le(x, limit), 0, gradient)

    def lt(self, a: Operand, b: Operand) -> np.ndarray:
        return self._apply(Op.LESS, a, b)

    def le(self, a: Operand, b: Operand) -> np.ndarray:
        return self._apply(Op.AT_MOST, a, b)

    def gt(self, a: Operand, b: Operand) -> np.ndarray:
        return self.lt(b, a)

    def ge(self, a: Operand, b: Operand) -> np.ndarray:
        return self.le(b, a)

    def eq(self, a: Operand, b: Operand) -> np.ndarray:
        return self.mul(self.le(a, b), self.ge(a, b))

    def logical_not(self, x: Operand) -> np.ndarray:
        return self.where(x, 0, 1)

    def where(self, condition: Operand, a: Operand, b: Operand) -> np.ndarray:
        return self._each(self._scalars.where, condition, a, b)

    def masked_fill(self, x: Operand, mask: Operand, value: Operand) -> np.ndarray:
        return self.where(mask, value, x)

    def sum(self, x: np.ndarray, axes: Axes = None, keep: bool = False) -> np.ndarray:
        return self._reduce(self._scalars.add, x, axes, keep)

    def mean(self, x: np.ndarray, axes: Axes = None, keep: bool = False) -> np.ndarray:
        return self.div(total := self.sum(x, axes, keep), x.size / total.size)

    def amax(self, x: np.ndarray, axes: Axes = None, keep: bool = False) -> np.ndarray:
        return self._reduce(partial(self._scalars.term, Op.MAXIMUM), x, axes, keep)

    def amin(self, x: np.ndarray, axes: Axes = None, keep: bool = False) -> np.ndarray:
        return self._reduce(partial(self._scalars.term, Op.MINIMUM), x, axes, keep)

    def linalg_vector_norm(
        self, x: np.ndarray, order: float = 2, axes: Axes = None, keep: bool = False
    ) -> np.ndarray:
        if order == 1:
            return self.sum(self.abs(x), axes, keep)
        if order == 2:
            return self.sqrt(self.sum(self.mul(x, x), axes, keep))
        raise NotImplementedError

    def _softmax(self, x: np.ndarray, axis: int, _: bool) -> np.ndarray:
        terms = self.exp(self.sub(x, self.amax(x, axis, True)))
        return self.div(terms, self.sum(terms, axis, True))

    clamp_min, sign, any = clamp, sgn, amax
    logical_and, bitwise_and, bitwise_not = mul, mul, logical_not
