"""A record as visitors see it: no private value, no candidate, and no word of where anything came from."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from django.http import Http404

from curation.records.neighbours import Neighbourhood, concept_ends, neighbourhood
from ingest.graph.former_ids import followed
from ingest.graph.part import Part
from mappings.models import NAME, Property
from mappings.models.schema import Schema
from publishing.public.addresses import concept_address, record_address
from vocabularies.models import Concept

MOST_EDGES = 500


class Linked(NamedTuple):
    """What is at the other end of an edge."""

    id: str
    name: str
    address: str
    values: list[tuple[str, list[str]]]
    """The edge's own."""


class Edges(NamedTuple):
    outgoing: dict[str, list[Linked]]
    """By relation."""
    incoming: dict[str, list[Linked]]
    complete: bool


@dataclass
class ShownRecord:
    id: str
    name: str
    type: str
    merged: tuple[str, ...]
    values: list[tuple[Property, list[str]]]
    concepts: list[tuple[Property, list[Concept]]]
    edges: Edges


def shown_record(id: str, schema: Schema) -> ShownRecord:
    """`schema` is the public one. A hidden record is as absent as one that never was."""
    part = Part([id := followed(id)])
    if not (node := part.node(id)) or node.hidden:
        raise Http404
    properties, links = schema.properties, part.concepts_of(node)
    concepts = Concept.objects.active().in_bulk({uri for _, uri in links}, field_name="uri")
    by_property = defaultdict(list)
    for name, uri in links:
        if uri in concepts:
            by_property[name].append(concepts[uri])
    shown = node.values.shown
    return ShownRecord(
        node.id,
        node.name,
        node.type,
        node.merged,
        [(properties[name], texts) for name, texts in shown.items() if name in properties and name != NAME],
        [(properties[name], sorted(own, key=str)) for name, own in by_property.items()],
        _edges(neighbourhood(part, node, MOST_EDGES), schema),
    )


def edges_to(concept: Concept, schema: Schema) -> Edges:
    """Those that end at a concept."""
    if not any(relation.to_concept for relation in schema.relations.values()):
        return Edges({}, {}, complete=True)
    named = concept_ends([concept.uri])[concept.uri]
    return _edges(neighbourhood(Part([concept.uri]), named, MOST_EDGES), schema)


def _edges(around: Neighbourhood, schema: Schema) -> Edges:
    edges = Edges({}, {}, around.complete)
    for edge in around.edges:
        other, own = edge.other, [each for each in edge.shown if each[0] in schema.properties]
        address = (concept_address if other.concept else record_address)(other.id)
        by_relation = edges.outgoing if edge.outgoing else edges.incoming
        by_relation.setdefault(edge.relation.name, []).append(Linked(other.id, other.name, address, own))
    return edges
