"""What speaks for one triple, and what against it."""

import numpy as np
import pandas as pd

from transkg.graph.graph import HEAD, TAIL, among
from transkg.rules.support import LEAST_CONFIDENCE, Support, triples_on
from transkg.rules.walk import Paths, RuleTrie, walk
from transkg.scoring.context import Context
from transkg.scoring.traits import DOUBT
from transkg.tasks.answers import Answers, assess
from transkg.tasks.objections import Reason, objections
from transkg.tasks.rules import in_words

PATHS, CONSTANTS = 5, 3  # rules of each kind that are listed
PER_STEP = 0.8  # what a rule's confidence is discounted by, since a short one is easier to check
MOST_TRIPLES = 1000  # of an entity, that rules with constants are counted for
NOTABLE = np.log(2)  # how far a feature must move the logit to be named


def explain(context: Context, triple: np.ndarray) -> tuple[Answers, Support]:
    """The (1, 3) triple once for each reason, and the stated triples that each rests on."""
    reasons = {
        "for": [*_paths(context, triple), *_constants(context, triple)],
        "against": objections(context, triple)[0],
    }
    for effect, text in (_embedding(context, triple), *_features(context, triple)):
        reasons["for" if effect > 0 else "against"].append(Reason(text, np.nan, []))
    speaks = [name for name, own in reasons.items() for _ in own]
    texts, confidences, support = zip(*reasons["for"], *reasons["against"], strict=True)
    *found, more = assess(context, triple)
    triples, scores, logits = (each.repeat(len(speaks), axis=0) for each in found)
    columns = {name: each.repeat(len(speaks)) for name, each in more.items()}
    columns |= {"speaks": pd.array(speaks, object), "reason": pd.array(texts, object)}
    columns["confidence"] = np.array(confidences, float)
    return Answers(triples, scores, logits, columns), dict(enumerate(support))


def _paths(context: Context, triple: np.ndarray) -> list[Reason]:
    """The most confident rules that reach it, each with one of its paths."""
    index, rules, (queries, answers) = context.index, context.rules, context.queries(triple)
    found = walk(index, RuleTrie.of(rules.relations), queries, answers)
    paths = Paths(*map(np.concatenate, zip(*found, strict=True)))
    firsts = np.unique(paths.rules, return_index=True)[1]
    confidences = rules.confidences[paths.rules[firsts]]
    steps = (rules.relations[paths.rules[firsts]] >= 0).sum(1)
    best = np.argsort(-confidences * PER_STEP**steps, kind="stable")[:PATHS]
    paths = Paths(*(each[firsts[best[confidences[best] > LEAST_CONFIDENCE]]] for each in paths))
    spelt = triples_on(index, rules, queries.anchors, paths, context.sides(triple)[0])
    return [
        Reason(in_words(context.graph, rules.relations[rule]), rules.confidences[rule], path)
        for rule, path in zip(paths.rules, spelt, strict=True)
    ]


def _constants(context: Context, triple: np.ndarray) -> list[Reason]:
    """Rules such as "X speaks French if X bornIn Paris", from the other triples of either end."""
    graph, index, everyone = context.graph, context.index, range(context.index.entities)
    found = []
    for side, entity in ((HEAD, triple[0, 0]), (TAIL, triple[0, 2])):
        group = index.answers(index.queries(triple, side), everyone)[1]
        own = graph.train[(graph.train[:, ::2] == entity).any(1)][:MOST_TRIPLES]
        for other in graph.distinct(own[(own != triple).any(1)]).tolist():
            place = HEAD if other[0] == entity else TAIL
            holders = index.answers(index.queries(np.array([other]), place), everyone)[1]
            hits = among(holders[holders != entity], group).sum()
            if hits > 1 and (confidence := hits / (len(holders) - 1 + DOUBT)) > LEAST_CONFIDENCE:
                text = f"{_with_x(context, triple[0], side)} if {_with_x(context, other, place)}"
                found.append(Reason(text, confidence, [other]))
    return sorted(found, key=lambda each: -each.confidence)[:CONSTANTS]


def _with_x(context: Context, triple: np.ndarray | list[int], side: int) -> str:
    head, tail = (context.graph.short_name("entities", each) for each in triple[::2])
    relation = context.graph.short_name("relations", triple[1])
    return f"X {relation} {tail}" if side == HEAD else f"{head} {relation} X"


def _embedding(context: Context, triple: np.ndarray) -> tuple[float, str]:
    side = context.sides(triple)[0]
    if not context.scorer.model.learnt:
        count = -int(context.scorer.model.distances(context.scorer.model.ids(triple), side))
        count -= context.index.contains(triple)[0]
        return count - 0.5, f"{count:,} other triples of this relation have the same value"
    share = 1 - context.calibrator.level(triple, side, context.distances(triple)[side, 0])
    return (
        share - 0.05,
        f"the embedding scores it above {share:.0%} of the relation's held-out triples",
    )


def _features(context: Context, triple: np.ndarray) -> list[tuple[float, str]]:
    """What the logit would lose if a feature found nothing, for those that no rule above spells out."""
    inputs, found = context.inputs(triple), []
    whole = context.calibrator.held_out_logits(triple, inputs)[0]
    first = inputs.columns.shape[1]
    for feature in reversed(context.features):
        first, last, without = first - len(feature.columns), first, inputs.columns.copy()
        without[:, first:last] = 0
        effect = (
            whole - context.calibrator.held_out_logits(triple, inputs._replace(columns=without))[0]
        )
        if feature.about and abs(effect) > NOTABLE:
            found.append((effect, feature.about))
    return sorted(found, reverse=True)
