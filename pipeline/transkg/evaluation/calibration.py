"""How far a scorer's probabilities are from the share of its answers that are true."""

import numpy as np
from scipy.special import expit

from transkg.graph.graph import HEAD, TAIL, Graph
from transkg.scoring.batches import query_batches
from transkg.scoring.scorer import Scorer
from transkg.scoring.search import Search

SHOWN, BINS = 10, 10  # the answers to a query that the error is measured on; their bins


def calibration_errors(scorer: Scorer, triples: np.ndarray) -> dict[str, float]:
    """Expected calibration error on the triples' queries: over the ten best answers that train
    lacks, which count as true if valid or test has them, and over the best."""
    search, probabilities, truths = Search(scorer, 2 * len(triples)), [], []
    for side in (HEAD, TAIL):
        for batch in query_batches(scorer.model, triples, side):
            distances, best = search.top_k(batch, scorer.index, SHOWN)
            answers, offered = batch.completed(best), np.isfinite(distances)
            once = np.unique(batch.rows, return_index=True)[1]
            scores = np.where(offered, -distances, 0).ravel()
            probability = expit(scorer.logits(answers, side, scores)).reshape(best.shape)
            probabilities.append((probability * offered)[once])
            truths.append((scorer.known.contains(answers).reshape(best.shape) & offered)[once])
    found, truth = np.concatenate(probabilities), np.concatenate(truths)
    return {"error": _error(found, truth), "error_of_best": _error(found[:, 0], truth[:, 0])}


def _error(probabilities: np.ndarray, truth: np.ndarray) -> float:
    gaps = np.bincount((probabilities.ravel() * BINS).astype(int), (probabilities - truth).ravel())
    return float(np.abs(gaps).sum() / probabilities.size)


def affordable(graph: Graph, most: int) -> int:
    """How many triples to fit or to check a calibrator on, so that it takes a few seconds."""
    return min(most, max(200, most * 100_000 // len(graph.entities)))
