"""Formulas over single numbers, and the programs that compute them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from transkg.compiling.lanes import Op, Program

ZERO, ONE, MINUS_ONE = 0, 1, 2
INPUT, CONSTANT, UNKNOWN = -1, -2, -3  # in the place of an Op, for what no instruction computes
# Ops with a product as their second operand, or as their first, which one instruction can do.
WITH_PRODUCT: dict[int, tuple[Op, Op]] = {
    Op.ADD: (Op.MULTIPLY_ADD, Op.MULTIPLY_ADD),
    Op.SUBTRACT: (Op.SUBTRACT_PRODUCT, Op.MULTIPLY_SUBTRACT),
}


class Scalars:
    """Numbers the terms of some formulas. A term that comes up twice keeps its number."""

    def __init__(self) -> None:
        self.terms: list[tuple[int, ...]] = []  # each is an Op, and the numbers of its operands
        self.values: dict[int, float] = {}  # of the constants
        self.causes: dict[int, str] = {}  # of the unknown terms
        self._numbers: dict[tuple[int, ...] | float, int] = {}
        self._negated: dict[int, int] = {}  # for each term that is −x, that x
        for value in (0, 1, -1):
            self.constant(value)

    def input(self) -> int:
        return self._new(INPUT)

    def unknown(self, cause: str) -> int:
        """What no program can compute. That is a fault only if an output needs it."""
        self.causes[number := self._new(UNKNOWN)] = cause
        return number

    def constant(self, value: float) -> int:
        if (value := float(value)) not in self._numbers:
            self._numbers[value] = number = self._new(CONSTANT)
            self.values[number] = value
        return self._numbers[value]

    def term(self, *term: int) -> int:
        if (number := self._numbers.get(term)) is None:
            self._numbers[term] = number = self._new(*term)
        return number

    def _new(self, *term: int) -> int:
        self.terms.append(term)
        return len(self.terms) - 1

    # Gradients are full of zeros, ones and changes of sign. These leave them out.

    def negate(self, a: int) -> int:
        if a in self.values:
            return self.constant(-self.values[a])
        if a in self._negated:
            return self._negated[a]
        self._negated[number := self.term(Op.MULTIPLY, MINUS_ONE, a)] = a
        return number

    def multiply(self, a: int, b: int) -> int:
        a, b = sorted((a, b))
        if a <= MINUS_ONE:
            return ZERO if a == ZERO else b if a == ONE else self.negate(b)
        for one, other in ((a, b), (b, a)):
            if one in self._negated:
                return self.negate(self.multiply(self._negated[one], other))
        return self.term(Op.MULTIPLY, a, b)

    def add(self, a: int, b: int) -> int:
        a, b = sorted((a, b))
        if a == ZERO:
            return b
        if a in self._negated and b in self._negated:
            return self.negate(self.add(self._negated[a], self._negated[b]))
        for one, other in ((a, b), (b, a)):
            if one in self._negated:
                return self.term(Op.SUBTRACT, other, self._negated[one])
        if a == b and self.terms[a][0] == Op.MULTIPLY:  # a square's: x·g + x·g, and many share g
            _, x, g = self.terms[a]
            return self.multiply(x, self.term(Op.ADD, g, g))
        return self.term(Op.ADD, a, b)

    def where(self, condition: int, a: int, b: int) -> int:
        if condition in self.values:
            return a if self.values[condition] else b
        return self.term(Op.WHERE, condition, a, b)

    def program(self, inputs: Sequence[int], wanted: list[int]) -> Program:
        terms = _with_multiply_adds(self._needed(wanted), wanted)
        places = {number: place for place, number in enumerate([*self.values, *inputs])}
        uses = _uses(terms, wanted)
        instructions, free, count = [], list[int](), len(places)
        for number, (op, *operands) in terms.items():
            # Never an operand's register: the loop would then run without SIMD.
            places[number], count = (free.pop(), count) if free else (count, count + 1)
            instructions.append([op, places[number], *map(places.get, operands), 0, 0][:5])
            for each in operands:
                uses[each] -= 1
                if not uses[each] and each not in self.values:
                    free.append(places[each])
        return Program(
            np.array(instructions, np.uint32).reshape(-1, 5),
            np.array([*self.values.values()], np.float32),
            np.array([places[number] for number in wanted]),
            count,
        )

    def _needed(self, wanted: list[int]) -> dict[int, tuple[int, ...]]:
        """The terms to compute, depth first, so that most are used while they are still in the cache."""
        found: dict[int, tuple[int, ...]] = {}
        seen, stack = set(), wanted[::-1]
        while stack:
            if (number := stack.pop()) < 0:  # its operands are done
                found[~number] = self.terms[~number]
            elif number not in seen:
                seen.add(number)
                if number in self.causes:
                    raise NotImplementedError(f"the formula uses {self.causes[number]}")
                if operands := self.terms[number][:0:-1]:
                    stack += ~number, *operands
        return found


def _uses(terms: dict[int, tuple[int, ...]], wanted: list[int]) -> Counter[int]:
    return Counter([each for term in terms.values() for each in term[1:]] + wanted)


def _with_multiply_adds(
    terms: dict[int, tuple[int, ...]], wanted: list[int]
) -> dict[int, tuple[int, ...]]:
    uses, found = _uses(terms, wanted), dict(terms)
    for number, (op, *operands) in terms.items():
        for fused in WITH_PRODUCT.get(op, ()):
            operands.reverse()
            product, other = operands
            if uses[product] == 1 and product in terms and terms[product][0] == Op.MULTIPLY:
                found[number] = fused, *found.pop(product)[1:], other
                break
    return found
