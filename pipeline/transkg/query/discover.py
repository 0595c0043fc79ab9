"""The most probable missing facts of the whole graph.

Not every question can be asked, so those most likely to lack an answer are. Their best answers form
a pool. Valid's facts in that pool then show how the chance of being true follows from the model's
view of both ends and from how open the question was.
"""

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from transkg.errors import InputError
from transkg.evaluation.candidates import Search
from transkg.evaluation.ranking import blocks
from transkg.graph.graph import HEAD, TAIL, among, best_of_each, unique
from transkg.graph.paths import Links
from transkg.graph.statistics import single_valued
from transkg.progress import bar
from transkg.query.judge import FACT_COLUMNS, Judge
from transkg.training.regression import fit_chances

QUESTIONS, PAIRS = 150_000, 10**10  # at most so many questions, and questions × entities
ANSWERS = 2  # of each question, for the pool
SINGLE = 2  # values on average, on the narrower side. DBpedia's birthplaces average 1.6
FINALISTS = 100_000  # of the pool, whose other side is scored too


def discover(judge: Judge, k: int, known: str, per_relation: int | None) -> pd.DataFrame:
    graph, calibration = judge.graph, judge.calibration
    stated = judge.known_facts(known)
    if known == "none":
        raise InputError("discover lists only facts that train lacks; known must be all or train")
    if not len(graph.parts["valid"]):
        raise InputError("discover needs a model that was trained with valid facts")
    pool = _pool(judge)
    facts, sides = pool[list(FACT_COLUMNS)].to_numpy(copy=True), pool.side.to_numpy()
    other = np.empty(len(facts), np.float32)
    for side in (HEAD, TAIL):
        other[sides != side] = calibration.logits(facts[sides != side], side)
    signs = np.c_[pool.logit, pool.openness, other, np.full(len(facts), 9)].astype(np.float32) / 3

    # Test's facts are in the pool too, unmarked: even a certain fact is valid's only so often.
    share = len(graph.parts["valid"]) / (len(graph.known) - len(graph.train))
    truth = graph.within(facts, graph.parts["valid"])
    relations, cases, marks = map(torch.from_numpy, (facts[:, 1], signs, truth))
    weights = fit_chances(relations, len(graph.relations), cases, marks, torch.ones(()), 3, share)
    logits = (weights.numpy()[facts[:, 1]] * signs).sum(1)

    order = np.argsort(-logits, kind="stable")
    order = order[~judge.holds(facts[order], known)]
    order = order[_without_rivals(judge, facts[order], stated)]
    capped = best_of_each(facts[order, 1], logits[order], per_relation or max(10, k // 5))
    best = order[np.sort(capped)[:k]]
    return judge.frame(
        facts[best],
        calibration.scores(facts[best]),
        logits[best],
        **judge.support(facts[best]),
    )


def _pool(judge: Judge) -> pd.DataFrame:
    """Facts that train lacks, the side asked for, and that side's logit and log openness."""
    links, calibration = judge.model.links, judge.calibration
    asked = np.arange(links.relations) + links.relations * (calibration.narrow_sides == HEAD)
    count = min(QUESTIONS, max(1000, PAIRS // links.entities))
    anchors, steps, openness = _open_questions(links, asked, count)
    search, parts = Search(judge.model, judge.adjustment, len(anchors)), []
    with bar("discover", len(anchors), " questions") as progress:
        for side in (HEAD, TAIL):
            own = (steps >= links.relations) == (side == HEAD)
            questions = np.c_[anchors, steps % links.relations, anchors][own]
            odds = pd.Series(np.log(openness[own]), links.question_keys(questions, side))
            found = [questions[:0]]
            for block in blocks(judge.model, judge.model.ids(questions), side):
                found.append(judge.answers(block, "train", ANSWERS, search))
                progress.update(len(block.facts))
            facts = np.concatenate(found)
            parts.append(
                pd.DataFrame(facts, columns=FACT_COLUMNS).assign(
                    side=side,
                    logit=calibration.logits(facts, side),
                    openness=odds[links.question_keys(facts, side)].to_numpy(),
                )
            )
    pool = pd.concat(parts)
    return pool.iloc[
        np.argsort(-(pool.logit + pool.openness).to_numpy(), kind="stable")[:FINALISTS]
    ]


def _open_questions(links: Links, asked: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
    """Anchors, steps and the odds, up to a factor, that they lack an answer.

    If facts go missing at random, an entity seen with n answers has lost one in proportion to
    (n + 1) N(n + 1) / N(n), where N counts such entities (Robbins 1956). For n = 0, N counts those
    that share with it its most telling step: few who have a birthplace lack a nationality.
    """
    steps, anchors = np.divmod(links.bundles, links.entities)
    has = sparse.csr_array(
        (np.ones(len(steps), np.float32), (anchors, steps)), (links.entities, 2 * links.relations)
    )
    together, sizes = sparse.csr_array(has.T @ has), np.bincount(steps, minlength=has.shape[1])
    (linked,) = np.diff(has.indptr).nonzero()
    best = np.zeros((0, 3))
    for step in asked:
        both = together[[step]].toarray()[0]
        odds = np.zeros(links.entities)
        odds[linked] = np.maximum.reduceat(
            (both / (sizes - both + 3))[has.indices], has.indptr[linked]
        )
        own = slice(*np.searchsorted(steps, [step, step + 1]))
        answers = links.sizes[own]
        seen = np.bincount(answers, minlength=answers.max(initial=0) + 2)
        odds[anchors[own]] = (
            (answers + 1) * (seen[answers + 1] + (answers > 2)) / (seen[answers] + 1)
        )
        (open_,) = np.nonzero(odds > (best[:, 2].min() if len(best) == count else 0))
        best = np.r_[best, np.c_[open_, np.full(len(open_), step), odds[open_]]]
        if len(best) > count:
            best = best[np.argpartition(-best[:, 2], count - 1)[:count]]
    return best[:, 0].astype(np.int64), best[:, 1].astype(np.int64), best[:, 2]


def _without_rivals(judge: Judge, facts: np.ndarray, stated: np.ndarray) -> np.ndarray:
    """Which facts, best first, give no second value where a relation has one as a rule."""
    links, kept = judge.model.links, np.ones(len(facts), bool)
    narrow = judge.calibration.narrow_sides[:, None] == (HEAD, TAIL)
    single = single_valued(judge.graph) | (narrow & single_valued(judge.graph, SINGLE))
    for side in (HEAD, TAIL):
        ours, theirs = (links.question_keys(each, side) for each in (facts, stated))
        kept &= ~(single[facts[:, 1], side] & among(ours, unique(theirs)))
    for side in (HEAD, TAIL):
        repeated = pd.Series(links.question_keys(facts[kept], side)).duplicated().to_numpy()
        kept[kept] = ~(repeated & single[facts[kept, 1], side])
    return kept
