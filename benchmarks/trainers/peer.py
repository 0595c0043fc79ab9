"""How a peer is timed. Its cost per batch and per query is constant, so a sample gives it."""

import time

import numpy as np
import torch

from common import age, timed

QUALITY_TRIPLES = 500
SGD_LR = 0.01  # the peers sum a shared row's gradients, and would diverge at our rates


class Enough(Exception):
    pass


class Clock:
    """Ticks after each batch. Past the limit, it ends training with the epoch; or at once, if not
    even one epoch fits."""

    def __init__(self, batches_per_epoch, limit):
        self.per_epoch, self.limit, self.ticks = batches_per_epoch, limit, []

    def tick(self):
        if not self.ticks:
            self.start = age()
        self.ticks.append(time.perf_counter())
        done, late = len(self.ticks), self.ticks[-1] - self.ticks[0] > self.limit
        if late and done > 2 and (done % self.per_epoch == 0 or done < self.per_epoch):
            raise Enough

    def figures(self):
        batch = (self.ticks[-1] - self.ticks[0]) / (len(self.ticks) - 1)
        epochs = len(self.ticks) // self.per_epoch
        return {"start": self.start - batch, "epoch": batch * self.per_epoch, "epochs": epochs}


def ranking(evaluate, graph, limit):
    """Seconds for the test set at the fastest batch size, without set-up; and a sample's Hits@10."""
    test = graph.splits["test"]
    test = torch.from_numpy(test[np.random.default_rng(0).permutation(len(test))]).long()
    evaluate(test[:1], 1)
    set_up = timed(evaluate, test[:1], 1)[0]

    def per_triple(count, size):
        seconds, hits = timed(evaluate, test[:count], size)
        return max(seconds - set_up, seconds / 4) / count, hits

    costs = {}
    for size in (1, 4, 16, 64, 256):
        costs[size] = per_triple(max(8, 2 * size), size)[0]
        if costs[size] * size > limit / 16 or size * len(graph.entities) > 10**6:
            break
    size = min(costs, key=costs.get)
    count = min(QUALITY_TRIPLES, max(size, int(2 * limit / costs[size])))
    cost, hits = per_triple(count, size)
    return {"ranking": cost * len(test)} | ({"hits": hits} if count == QUALITY_TRIPLES else {})
