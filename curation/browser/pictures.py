"""What the pictures of the schema and of a node's neighbourhood show."""

from collections import Counter, defaultdict
from itertools import chain, zip_longest
from urllib.parse import urlencode

from django.urls import reverse

from curation.browser.geometry import Box, Picture, Spoke, Tie, ring, star
from curation.records.neighbours import Neighbourhood
from ingest.graph.fusion import Node
from ingest.graph.index.totals import GraphTotals
from ingest.graph.links import record_url
from ingest.graph.part import Part
from kgportal.wording import counted
from mappings.models.schema import CONCEPT_LABEL, Schema
from vocabularies.models import Concept

MOST_TYPES = 14
MOST_SPOKES = 40


def schema_picture(schema: Schema, totals: GraphTotals) -> tuple[Picture | None, int]:
    """The active types, those with the most nodes first; and how many are left out."""
    sizes: Counter[str] = Counter()
    for type, count in totals.types.items():
        sizes.update(dict.fromkeys(schema.lineage[type], count))
    names = [name for name, type in schema.types.items() if type.active or sizes[name]]
    chosen = sorted(
        sorted(names, key=lambda name: -sizes[name])[:MOST_TYPES], key=lambda n: schema.lineage[n][::-1]
    )
    if not chosen:
        return None, 0
    records = reverse("curation:records")
    boxes = {
        name: Box(
            name,
            counted(sizes[name], "record"),
            f"{records}?{urlencode({'type': name})}",
            width=150,
            height=44,
        )
        for name in chosen
    }
    if any(each.to_concept and each.active for each in schema.relations.values()):
        boxes[CONCEPT_LABEL] = Box(
            CONCEPT_LABEL, "of vocabularies", reverse("vocabularies:list"), "mapped", width=150, height=44
        )
    ties = [Tie(name, above, "is a", dashed=True) for name in chosen for above in schema.lineage[name][1:2]]
    for name, relation in schema.relations.items():
        if relation.from_type and (relation.to_type or relation.to_concept):
            pairs = (
                [(relation.from_type.name, str(relation.to_type or CONCEPT_LABEL))] if relation.active else []
            )
        else:
            pairs = [(each.start, each.end) for each in totals.edges if each.relation == name]
        ties += [Tie(start, end, name, not relation.undirected) for start, end in pairs]
    drawn = [tie for tie in ties if tie.start in boxes and tie.end in boxes]
    return ring(boxes, drawn), len(names) - len(chosen)


def neighbourhood_picture(part: Part, node: Node, around: Neighbourhood) -> tuple[Picture, bool]:
    """Edges that arrive on the left, those that leave on the right; and whether all are drawn."""
    groups: dict[tuple[str, bool], list[Spoke]] = defaultdict(list)
    for edge in around.edges:
        url = f"{reverse('curation:neighbourhood')}?{urlencode({'id': edge.other.id})}"
        box, relation = Box(edge.other.name, edge.other.type, url), edge.relation
        if concept := edge.other.concept:
            box = Box(concept.label, concept.vocabulary.code, edge.other.url, "mapped")
        groups[relation.name, edge.outgoing].append(
            Spoke(box, relation.name, edge.outgoing, not relation.undirected)
        )
    links = part.concepts_of(node)
    concepts = Concept.objects.select_related("vocabulary").in_bulk(
        [uri for _, uri in links], field_name="uri"
    )
    for property, uri in links:
        concept = concepts[uri]
        tone = "candidate" if concept.candidate else "mapped"
        box = Box(concept.label, concept.vocabulary.code, concept.get_absolute_url(), tone)
        groups[property, True].append(Spoke(box, property, True))
    # Each relation gets a place before any gets a second.
    spokes = [spoke for spoke in chain.from_iterable(zip_longest(*groups.values())) if spoke]
    drawn = sorted(spokes[:MOST_SPOKES], key=lambda each: (each.outgoing, bool(each.box.tone), each.label))
    arriving = sum(not spoke.outgoing for spoke in drawn)
    # A long column spills over to the other side, where the arrowheads still tell the direction.
    split = arriving if max(arriving, len(drawn) - arriving) <= 8 else len(drawn) // 2
    centre = Box(node.name, node.type, record_url(node.id), "centre")
    return star(centre, drawn[:split], drawn[split:]), around.complete and len(drawn) == len(spokes)
