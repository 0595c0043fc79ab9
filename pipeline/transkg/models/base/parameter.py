"""How a model declares a table of learnt numbers, and the usual ways to start one."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Generator, Tensor

from transkg.models.base.algebra import onto_sphere

Shape = tuple[int, ...]
Init = Callable[[Shape, Generator], Tensor]  # given the whole table's shape


def gaussian(shape: Shape, generator: Generator) -> Tensor:
    return torch.randn(shape, generator=generator, dtype=torch.float32)


def noise(deviation: float) -> Init:
    return lambda shape, generator: deviation * gaussian(shape, generator)


def unit_vectors(shape: Shape, generator: Generator) -> Tensor:
    return onto_sphere(gaussian(shape, generator))


def identities(shape: Shape, generator: Generator) -> Tensor:
    return torch.eye(*shape[-2:]).expand(shape)


def constant(row: Tensor | float) -> Init:
    return lambda shape, generator: torch.as_tensor(row).expand(shape)


@dataclass(frozen=True)
class Parameter:
    """A table with one row per relation, unless it is named "entity", `shared` or has an `index`."""

    size: int | Shape  # of one row
    init: Init = unit_vectors
    constraint: Callable[[Tensor], Tensor] | None = None  # applied to the rows after each epoch
    shared: bool = False  # one row serves all relations
    # Each relation takes the rows that these (relations, ...) ids name, under these names.
    index: dict[str, Tensor] | None = None
    # The table's share of the learning rate under each optimiser, in place of the usual one.
    sgd_scale: Tensor | float | None = None
    adagrad_scale: float | None = None

    @property
    def row_shape(self) -> Shape:
        return (self.size,) if isinstance(self.size, int) else self.size

    @property
    def is_matrix(self) -> bool:
        return len(self.row_shape) > 1


def angles(count: int) -> Parameter:
    """Rotations of that many complex numbers, which start anywhere on the circle."""

    def anywhere(shape: Shape, generator: Generator) -> Tensor:
        return torch.pi * (2 * torch.rand(shape, generator=generator, dtype=torch.float32) - 1)

    # A step in an angle moves an entity's number x by only |x|², about 1 / count.
    return Parameter(count, anywhere, sgd_scale=count, adagrad_scale=count**0.5)
