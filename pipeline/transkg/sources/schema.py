"""Resolves an ontology to one domain and one range per relation. docs/data.md lists the rules."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count

from transkg.errors import InputError
from transkg.graph.graph import THING

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"

DOMAIN, RANGE = f"{RDFS}domain", f"{RDFS}range"
SUBCLASS, SUBPROPERTY = f"{RDFS}subClassOf", f"{RDFS}subPropertyOf"
EQUIVALENT, UNION, INTERSECTION = f"{OWL}equivalentClass", f"{OWL}unionOf", f"{OWL}intersectionOf"
FIRST, REST = f"{RDF}first", f"{RDF}rest"
READ = {DOMAIN, RANGE, SUBCLASS, SUBPROPERTY, EQUIVALENT, UNION, INTERSECTION, FIRST, REST}

EVERYTHING = {THING, f"{RDFS}Resource"}
BLANK = "_:"
MOST_SUPERCLASSES = 2000  # at any distance; DBpedia's classes have under 30

Links = defaultdict[str, set[str]]


class Schema:
    def __init__(self) -> None:
        self.stated: dict[str, Links] = {predicate: defaultdict(set) for predicate in READ}
        self._scopes = count()

    def new_scope(self) -> Callable[[str], str]:
        """A renaming that keeps one file's blank nodes apart from another's."""
        scope = next(self._scopes)
        return lambda term: f"{term} {scope}" if term.startswith(BLANK) else term

    def add(self, subject: str, predicate: str, value: str) -> None:
        self.stated[predicate][subject].add(value)

    def declared(self) -> set[str]:
        """The relations that have a domain or range of their own."""
        return {
            name for slot in (DOMAIN, RANGE) for name, types in self.stated[slot].items() if types
        }

    def resolve(
        self, relations: list[str], classes: list[str]
    ) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
        """Each relation's domain and range, and the (type, supertype) links that bear on them.

        `classes` are those that have instances.
        """
        parents = self._hierarchy()
        real = {*classes, *parents, *(parent for above in parents.values() for parent in above)}
        unions: dict[str, list[str]] = {}

        def slot_type(relation: str, predicate: str) -> str:
            choices = [self._choices(node, real) for node in self._declared(relation, predicate)]
            names = self._narrowest([each for each in choices if each], parents)
            if len(names) > 1:
                unions[" | ".join(names)] = names
            return " | ".join(names) or THING

        slots = [(slot_type(each, DOMAIN), slot_type(each, RANGE)) for each in relations]
        for union, names in unions.items():
            for name in names:
                parents[name].add(union)
        wanted = [*classes, *(name for pair in slots for name in pair)]
        wanted += [name for names in unions.values() for name in names]
        bearing = sorted(_reach(wanted, parents))
        for name in bearing:  # each class is later listed with all those above it
            if len(_reach([name], parents)) > MOST_SUPERCLASSES:
                raise InputError(
                    f"the class {name} has over {MOST_SUPERCLASSES:,} superclasses, which is the limit"
                )
        return slots, sorted((a, b) for a in bearing for b in parents[a] if a != b)

    def _hierarchy(self) -> Links:
        """Direct supertypes among named classes. Equivalent classes are each other's."""
        links = [(a, b) for a, above in self.stated[SUBCLASS].items() for b in above]
        for a, equals in self.stated[EQUIVALENT].items():
            links += [link for b in equals for link in ((a, b), (b, a))]
            links += [(member, a) for b in equals for member in self._members(b, UNION)]
        links += [
            (member, a) for a in list(self.stated[UNION]) for member in self._members(a, UNION)
        ]
        parents: Links = defaultdict(set)
        for link in links:
            if not any(name.startswith(BLANK) or name in EVERYTHING for name in link):
                parents[link[0]].add(link[1])
        return parents

    def _declared(self, relation: str, predicate: str) -> set[str]:
        """The relation's own declarations, or else those of its nearest superproperties."""
        level, seen = {relation}, {relation}
        while level:
            if found := {node for each in level for node in self.stated[predicate][each]}:
                return found
            level = {above for each in level for above in self.stated[SUBPROPERTY][each]} - seen
            seen |= level
        return set()

    def _choices(self, node: str, real: set[str]) -> frozenset[str]:
        """The named classes that one declaration allows; none if it allows anything."""
        names, waiting, seen = set(), [node], {node}
        while waiting:
            node = waiting.pop()
            if node.startswith(BLANK):
                members = {*self._members(node, UNION), *self._members(node, INTERSECTION)} - seen
                seen |= members
                waiting += members
            else:
                names |= {node} if node in real else _split_at_commas(node)
        return frozenset() if names & EVERYTHING else frozenset(names)

    def _members(self, node: str, predicate: str) -> list[str]:
        cells = _reach(self.stated[predicate][node], self.stated[REST])
        return [member for cell in cells for member in self.stated[FIRST][cell]]

    @staticmethod
    def _narrowest(declarations: list[frozenset[str]], parents: Links) -> list[str]:
        """Drop each declaration that another one narrows, and allow any class of the rest."""

        def within(inner: frozenset[str], outer: frozenset[str]) -> bool:
            return all(_reach([name], parents) & outer for name in inner)

        kept = [
            a
            for a in declarations
            if not any(within(b, a) and not within(a, b) for b in declarations)
        ]
        return sorted(frozenset().union(*kept))


def _reach(starts: Iterable[str], links: Links) -> set[str]:
    found, level = set(), set(starts)
    while level:
        found |= level
        level = {onward for node in level for onward in links.get(node, ())} - found
    return found


def _split_at_commas(iri: str) -> set[str]:
    """DBpedia has domains such as dbo:MilitaryConflict,_AdministrativeRegion, meaning either."""
    joined = re.fullmatch(r"(\w+://.*[/#])([^/#]+,[^/#]+)", iri)
    if not joined:
        return {iri}
    return {joined[1] + name.strip("_") for name in joined[2].split(",")}
