"""Keeping corrections of values valid when the concepts, properties and merges under them change."""

from collections.abc import Mapping
from dataclasses import replace

from curation.records.corrections import canonical, of_many
from ingest.graph.overrides import Correction
from ingest.graph.part import Part
from ingest.models.overrides import NodeOverride
from kgportal.db.bulk import batched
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
    redirected: dict[tuple[str, str], Correction | None] = {}
    for (id, property), correction in corrections.items():
        add = {new for old in correction["add"] for new in moves.get(old, [old])}
        remove = set(correction["remove"]) - replaced
        for old in taken_out.intersection(correction["remove"]):
            remove |= set(moves[old]) - _left_in(part, id, property, keys[old])
        # What the curator took out by name outweighs a replacement of what they added.
        add -= set(correction["remove"]) - moves.keys()
        remove -= add
        values = part.fusion.overrides.values_taken_out(id, property)
        redirected[id, property] = of_many(add, remove, values)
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
        shown = {uri for _, uri in part.concepts_of(node)} if (node := part.node(id)) else set()
        kept = {goal for uri in shown for goal in moves.get(uri, [uri])} & goals & set(new["remove"])
        if kept:
            added = {goal for uri in before[id, property]["add"] for goal in moves.get(uri, [uri])}
            amended[id, property] = of_many(
                {*new["add"], *(added & kept)}, set(new["remove"]) - kept, new.get("values")
            )
    return amended


def _keys(uri: str) -> set[str]:
    """The keys of the values that matched a concept while it was in use."""
    concepts = storage.load(Concept.objects.filter(uri=uri)).values()
    return storage.keys_of(replace(each, status=ACTIVE, deprecated=False) for each in concepts)


def _left_in(part: Part, id: str, property: str, keys: set[str]) -> set[str]:
    """The concepts that a record gets from values with other keys, and that the curator chose to keep.

    A concept that a rule brought in after the correction does not count: the curator never saw it.
    """
    node = part.node(id)
    override = NodeOverride.objects.filter(node=id, aspect=NodeOverride.Aspect.VALUE, property=property)
    corrected = override.values_list("decision", flat=True).first() or 0
    links = Link.objects.values_list("concept__uri", "term__key", "term__rule", "term__rule__decision")
    return {
        uri
        for some in batched(node.values.terms if node else ())
        for uri, key, rule, decision in links.filter(term__in=some)
        if ((decision or 0) < corrected if rule else key not in keys)
    }


def misfit(name: str, correction: Correction) -> str:
    """Why a correction no longer fits its property. Empty if it does."""
    if not (property := Property.objects.filter(name=name).first()):
        return f"The property {name} has been deleted."
    retyped = f"The property {name} has another type now."
    if ("value" in correction) == property.many:
        return retyped
    texts = correction["add"] if property.many else [text for text in [correction["value"]] if text]
    if property.takes_concepts:
        known = Concept.objects.filter(uri__in=texts).values_list("uri", flat=True)
        return f"There is no concept {min(unknown)}." if (unknown := set(texts) - set(known)) else ""
    try:
        return "" if canonical(property, texts, ()) == texts else retyped
    except PortalError:
        return retyped
