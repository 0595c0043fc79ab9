"""Chooses a model's kernel. A fast path that does not give the formula's distances is not used."""

import torch

from transkg.graph.graph import ANSWER, HEAD, TAIL
from transkg.models.base.embedding import Embedding
from transkg.models.base.model import Kernel, Model
from transkg.models.kernels.pairwise import PairwiseKernel
from transkg.progress import notice
from transkg.settings.parts import is_users_own
from transkg.settings.run import RunSettings

_verdicts: dict[RunSettings, bool] = {}


def kernel_of(model: Model) -> Kernel:
    """A user's class may inherit a kernel and change the formula, so theirs is tried out first."""
    kernel, settings = model.kernel(), model.settings
    if not isinstance(model, Embedding):
        assert kernel
        return kernel
    if kernel and is_users_own(settings.source) and settings not in _verdicts:
        _verdicts[settings] = follows_the_formula(model)
        if not _verdicts[settings]:
            notice(f"{settings.model}: its fast path does not fit its formula, so it is not used.")
    return kernel if kernel and _verdicts.get(settings, True) else PairwiseKernel(model)


def follows_the_formula(model: Embedding) -> bool:
    """On a few entities, with noise in the weights, since their start would hide a difference."""
    generator, count = torch.Generator().manual_seed(0), min(8, len(model.graph.entities))
    tables = model.learnt | {"entity": model.weights["entity"][:count]}
    noisy = {
        name: table + 0.3 * torch.randn(table.shape, generator=generator).to(table)
        for name, table in tables.items()
    }
    eager = model.settings.model_copy(update={"compile": "never"})
    probe = model.but(weights=model.weights | noisy, settings=eager)
    entities = torch.arange(count, device=model.device)
    asked, kernel = torch.stack([entities, 0 * entities, entities], 1), probe.kernel()
    assert kernel
    for side in (HEAD, TAIL):
        triples = asked.repeat_interleave(count, 0)
        triples[:, ANSWER[side]] = entities.repeat(count)
        try:
            values, _, power = kernel.scan(count)(asked, side)(range(count))
        except KeyError, RuntimeError:  # it expects other tables
            return False
        exact = probe.distances(triples, side).view_as(values) ** power
        if not torch.allclose(values, exact, rtol=0, atol=1e-4 * float(exact.abs().max())):
            return False
    return True
