"""The weights behind a triple's probability. `Context` gives them their inputs.

They are fitted where train stands for the graph, and valid and test for what it lacks. So the
network tells how likely a triple is to be held out. docs/models.md explains the step from that to
a graph whose missing triples nobody has listed.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit, log_expit
from torch import Tensor
from torch.nn.functional import logsigmoid

from transkg.scoring.network import Network

LEVELS = np.array([0.001, 0.05, 0.25, 0.5, 0.75, 0.9, 0.97, 0.99, 0.999])  # of the quantiles
MEDIAN, WORST_TENTH = 3, 5  # their places
FALSE_AT_LEAST = 0.2  # of the candidates that are not held out, however sure the network is


class Inputs(NamedTuple):
    columns: np.ndarray  # (n, columns): the features' come last
    prior: np.ndarray  # (n,): the logit that the networks correct
    lacking: np.ndarray  # (n,): the odds with which counts or a mirror plainly show a gap here


@dataclass(frozen=True, eq=False)
class Calibrator:
    """A table by relation has one more row, which serves any relation that is added later."""

    sides: np.ndarray  # (relations + 1,): the side that features are asked about
    # (2, relations + 1, 2, LEVELS): the model's distances of held-out and of trained triples, by side
    quantiles: np.ndarray
    unit: np.ndarray  # (): how much those distances vary
    held_out: np.ndarray  # (): valid's and test's share of the stated triples
    missing: np.ndarray  # (relations + 1,): triples that the graph lacks, for each stated one
    thresholds: np.ndarray  # (relations + 1,): of the held-out logit, for the verdict
    curves: np.ndarray  # (relations + 1, 3): slope, shift and ceiling, for `curved`
    networks: tuple[Network, ...] = ()  # whose outputs are averaged

    def rows(self, triples: np.ndarray) -> np.ndarray:
        return triples[:, 1].clip(max=len(self.sides) - 1).astype(np.int64)

    def standardised(
        self,
        triples: np.ndarray,
        side: int,
        distances: np.ndarray,
        trained: np.ndarray,
        capped: bool,
    ) -> np.ndarray:
        """(n,): how far each distance is beyond that of a typical held-out triple.

        Training shortens a triple's distance. So a trained one gets the distance that has the same
        quantile among the held-out triples of its relation. That still flatters a wrong one, so with
        `capped` all distances in the worst tenth count alike.
        """
        rows, distances = self.rows(triples), distances.copy()
        (held_out, seen), own = self.quantiles[:, rows[trained], side], distances[trained, None]
        passed = ((own - seen[:, :-1]) / np.diff(seen).clip(min=1e-6)).clip(0, 1)
        beyond = own - own.clip(seen[:, :1], seen[:, -1:])
        distances[trained] = held_out[:, 0] + (passed * np.diff(held_out)).sum(1) + beyond[:, 0]
        if capped:
            distances = distances.clip(max=self.quantiles[0, rows, side, WORST_TENTH])
        return (distances - self.quantiles[0, rows, side, MEDIAN]) / self.unit

    def level(self, triple: np.ndarray, side: int, standardised: float) -> float:
        """For a (1, 3) triple: the share of its relation's held-out triples with a lower distance."""
        own = self.quantiles[0, self.rows(triple)[0], side]
        return float(np.interp(own[MEDIAN] + standardised * self.unit, own, LEVELS))

    def held_out_logits(self, triples: np.ndarray, inputs: Inputs) -> np.ndarray:
        """(n,): that each would be held out, if the context were train."""
        rows, logits = self.rows(triples), inputs.prior
        for network in self.networks:
            logits = logits + network.outputs(inputs.columns[:, None], rows)[:, 0] / len(
                self.networks
            )
        return curved(*map(torch.from_numpy, (logits, self.curves[rows]))).numpy()

    def true_logits(
        self, triples: np.ndarray, logits: np.ndarray, lacking: np.ndarray
    ) -> np.ndarray:
        """(n,): that each triple is true, from the `logits` that it would be held out.

        Only the share `found` of what train lacks is held out; the rest is missing from the graph.
        Once all stated triples count, that rest is all that is left, so the odds fall by as much.
        They do not fall for a query that is plainly `lacking` an answer, as a city with no country is.
        """
        missing, logits = self.missing[self.rows(triples)], logits.astype(np.float64)
        found = self.held_out / (self.held_out + missing)
        false = np.maximum(found - expit(logits), FALSE_AT_LEAST * expit(-logits.clip(max=30)))
        return log_expit(logits) - np.log(false) + np.log((missing * lacking).clip(1 - found, 1))


def curved(logits: Tensor, curves: Tensor) -> Tensor:
    """(n,): the logit of σ(ceiling) · σ(slope · logit + shift), for (n, 3) curves."""
    slope, shift, ceiling = curves.T
    return scaled(slope * logits + shift, ceiling)


def scaled(logits: Tensor, factor: Tensor) -> Tensor:
    """The logit of the product of two probabilities, from their logits."""
    otherwise = torch.logaddexp(logsigmoid(-logits), logsigmoid(logits) + logsigmoid(-factor))
    return logsigmoid(logits) + logsigmoid(factor) - otherwise
