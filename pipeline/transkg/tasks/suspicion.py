"""How likely a stated triple is to be wrong.

A low probability alone makes no suspect: nobody could guess most of a film's cast. So wrong triples
are made up, and boosted trees learn to tell them from the stated ones, each judged as if held out.
"""

import numpy as np

from transkg.graph.graph import HEAD, TAIL
from transkg.scoring.context import AT_ONCE, Context

MOST_WRONG = 0.01  # the largest share of the stated triples that is taken to be wrong
WORST = np.array(
    [0.5, 0.2, 0.05]
)  # shares of the made-up triples, by which that share is estimated
SHOWING = 0.25  # the share of wrong triples that look as bad as those, once trained on
FEWEST, MOST = 4000, 60_000  # triples of each kind to learn from
REPLACED = 0.05  # the share of the stated triples that give way to made-up ones
SOURCES = 0.6, 0.35, 0.05  # of a made-up end: another triple of the relation, the slot, any entity
TREES = {"max_depth": 4, "learning_rate": 0.15, "min_samples_leaf": 40, "l2_regularization": 10}
BLUR = 0.15  # or the trees would learn that a stated triple's counts differ by one from the others'


def suspicion(context: Context, triples: np.ndarray) -> np.ndarray:
    """(n,): the logit that each of these stated triples is wrong."""
    from sklearn.ensemble import HistGradientBoostingClassifier  # which takes a second

    random, stated = np.random.default_rng(0), context.graph.distinct(context.graph.train)
    count = int(np.clip(len(stated), FEWEST, MOST))
    # A wrong triple may stand beside the right one, or in its place.
    beside = _swapped(context, random.choice(stated, count // 2), random)
    replaced = random.permutation(stated)[: min(count // 4, int(REPLACED * len(stated)))]
    wrong = _inputs(context, beside)
    if len(replaced):
        instead = _swapped(context, random.choice(replaced, count // 4), random)
        wrong = np.r_[wrong, _inputs(context.without(replaced), instead)]

    sample = random.permutation(stated)[: 2 * count]
    right, inputs = _inputs(context, sample), _inputs(context, triples)
    logits = np.full(len(triples), -np.inf)
    for fold in (0, 1):  # no triple is judged by trees that took it for right
        own, unseen = _fold(triples) == fold, _fold(sample) == fold
        others = right[~unseen]
        if own.any() and unseen.any() and len(others) and len(wrong):
            trees = HistGradientBoostingClassifier(**TREES, early_stopping=False, random_state=0)
            examples = np.r_[others, wrong]
            examples[:, 3:] *= random.lognormal(0, BLUR, examples[:, 3:].shape)
            trees.fit(examples, np.arange(len(others) + len(wrong)) >= len(others))
            share = _share_wrong(*map(trees.decision_function, (right[unseen], wrong)))
            logits[own] = trees.decision_function(inputs[own]) + np.log(
                share * len(others) / len(wrong)
            )
    return logits


def _share_wrong(stated: np.ndarray, made_up: np.ndarray) -> float:
    """From the trees' logits. Wrong triples would show among those that look as bad as the worst
    made-up ones, so a graph with few there is clean, and its oddities are no suspects."""
    counts = (stated[:, None] >= np.quantile(made_up, 1 - WORST)).sum(0)
    return min(MOST_WRONG, *(counts + 1) / (SHOWING * len(stated) * WORST + 1))


def _fold(triples: np.ndarray) -> np.ndarray:
    return triples.sum(1) % 2


def _swapped(context: Context, triples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each with one end replaced, less those that become stated triples or self-loops."""
    index, sides = context.index, random.integers(2, size=len(triples))
    queries = index.queries(triples, sides)
    ends = np.choose(
        random.choice(len(SOURCES), len(triples), p=SOURCES),
        [
            index.random_answers(queries.relations, random),
            index.random_fillers(queries.relations, random),
            random.integers(index.entities, size=len(triples)),
        ],
    )
    found = index.triples(queries, ends)
    return found[~index.contains(found) & (ends != queries.anchors)]


def _inputs(context: Context, triples: np.ndarray) -> np.ndarray:
    """(n, columns). The features count only through the logit: one by one, those that read the
    model's vectors would give away which triples it was trained on."""
    own, found = -sum(len(each.columns) for each in context.features) or None, []
    for some in np.array_split(triples, len(triples) // AT_ONCE + 1):
        inputs = context.inputs(some, capped=True)
        logits, swaps = context.calibrator.held_out_logits(some, inputs), _log_swaps(context, some)
        found.append(
            np.c_[logits - swaps, logits, swaps, inputs.columns[:, :own]].astype(np.float32)
        )
    return np.concatenate(found)


def _log_swaps(context: Context, triples: np.ndarray) -> np.ndarray:
    """(n,): the log of how often each would arise, if every other triple had an end replaced."""
    index, size = context.index, context.mirrors.sizes[triples[:, 1]].clip(min=1)
    # By side: the other triples that each end has in its slot, and the entities that fill the slot.
    queries = [index.queries(triples, side) for side in (TAIL, HEAD)]
    others = np.stack([index.answer_counts(each) for each in queries]) - index.contains(triples)
    fillers = np.stack([index.anchor_counts[each.relations] for each in queries]).clip(min=1)
    chances = others / size, (others > 0) / fillers, 1 / index.entities
    chance = sum(share * each for share, each in zip(SOURCES, chances, strict=True))
    return np.log((chance * (others[::-1] + 1)).mean(0))
