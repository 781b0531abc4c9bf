"""Keeping corrections of values valid when the concepts, properties and merges under them change."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from curation.records.baselines import keeping_baseline
from curation.records.corrections import canonical, of_many
from ingest.graph.overrides import Aspect, Correction, of_nodes
from ingest.graph.part import Part
from kgportal.db.bulk import each_of
from kgportal.errors import PortalError
from mappings.history.kinds import Moves
from mappings.models import Link, Property
from vocabularies import storage
from vocabularies.models import Concept
from vocabularies.skos.data import ACTIVE

Corrections = Mapping[tuple[str, str], Correction]
"""By a record's id and a property."""


def redirected_corrections(
    corrections: Corrections, moves: Moves
) -> dict[tuple[str, str], Correction | None]:
    """The corrections after concepts have moved: additions and removals follow them to their new URIs."""
    part = Part(id for id, _ in corrections)
    taken_out = {uri for each in corrections.values() for uri in each["remove"] if uri in moves}
    keys = {uri: _keys(uri) for uri in taken_out}
    # A candidate that is being mapped comes back if its rule is removed, so it stays listed too.
    candidates = Concept.objects.filter(uri__in=taken_out, status=Concept.Status.CANDIDATE, uses__gt=0)
    replaced = taken_out - set(candidates.values_list("uri", flat=True))
    kept = _Kept(Part((id for (id, _), each in corrections.items() if each["remove"]), part.fusion))
    part.fusion.overrides.of(part.ids)
    redirected: dict[tuple[str, str], Correction | None] = {}
    for (id, property), correction in corrections.items():
        add = {new for old in correction["add"] for new in moves.get(old, [old])}
        remove = set(correction["remove"]) - replaced
        for old in taken_out.intersection(correction["remove"]):
            remove |= set(moves[old]) - kept.besides(keys[old], id, property, moves[old])
        # What the curator took out by name outweighs a replacement of what they added.
        add -= set(correction["remove"]) - moves.keys()
        remove -= add
        values = part.fusion.overrides.values_taken_out(id, property)
        redirected[id, property] = keeping_baseline(of_many(add, remove, values), correction)
    return redirected


def without_hiding(
    before: Corrections, after: Mapping[tuple[str, str], Correction | None], moves: Moves
) -> dict[tuple[str, str], Correction | None]:
    """Amendments for records that show only one of two concepts that merge, since the other was taken out."""
    goals = {goal for some in moves.values() for goal in some}
    hiding = {
        key: new
        for key, old in before.items()
        if (new := after.get(key, old)) and not goals.isdisjoint(new["remove"])
    }
    part, amended = Part(id for id, _ in hiding), {}
    for (id, property), new in hiding.items():
        shown = part.concepts_of(node) if (node := part.node(id)) else ()
        kept = {
            goal
            for under, uri in shown
            for goal in goals.intersection(moves.get(uri, [uri]), new["remove"])
            if part.fusion.overrides.reaches(property, under, goal)
        }
        if kept:
            added = {goal for uri in before[id, property]["add"] for goal in moves.get(uri, [uri])}
            state = of_many({*new["add"], *(added & kept)}, set(new["remove"]) - kept, new.get("values"))
            amended[id, property] = keeping_baseline(state, new)
    return amended


def _keys(uri: str) -> set[str]:
    """The keys of the values that matched a concept while it was in use."""
    concepts = storage.load(Concept.objects.filter(uri=uri)).values()
    return storage.keys_of(replace(each, status=ACTIVE, deprecated=False) for each in concepts)


class _Kept:
    """The concepts that corrected records get from their values, and that the curator chose to keep."""

    def __init__(self, part: Part) -> None:
        self._part = part
        self._decisions = {
            (id, property): decision or 0
            for id, property, decision in of_nodes(part.ids, Aspect.VALUE).values_list(
                "node", "property", "decision"
            )
        }
        self._links = defaultdict(list)
        held = Link.objects.filter(term__in=each_of({t for n in part.by_id.values() for t in n.values.terms}))
        for link in held.values_list(
            "term", "property__name", "concept__uri", "term__key", "term__rule", "term__rule__decision"
        ):
            self._links[link[0]].append(link[1:])

    def besides(self, keys: set[str], id: str, property: str, among: Sequence[str]) -> set[str]:
        """Those from values with other keys. One that a later rule brought in, the curator never saw."""
        node, corrected = self._part.node(id), self._decisions.get((id, property), 0)
        return {
            uri
            for term in (node.values.terms if node else ())
            for under, uri, key, rule, decision in self._links[term]
            if uri in among and self._part.fusion.overrides.reaches(property, under, uri)
            if ((decision or 0) < corrected if rule else key not in keys)
        }


def misfit(name: str, corrections: list[Correction]) -> str:
    """Why some corrections no longer fit their property. Empty if they do."""
    if not (property := Property.objects.filter(name=name).first()):
        return f"The property {name} has been deleted."
    retyped = f"The property {name} has another type now."
    if any(("value" in each) == property.many for each in corrections):
        return retyped
    texts = sorted({text for each in corrections for text in each.get("add", [each.get("value")]) if text})
    if property.takes_concepts:
        known = Concept.objects.filter(uri__in=each_of(texts)).values_list("uri", flat=True)
        return f"There is no concept {min(unknown)}." if (unknown := set(texts) - set(known)) else ""
    try:
        return "" if canonical(property, texts, ()) == texts else retyped
    except PortalError:
        return retyped
