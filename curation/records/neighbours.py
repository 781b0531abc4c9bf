"""A record's edges, with the records at their other ends and the rows that state them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from django.urls import reverse

from ingest.graph.edge_ends import CONCEPT, ENTRY, EdgeEnd, fits
from ingest.graph.fused_edges import removals_in
from ingest.graph.fusion import Node
from ingest.graph.links import record_url
from ingest.graph.part import Part
from ingest.graph.places import Place
from ingest.graph.stored import StoredGraph
from ingest.store.parts import Fact
from mappings.models import Decision, Property, Relation, Term
from mappings.models.schema import CONCEPT_LABEL, Schema
from vocabularies.models import Concept


class Named(NamedTuple):
    id: str
    name: str
    type: str
    concept: Concept | None = None

    @property
    def url(self) -> str:
        return self.concept.get_absolute_url() if self.concept else record_url(self.id)


class Neighbour(NamedTuple):
    relation: Relation
    outgoing: bool
    """Always, if the relation is undirected."""
    other: Named
    key: str
    shown: list[tuple[str, list[str]]]
    outvoted: list[tuple[str, list[str]]]
    places: list[Place]
    terms: list[Term]
    """If it ends at a concept: the values that resolve to that."""
    decision: Decision | None
    """The one that added it or, if it is among the removed, removed it."""
    start: str
    end: str
    workings: list[str]
    """What each least value, greatest value or sum comes from."""


class Waiting(NamedTuple):
    relation: Relation
    outgoing: bool
    end: str
    reason: str
    place: Place | None
    """None if a curator added it."""
    url: str
    """Where a curator can decide on its end."""


class Neighbourhood(NamedTuple):
    edges: list[Neighbour]
    waiting: list[Waiting]
    complete: bool
    removed: list[Neighbour]

    @property
    def waiting_by_end(self) -> list[tuple[Waiting, list[Place]]]:
        """Each edge that waits once, with all the rows that state it."""
        found: dict[Waiting, list[Place]] = defaultdict(list)
        for each in self.waiting:
            found[each._replace(place=None)] += [each.place] if each.place else []
        return list(found.items())


def neighbourhood(part: Part, node: Node | Named, limit: int) -> Neighbourhood:
    """The edges of a node or a concept, from up to `limit` rows each way. `part` must hold nothing else."""
    stated, complete = part.stated_edges(limit, with_removed=True)
    located = part.places(each.row_id for each in stated)
    origins: dict[tuple[str, ...], list[Place]] = defaultdict(list)
    waiting = []
    facts: dict[tuple[str, ...], list[tuple[Fact, Place | None]]] = defaultdict(list)
    for each in stated:
        relation, place = each.entry.relation, located.get(each.row_id)
        if each.ends:
            origins[*each.ends, relation.name, each.key] += [place] if place else []
            facts[*each.ends, relation.name, each.key] += ((fact, place) for fact in each.facts)
        else:
            text, url = each.far.text, _review_url(each.far) if place else ""
            waiting.append(Waiting(relation, each.outgoing, text, each.obstacle or "", place, url))
    fused = part.fused(stated)
    others = _named(part, {end for edge in fused for end in edge[:2]})
    concepts = concept_ends(edge.end for edge in fused if edge.relation.to_concept)
    meanings = {edge: {f.value for f, _ in own if isinstance(f.value, int)} for edge, own in facts.items()}
    terms = Term.objects.select_related("rule__table").in_bulk(set().union(*meanings.values()))
    removals = removals_in(part.rulings)
    rulings = {
        edge: each for edge, own in part.rulings.items() for each in own if not each.property
    } | removals
    decisions = Decision.objects.in_bulk({each.decision_id for each in rulings.values()} - {None})
    edges: list[Neighbour] = []
    removed: list[Neighbour] = []
    for start, end, relation, values, key in fused:
        other = end if start == node.id else start
        outgoing = start == node.id or relation.undirected
        named = others.get(other) or concepts.get(other) or Named(other, other, "")
        shown, outvoted = list(values.shown.items()), list(values.outvoted.items())
        stating = origins[edge := (start, end, relation.name, key)]
        meaning = sorted((terms[id] for id in meanings[edge]), key=str)
        decision = decisions.get(rulings[edge].decision_id) if edge in rulings else None
        neighbour = Neighbour(
            relation,
            outgoing,
            named,
            key,
            shown,
            outvoted,
            stating,
            meaning,
            decision,
            start,
            end,
            list(_workings(part, values.shown, facts[edge])),
        )
        (removed if edge in removals else edges).append(neighbour)
    edges.sort(key=lambda edge: (not edge.outgoing, edge.relation.name, edge.other.name.casefold()))
    return Neighbourhood(edges, waiting, complete, removed)


def _workings(
    part: Part, shown: dict[str, list[str]], facts: list[tuple[Fact, Place | None]]
) -> Iterator[str]:
    for name, (result, *_) in shown.items():
        property = part.fusion.schema.properties[name]
        own = [(fact.value, place) for fact, place in facts if part.fusion.fields[fact.field][0] == name]
        if not property.combined or len(own) < 2:
            continue
        if property.fuse == Property.Fuse.SUM:
            yield f"{name} is the sum of {len(own):,} values"
        elif places := [place for value, place in own if value == result and place]:
            which, first = "lowest" if property.fuse == Property.Fuse.MIN else "highest", min(places)
            yield f"{name} is the {which} of {len(own):,} values, from {first.file}, row {first.row}"


def relations_for(schema: Schema, type: str) -> dict[str, str]:
    """The edges that a record of a type can be given, each with a label: `>NAME` from it, `<NAME` to it."""
    found = {}
    for name, each in schema.relations.items():
        starts, ends = (
            fits(schema, type, side.name if side else "") for side in (each.from_type, each.to_type)
        )
        if each.active and starts:
            found[f">{name}"] = f"{name} {'↔' if each.undirected else '→'}"
        if each.active and ends and not each.to_concept and not (starts and each.undirected):
            found[f"<{name}"] = f"{name} {'↔' if each.undirected else '←'}"
    return found


def concept_ends(uris: Iterable[str]) -> dict[str, Named]:
    concepts = Concept.objects.select_related("vocabulary").in_bulk(set(uris), field_name="uri")
    return {uri: Named(uri, each.label, CONCEPT_LABEL, each) for uri, each in concepts.items()}


def _review_url(end: EdgeEnd) -> str:
    if end.by == CONCEPT:
        return reverse("curation:review", query={"q": end.text})
    return "" if end.by == ENTRY else reverse("curation:sheet", args=["ends"], query={"q": end.in_words})


def _named(part: Part, ids: Collection[str]) -> dict[str, Named]:
    if not (ids and (stored := StoredGraph.if_current(part.fusion.store.db))):
        return {node.id: Named(node.id, node.name, node.type) for node in Part(ids, part.fusion).nodes()}
    rows = stored.db.all(f"SELECT id, name, type FROM {stored.records_with(ids)}")
    return {row[0]: Named(*row) for row in rows}
