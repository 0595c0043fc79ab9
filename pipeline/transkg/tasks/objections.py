"""What speaks against a triple, in words."""

from typing import NamedTuple

import numpy as np

from transkg.graph.graph import ANSWER, HEAD, SIDES, TAIL
from transkg.rules.support import Path
from transkg.scoring.context import Context
from transkg.tasks.rules import in_words

RARE = 0.01  # the share of like entities that fill a slot, under which one is unusual there
SURE = 10  # the odds from which a broken rule is named
NAMED = 3  # rival values


class Reason(NamedTuple):
    text: str
    confidence: float  # the share of like cases in which it holds; NaN if nothing was counted
    support: Path  # the stated triples that it rests on


def objections(context: Context, triples: np.ndarray) -> list[list[Reason]]:
    """For each of a few (n, 3) triples. A stated one does not count against itself."""
    graph, index = context.graph, context.index
    stated, clashes = index.contains(triples), context.declared.clashes(triples)
    found: list[list[Reason]] = [[] for _ in triples]
    asked = [index.queries(triples, side) for side in (HEAD, TAIL)]
    rooms = [context.slots.room(each, stated) for each in asked]
    for name, side in SIDES.items():
        queries, room = asked[side], rooms[side]
        own = rooms[1 - side]  # of this end, in its slot
        is_known = index.degrees[triples[:, ANSWER[side]]] > stated  # by some other triple
        unusual = is_known & (own.answers == 0) & (own.best_share < RARE)
        for row, triple in enumerate(triples.tolist()):
            entity, relation = triple[ANSWER[side]], graph.short_name("relations", triple[1])
            if clashes[row, side]:
                wanted = graph.short_name("types", graph.slots[triple[1], side])
                found[row].append(Reason(f"type clash: the {name} is no {wanted}", np.nan, []))
            elif unusual[row]:
                text = f"unusual {name}: hardly anything like it is a {name} of {relation}"
                found[row].append(Reason(text, 1 - own.best_share[row], []))
            if room.is_full[row]:
                answers = index.answers(queries.take([row]), range(index.entities))[1]
                rivals = answers[answers != entity][:NAMED]
                names = ", ".join(graph.short_name("entities", each) for each in rivals)
                support = index.triples(queries.take([row] * len(rivals)), rivals).tolist()
                found[row].append(Reason(f"rival value: {names}", 1 - room.further[row], support))
    rules, odds = context.necessary.broken(*context.queries(triples))
    for row in np.flatnonzero(odds >= SURE).tolist():
        rule = in_words(graph, context.necessary.rules[rules[row]], "nearly always comes with")
        found[row].append(Reason(f"broken rule: {rule}", odds[row] / (1 + odds[row]), []))
    return found
