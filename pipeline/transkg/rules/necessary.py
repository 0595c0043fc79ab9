"""Rules that nearly all of a relation's triples follow, so that one which does not is in doubt.

A city's region belongs to the city's country. That says little for any one region of the country,
but much against a region of another.
"""

import numpy as np

from transkg.graph.graph import best_of_each
from transkg.graph.index import Queries, TripleIndex, ragged_arange
from transkg.rules.walk import RuleTrie, walk

SAMPLE = 300  # triples of each relation, to count on
LEAST_ODDS = 4  # with which they follow a rule that is kept
MOST_RULES = 4  # of a relation


class NecessaryRules:
    """A rule of two steps applies to a triple if its anchor has the first, and its answer the second."""

    def __init__(self, index: TripleIndex, rules: np.ndarray) -> None:
        """`rules` are those to choose from."""
        self.index = index
        self._use(rules[(rules >= 0).sum(1) == 3, :3].reshape(-1, 3))
        heads = np.unique(self.rules[:, 0])
        starts, stops = index.keys.searchsorted(np.stack([heads, heads + 1]) * index.entities**2)
        rows, places = ragged_arange(0 * starts, (stops - starts).clip(max=SAMPLE))
        steps = np.maximum(1, (stops - starts) / SAMPLE)
        keys, answers = np.divmod(
            index.keys[starts[rows] + (places * steps[rows]).astype(int)], index.entities
        )
        _, applied, followed = self._applied(index.queries_of(keys), answers)
        yes, no = (np.bincount(applied, x, len(self.rules)) for x in (followed, ~followed))
        (sound,) = np.nonzero((odds := yes / (no + 2)) >= LEAST_ODDS)
        kept = np.sort(sound[best_of_each(self.rules[sound, 0], odds[sound], MOST_RULES)])
        self._use(self.rules[kept])
        self.odds = odds[kept]

    def _use(self, rules: np.ndarray) -> None:
        self.rules = rules[rules[:, 0].argsort(kind="stable")].astype(np.int64)
        self.trie = RuleTrie.of(self.rules)

    def broken(self, queries: Queries, answers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each is (n,): the surest rule that applies and is not followed, or -1; and its odds, or 0."""
        rows, applied, followed = self._applied(queries, answers)
        rows, applied = rows[~followed], applied[~followed]
        worst, rules = best_of_each(rows, self.odds[applied], 1), np.full(len(answers), -1)
        rules[rows[worst]] = applied[worst]
        return rules, np.append(self.odds, 0)[rules]

    def _applied(self, queries: Queries, answers: np.ndarray) -> tuple[np.ndarray, ...]:
        """For each rule that applies to a triple: the triple's row, the rule, and if it is followed."""
        index, count = self.index, len(self.rules)
        starts, stops = self.rules[:, 0].searchsorted([queries.relations, queries.relations + 1])
        rows, rules = ragged_arange(starts, stops - starts)
        (head, first, second), stated = self.rules[rules].T, index.is_answer(queries, answers)[rows]
        ends = Queries(queries.anchors[rows], first), Queries(answers[rows], index.inverse(second))
        own = (
            stated & (first == head),
            stated & (second == head),
        )  # the triple is no step of its path
        applies = np.all(
            [index.answer_counts(x) > y for x, y in zip(ends, own, strict=True)], axis=0
        )
        rows, rules = rows[applies], rules[applies]

        asked = np.unique(rows)
        pairs = np.arange(len(asked)) * index.entities + answers[asked]
        found = [
            asked[each.pairs // index.entities] * count + each.rules
            for each in walk(index, self.trie, queries.take(asked), pairs)
        ]
        return rows, rules, np.isin(rows * count + rules, np.concatenate([rows[:0], *found]))
