"""Cycles, and links that repeat or contradict the hierarchy.

As in SKOS, a broader or narrower match counts as part of the hierarchy, and a related match as a relation.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from vocabularies.quality.findings import Finding, Fix, Kind
from vocabularies.skos.data import ConceptData

_LONGEST_CYCLE_SHOWN = 20


class Hierarchy:
    """Answers whether one concept is above another, mostly without walking up from it.

    One walk from the top numbers each concept when it is left. All that lie below a concept then have
    numbers in one span, and those that the walk reached through it fill the end of that span.
    """

    def __init__(self, parents: Mapping[str, list[str]]) -> None:
        self.parents = {uri: list(above) for uri, above in parents.items()}
        """Without the links that close a cycle."""
        self.cycles: list[list[str]] = []
        """In each, the link from the first concept up to the second closes the cycle."""
        self._children: dict[str, list[str]] = defaultdict(list)
        self._spans: dict[str, tuple[int, int, int]] = {}
        for uri in sorted(parents):
            for parent in parents[uri]:
                self._children[parent].append(uri)
        for start in sorted(self._children, key=lambda uri: (bool(parents.get(uri)), uri)):
            if start not in self._spans:
                self._walk(start)

    def _walk(self, start: str) -> None:
        """Without recursion: a hierarchy may be deeper than Python's stack."""
        spans, children = self._spans, self._children
        path, places = [(start, iter(children[start]), len(spans))], {start: 0}
        while path:
            uri, below, first = path[-1]
            child = next(below, None)
            if child is None:
                lows = (spans[each][0] for each in children.get(uri, ()) if each in spans)
                spans[uri] = (min([first, *lows]), first, len(spans))
                del places[path.pop()[0]]
            elif child in places:
                between = path[max(places[child] + 1, len(path) - _LONGEST_CYCLE_SHOWN) :]
                self.cycles.append([child, *(step[0] for step in reversed(between))])
                self.parents[child].remove(uri)
            elif child not in spans:
                places[child] = len(path)
                path.append((child, iter(children.get(child, ())), len(spans)))

    def is_above(self, upper: str, lower: str) -> bool:
        if upper == lower or upper not in self._spans or lower not in self._spans:
            return False
        low, first, last = self._spans[upper]
        waiting, seen = [lower], {lower}
        while waiting:
            uri = waiting.pop()
            own_low, _, number = self._spans[uri]
            if first <= number <= last:
                return True
            if low <= own_low and number < last:
                above = [parent for parent in self.parents.get(uri, ()) if parent not in seen]
                seen.update(above)
                waiting += above
        return False


def link_findings(concepts: Mapping[str, ConceptData]) -> Iterator[Finding]:
    # By child and parent, the concept and the property that state the link.
    stated: dict[tuple[str, str], tuple[str, str]] = {}
    for uri, concept in concepts.items():
        for other in concept.details.get("narrowMatch", ()):
            stated.setdefault((other, uri), (uri, "narrowMatch"))
        for other in concept.details.get("broadMatch", ()):
            stated.setdefault((uri, other), (uri, "broadMatch"))
        for other in concept.parents:
            stated[uri, other] = (uri, "broader")
    parents = defaultdict(list)
    for child, parent in stated:
        parents[child].append(parent)
    hierarchy = Hierarchy(parents)

    def name(uri: str) -> str:
        return f"“{concepts[uri].label}”" if uri in concepts else uri

    def cut(kind: Kind, child: str, parent: str, others: list[str], reason: str, sure: float) -> Finding:
        owner, link = stated[child, parent]
        target = parent if owner == child else child
        involved = tuple(dict.fromkeys([owner, target, *others]))
        return Finding(kind, involved, Fix("remove", property=link, old=target), reason, sure)

    for cycle in hierarchy.cycles:
        reason = f"It is below itself: {' under '.join(map(name, [*cycle, cycle[0]]))}"
        yield cut(Kind.CYCLE, cycle[0], cycle[1 % len(cycle)], cycle, reason, 0.8)
    for child, above in hierarchy.parents.items():
        for parent in above if len(above) > 1 else ():
            if nearer := next((each for each in above if hierarchy.is_above(parent, each)), None):
                reason = f"{name(child)} is already below {name(parent)} through {name(nearer)}"
                yield cut(Kind.REDUNDANT, child, parent, [nearer], reason, 0.95)
    for uri, concept in concepts.items():
        for link, other, reason in _clashes(concept, concepts, hierarchy):
            fix = Fix("remove", property=link, old=other)
            yield Finding(
                Kind.CLASH, tuple(dict.fromkeys([uri, other])), fix, reason.format(name(other)), 0.95
            )


def _clashes(
    concept: ConceptData, concepts: Mapping[str, ConceptData], hierarchy: Hierarchy
) -> Iterator[tuple[str, str, str]]:
    uri, details = concept.uri, concept.details
    for link in ("related", "relatedMatch"):
        for other in details.get(link, ()):
            if other == uri:
                yield link, other, "It is related to itself"
            elif hierarchy.is_above(other, uri):
                yield link, other, "It is both below {} and related to it"
            # `related` is stated at both ends, and the lower end reports it.
            elif hierarchy.is_above(uri, other) and (
                link != "related" or uri not in concepts.get(other, concept).details.get(link, ())
            ):
                yield link, other, "It is both above {} and related to it"
    for other in details.get("exactMatch", ()):
        for link in ("broadMatch", "narrowMatch", "relatedMatch"):
            if other in details.get(link, ()):
                yield link, other, "It is the same as {}, and also has a looser match with it"
