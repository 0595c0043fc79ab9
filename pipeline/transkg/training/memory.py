"""Refuses a run that cannot fit in memory, before it has taken any."""

import math
from pathlib import Path

import psutil
import torch

from transkg.errors import InputError
from transkg.models.base.embedding import Embedding
from transkg.models.base.model import Model
from transkg.scoring.batches import TILES
from transkg.settings.parts import part_class

GIB = 2**30
BYTES_PER_TRIPLE = 120  # the triples, their index and an epoch's batches; as much again for paths
BYTES_PER_NUMBER_OF_A_BATCH = 32  # its gradient and the formula's intermediates included
COPIES_OF_A_TILE = 3.5  # that ranking holds at its peak, for a weak model
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def needs(model: Model) -> dict[str, float]:
    """About how many bytes training takes, by what would lower them. It needs no parameters yet."""
    settings, triples = model.settings, len(model.graph.train)
    graph = (1 + bool(settings.feature_names)) * BYTES_PER_TRIPLE * triples
    found = {"the graph's size, with `sample`": float(graph)}
    if model.device.type == "cuda":
        queries, candidates = TILES["cuda"]
        tile = min(queries, triples) * min(candidates, len(model.graph.entities))
        found["the GPU's other load"] = COPIES_OF_A_TILE * 4 * tile
    if isinstance(model, Embedding):
        # The weights, and Adagrad's squares, the average and the best epoch's; or else the copy
        # that starts them.
        others = settings.optimiser == "adagrad", settings.averaging > 0, settings.patience > 0
        copies = max(2, 1 + sum(others))
        found["`dim`"] = copies * 4 * sum(math.prod(model.shape_of(name)) for name in model.tables)
        numbers = part_class("recipe", settings.recipe).numbers_per_batch(model)
        found["`batch_size` or `negatives`"] = BYTES_PER_NUMBER_OF_A_BATCH * numbers
    return found


def capacity(device: torch.device) -> float:
    if device.type == "cuda":
        # What is free, and what torch holds for itself from earlier work.
        return torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device)
    limit = CONTAINER_LIMIT.read_text() if CONTAINER_LIMIT.exists() else "max"
    return min(psutil.virtual_memory().total, float(limit.replace("max", "inf")))


def check_memory(model: Model) -> None:
    parts, device = needs(model), model.device
    if sum(parts.values()) > capacity(device):
        raise InputError(
            f"{model.settings.model} would need about {sum(parts.values()) / GIB:,.1f} GiB, and the "
            f"{device.type} has {capacity(device) / GIB:,.1f}; lower {max(parts, key=parts.__getitem__)}"
        )
