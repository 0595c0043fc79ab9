"""Turns a tensor function into a program, by watching it work on one row."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor

from transkg.compiling.formulas import Formulas
from transkg.compiling.lanes import Program
from transkg.compiling.scalars import Scalars
from transkg.compiling.torch_private import observed

# These only move numbers or add zeros, so they can work on the numbers of terms, where 0 is zero.
MOVING = {"cat", "stack", "clone", "repeat", "flip", "roll", "slice_backward", "select_backward"}
FILLING = {"ones_like", "zeros_like", "full_like", "new_zeros", "new_ones", "new_full"}


def traced(
    function: Callable[..., list[Tensor]],
    row: list[Tensor],
    fixed: int | None,
    changing: Iterable[Tensor],
) -> Program:
    """`row` has the function's arguments for one row. That at the place `fixed` counts as a constant.

    So does any other tensor that the function reads, which must therefore be none of the `changing`.
    """
    tracer = _Tracer({_address(each) for each in changing})
    inputs = [n for place, each in enumerate(row) if place != fixed for n in tracer.inputs(each)]
    outputs = observed(lambda: function(*row), tracer.follow)
    wanted = [number for each in outputs for number in tracer.terms(each).flatten().tolist()]
    return tracer.scalars.program(inputs, wanted)


class _Tracer:
    """Beside a tensor's memory, it keeps the number of each value's term. So views need no work."""

    def __init__(self, changing: set[int]) -> None:
        self.scalars, self.changing = Scalars(), changing
        self.formulas = Formulas(self.scalars)
        # By address. The tensor is kept so that no other gets its address.
        self.shadows: dict[int, tuple[Tensor, Tensor]] = {}

    def inputs(self, tensor: Tensor) -> list[int]:
        if not is_number(tensor):
            self._write(tensor, self.scalars.unknown("an id"))
            return []
        numbers = [self.scalars.input() for _ in range(tensor.numel())]
        self._write(tensor, np.reshape(numbers, tensor.shape))
        return numbers

    def terms(self, tensor: Tensor) -> Tensor:
        """A tensor that does not come from the inputs holds constants."""
        if self._varies(tensor):
            shadow = self.shadows[_address(tensor)][1]
            return shadow.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
        if tensor.numel() > 2**14:
            return torch.tensor(self.scalars.unknown("a whole table")).expand(tensor.shape)
        numbers = list(map(self.scalars.constant, tensor.flatten().tolist()))
        return torch.tensor(numbers, dtype=torch.long).view(tensor.shape)

    def follow(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any], result: Any) -> None:
        name = func.overloadpacket.__name__.removesuffix("_")
        given = [x for each in args for x in (each if isinstance(each, list) else [each])]
        tensors = [each for each in given if isinstance(each, Tensor)]
        if torch.Tag.nondeterministic_seeded in func.tags:
            raise NotImplementedError("the formula draws random numbers")
        if name not in FILLING and not self.changing.isdisjoint(map(_address, tensors)):
            raise NotImplementedError("the formula reads a learnt table, and not only its rows")
        is_view = func.is_view or name == "_unsafe_view"
        if is_view or name in FILLING or not any(map(self._varies, tensors)):
            return
        if not isinstance(result, Tensor):
            raise NotImplementedError(f"the formula uses {name}")
        with suppress(AttributeError, NotImplementedError, TypeError):
            self._write(result, self._result(name, func, args, kwargs, result))
            return
        self._write(result, self.scalars.unknown(name))

    def _result(
        self, name: str, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any], result: Tensor
    ) -> Any:
        def terms(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(terms, value))
            return self.terms(value) if isinstance(value, Tensor) else value

        if name in MOVING or (name == "constant_pad_nd" and not any(args[2:])):
            return func(*map(terms, args), **kwargs)
        if name == "_to_copy" and result.is_floating_point():
            return self.terms(args[0])
        arrays = (x.numpy() if isinstance(x, Tensor) else x for x in map(terms, args))
        return getattr(self.formulas, name)(*arrays, **kwargs)

    def _varies(self, tensor: Tensor) -> bool:
        return tensor.numel() > 0 and _address(tensor) in self.shadows

    def _write(self, tensor: Tensor, numbers: Any) -> None:
        if not self._varies(tensor):
            size = tensor.untyped_storage().nbytes() // tensor.element_size()
            self.shadows[_address(tensor)] = tensor, torch.zeros(size, dtype=torch.long)
        self.terms(tensor).copy_(torch.as_tensor(numbers))


def is_number(tensor: Tensor) -> bool:
    """As against an id, which a float32 cannot always hold."""
    return tensor.is_floating_point() or tensor.dtype == torch.bool


def _address(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()
