"""Products with sorted matrices, against those with a copy of the matrix for each triple."""

import numpy as np
import pytest
import torch

from transkg.compiling import matrices
from transkg.compiling.matrices import SortedMatrices, Stack


@pytest.mark.parametrize("shape", [(1, 1), (3, 7), (29, 77), (150, 133)])  # every kind of tile
@pytest.mark.parametrize("counts", [[0, 0], [1], [0, 3, 0, 70, 1, 0]])
@pytest.mark.parametrize("threads", [1, 3])
def test_the_products_and_both_gradients_are_right(shape, counts, threads, monkeypatch):
    monkeypatch.setattr(matrices, "_threads", lambda *_: threads)
    generator = torch.Generator().manual_seed(0)
    table = torch.randn(len(counts), *shape, generator=generator, requires_grad=True)
    x = torch.randn(sum(counts), 2, shape[1], generator=generator, requires_grad=True)
    upstream = torch.randn(sum(counts), 2, shape[0], generator=generator)

    found = SortedMatrices(Stack(table), np.cumsum([0, *counts])).times(x)
    expected = x @ table.repeat_interleave(torch.tensor(counts), 0).mT
    found, expected = (
        (each, *torch.autograd.grad(each, [table, x], upstream)) for each in (found, expected)
    )
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)
