"""Runs a function of a batch's rows in one pass on the CPU, in place of a pass for each operation.

It is ready in a fraction of a second, needs no C++ compiler, and does not depend on the graph's size.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from transkg.compiling import lanes
from transkg.compiling.inductor import say_not_compiled
from transkg.compiling.tracing import is_number, traced

CHECKED = 16  # rows on which a program must give what its function gives


class Gathered(NamedTuple):
    """Stands for `table[ids]` among a fused function's arguments, and saves making that copy."""

    table: Tensor
    ids: Tensor


class Fused:
    """A function that treats each row alone. Its arguments and result may nest tuples and dicts.

    The first dimension of their tensors is the rows. Every call must have the same nesting and other
    dimensions. Whatever else the function reads is taken as constant, so one that reads a `changing`
    tensor runs as it is.
    """

    def __init__(self, function: Callable[..., Any], changing: Iterable[Tensor] = ()) -> None:
        self.function, self.changing, self.is_ready = function, list(changing), False

    def __call__(self, *arguments: Any) -> Any:
        leaves = _leaves(arguments)
        if not self.is_ready:
            self._prepare(arguments, leaves)
        if not self.programs:
            return self.function(*_nested(arguments, map(_rows, leaves)))
        found = _Differentiable.apply(self, *leaves) if any(self.learnt) else self.run(leaves)
        return _nested(self.result, iter(found))

    def flat(self, *tensors: Tensor) -> list[Tensor]:
        self.result = self.function(*_nested(self.arguments, iter(tensors)))
        return _leaves(self.result)

    def _prepare(self, arguments: tuple[Any, ...], leaves: list[Any]) -> None:
        def first(count: int) -> list[Tensor]:
            return [_rows(each, count).detach().clone() for each in leaves]

        self.learnt = [getattr(each, "requires_grad", False) for each in leaves]
        self.arguments = _nested(arguments, iter(row := first(1)))
        # Outside the `try`, so that a fault of the function's own is raised.
        self.outputs, expected = self.flat(*first(1)), self.flat(*first(CHECKED))
        # Where rows have a flag, each of its values gets a program in which `where` costs nothing.
        flags = (n for n, each in enumerate(row) if each.dtype == torch.bool and each.numel() == 1)
        self.flag, self.programs, self.is_ready = next(flags, None), [], True
        self.inputs = [n for n, each in enumerate(row) if is_number(each) and n != self.flag]
        try:
            for value in [False] if self.flag is None else [False, True]:
                row = [x.fill_(value) if n == self.flag else x for n, x in enumerate(first(1))]
                self.programs.append(traced(self.flat, row, self.flag, self.changing))
            if not all(map(_agree, self.run(first(CHECKED)), expected, strict=True)):
                raise ArithmeticError("the fused formula gives other values")
        except Exception as error:
            self.programs.clear()
            say_not_compiled(error)

    def run(self, leaves: Sequence[Any]) -> list[Tensor]:
        (count,) = {(x.ids if isinstance(x, Gathered) else x).shape[0] for x in leaves}
        found = [torch.empty(count, *x.shape[1:], dtype=torch.float32) for x in self.outputs]
        given = [_packed(leaves[n]) for n in self.inputs]  # kept, since only addresses are passed
        inputs, outputs = (np.array([*chain(*map(_places, each))]) for each in (given, found))
        if self.flag is None:
            lanes.run(self.programs[False], inputs, outputs, np.arange(count))
        else:
            flags = leaves[self.flag].numpy()
            for program, rows in zip(self.programs, (~flags, flags), strict=True):
                lanes.run(program, inputs, outputs, np.flatnonzero(rows))
        return [
            x if x.dtype is like.dtype else x.to(like.dtype)
            for x, like in zip(found, self.outputs, strict=True)
        ]

    @cached_property
    def backward(self) -> Fused:
        """From the arguments and the gradients of the result, to the result and the arguments' gradients."""

        def gradients(inputs: tuple[Tensor, ...], upstream: tuple[Tensor, ...]) -> Any:
            with torch.enable_grad():
                given = [
                    x.detach().requires_grad_(y) for x, y in zip(inputs, self.learnt, strict=True)
                ]
                outputs = self.flat(*given)
                terms = [(x * y).sum() for x, y in zip(outputs, upstream, strict=True)]
                learnt = list(compress(given, self.learnt))
                found = torch.autograd.grad(
                    torch.stack(terms).sum(), learnt, materialize_grads=True
                )
            return tuple(outputs[: self.is_scalar]), found

        return Fused(gradients, self.changing)

    @property
    def is_scalar(self) -> bool:
        return sum(each.numel() for each in self.outputs) == 1


class _Differentiable(torch.autograd.Function):
    """The backward pass computes the intermediates again, which is quicker than keeping them.

    A function with one number for each row, such as a loss, needs only that pass.
    """

    @staticmethod
    def forward(ctx: Any, fused: Fused, *inputs: Tensor) -> tuple[Tensor, ...]:
        ctx.fused, ctx.inputs = fused, tuple(each.detach() for each in inputs)
        if not fused.is_scalar:
            return tuple(fused.run(ctx.inputs))
        outputs, ctx.gradients = fused.backward(ctx.inputs, (inputs[0].new_ones(len(inputs[0])),))
        return tuple(each.detach() for each in outputs)

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        if ctx.fused.is_scalar:
            (rows,) = torch.where(upstream[0] != 1)  # of a loss that is summed, hardly any
            for each in ctx.gradients:
                each[rows] *= upstream[0][rows].view(-1, *[1] * (each.dim() - 1))
            found = iter(ctx.gradients)
        else:
            found = iter(ctx.fused.backward(ctx.inputs, upstream)[1])
        return None, *(next(found) if learnt else None for learnt in ctx.fused.learnt)


def _packed(leaf: Tensor | Gathered) -> Tensor | Gathered:
    if isinstance(leaf, Gathered):
        assert leaf.table.is_contiguous() and leaf.table.dtype is torch.float32
        return Gathered(leaf.table, leaf.ids.long().contiguous())
    return leaf.float().contiguous()


def _places(leaf: Tensor | Gathered) -> list[lanes.Place]:
    if isinstance(leaf, Gathered):
        table, ids, each = leaf.table, leaf.ids.data_ptr(), leaf.ids.numel() // leaf.ids.shape[0]
        return [
            (table.data_ptr(), table.numel() // table.shape[0], ids + 8 * n, each)
            for n in range(each)
        ]
    return [(leaf.data_ptr(), leaf.numel() // leaf.shape[0], 0, 1)]


def _agree(found: Tensor, expected: Tensor) -> bool:
    """Nearly all must be close. Rounding can tip a value over a threshold, such as the margin."""
    found, expected = found.double(), expected.detach().double()
    slack = 1e-2 * float(expected.nan_to_num().abs().max()) + 1e-5
    return found.isclose(expected, 0, slack, equal_nan=True).double().mean().item() > 0.9


def _rows(leaf: Tensor | Gathered, count: int | None = None) -> Tensor:
    return leaf.table[leaf.ids[:count]] if isinstance(leaf, Gathered) else leaf[:count]


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, Tensor | Gathered):
        return [value]
    found = []
    for part in value.values() if isinstance(value, dict) else value:
        found += [part] if type(part) in (Tensor, Gathered) else _leaves(part)
    return found


def _nested(like: Any, leaves: Iterator[Any]) -> Any:
    if isinstance(like, Tensor | Gathered):
        return next(leaves)
    if isinstance(like, dict):
        return {key: _nested(each, leaves) for key, each in like.items()}
    return getattr(like, "_make", tuple)([_nested(each, leaves) for each in like])
