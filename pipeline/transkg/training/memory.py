"""Refuses a run that cannot fit in memory, before it has taken any."""

from pathlib import Path

import psutil
import torch

from transkg.errors import InputError
from transkg.graph.graph import Graph
from transkg.models import model_class
from transkg.settings.run import RunSettings
from transkg.training.recipe import LARGEST_BATCH

GIB = 2**30
BYTES_PER_FACT = 120  # the facts, their index and an epoch's batches; as much again for walks
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def needs(graph: Graph, settings: RunSettings) -> dict[str, float]:
    """About how many bytes training takes, by what would lower them."""
    with torch.device("meta") as shapes_only:
        weights = model_class(settings.model)(graph, settings, shapes_only).weights
    # The weights, and Adagrad's squares and the best epoch's, or else the copy that starts them.
    copies = max(2, 1 + (settings.optimiser == "adagrad") + (settings.patience > 0))
    batch = min(settings.batch_size or LARGEST_BATCH, len(graph.train))
    width = weights["entity"].shape[1] if weights else 0
    if settings.recipe == "softmax":
        numbers = 8 * (min(settings.negatives, len(graph.entities)) + 4 * width)
    else:
        numbers = 8 * (2 + settings.negatives) * width
    walks = settings.evidence or settings.neighbourhood != "none"
    return {
        "`dim`": copies * sum(table.nbytes for table in weights.values()),
        "`batch_size` or `negatives`": 4 * batch * numbers,
        "the graph's size, with `sample`": (1 + walks) * BYTES_PER_FACT * len(graph.train),
    }


def capacity(device: torch.device) -> float:
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory
    limit = CONTAINER_LIMIT.read_text() if CONTAINER_LIMIT.exists() else "max"
    return min(psutil.virtual_memory().total, float(limit.replace("max", "inf")))


def check_memory(graph: Graph, settings: RunSettings, device: torch.device) -> None:
    parts = needs(graph, settings)
    if sum(parts.values()) > capacity(device):
        raise InputError(
            f"{settings.model} would need about {sum(parts.values()) / GIB:,.1f} GiB, and the "
            f"{device.type} has {capacity(device) / GIB:,.1f}; lower {max(parts, key=parts.__getitem__)}"
        )
