from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from curation.models import CheckedLink
from curation.records.conflicts import node_entries, stated_types
from curation.records.decisions import addable, version_of
from curation.records.neighbours import concept_ends, neighbourhood, relations_for
from curation.records.provenance import TracedProperty, creation_of, trace
from curation.records.views.index_progress import wait_for_index
from ingest.graph.edge_ends import end_links
from ingest.graph.former_ids import followed
from ingest.graph.fusion import Node
from ingest.graph.overrides import Aspect
from ingest.graph.part import Part, needs_index
from ingest.models import Distinction
from ingest.models.overrides import EdgeOverride, NodeOverride
from kgportal.accounts.roles import requires
from kgportal.models import Role
from kgportal.web.pagination import page_of
from mappings.models import Decision, Property
from vocabularies.models import Concept

EDGES, MOST_EDGES = 100, 5000
VALUES = 200


def find_record(id: str) -> tuple[Part, Node]:
    """The record that has this id, or had it."""
    part = Part([id, later := followed(id)])
    if not (node := part.node(id) or part.node(later)):
        raise Http404(f"No record has the id “{id}”. Its source may have withdrawn it.")
    return part, node


def edges_of_concept(request: HttpRequest, concept: Concept) -> dict[str, Any]:
    """What `edges.html` needs for the edges that end at a concept."""
    decided = EdgeOverride.objects.filter(end=concept.uri)
    if not (end_links().filter(concept=concept, term__uses__gt=0).exists() or decided.exists()):
        return {"around": None}
    limit = MOST_EDGES if request.GET.get("edges") == "all" else EDGES
    around = neighbourhood(Part([concept.uri]), concept_ends([concept.uri])[concept.uri], limit)
    return {"around": around, "limit": limit, "more_edges": limit < MOST_EDGES, "relations": ()}


def _values_page(request: HttpRequest, traced: TracedProperty) -> Page:
    """`?values=PROPERTY&values_page=N` turns the pages of one property."""
    turned = request.GET.get("values") == traced.property.name
    return Paginator(traced.values, VALUES).get_page(request.GET.get("values_page") if turned else 1)


@requires(Role.VIEWER)
def record(request: HttpRequest) -> HttpResponse:
    if needs_index() and (waiting := wait_for_index(request)):
        return waiting
    part, node = find_record(request.GET.get("id", ""))
    if node.id != request.GET["id"]:  # Not for good, since a merge can be undone.
        return redirect(reverse("curation:record", query=request.GET.dict() | {"id": node.id}))
    limit = MOST_EDGES if request.GET.get("edges") == "all" else EDGES
    traced = trace(part, [node])[node.id]
    store = part.fusion.store
    stating = f"SELECT row_id, node FROM {store.about(node.ids)} WHERE row_id > 0"
    page = page_of(request, store.db.all(f"{stating} ORDER BY row_id, seq"), 10)
    located = part.places(row_id for row_id, _ in page)
    page.object_list = [(*located[row_id], id) for row_id, id in page]
    overrides = NodeOverride.objects.filter(node__in=node.ids)
    distinctions = Distinction.objects.filter(Q(first__in=node.ids) | Q(second__in=node.ids))
    decided = Q(pk__in=overrides.values("decision")) | Q(pk__in=distinctions.values("decision"))
    stated = {each.property.name for each in traced}
    context = {
        "node": node,
        "relations": list(relations_for(part.fusion.schema, node.type).items()),
        "creation": creation_of(node),
        "outdated": set(overrides.filter(source_change__isnull=False).values_list("property", flat=True)),
        "traced": [(each, _values_page(request, each)) for each in traced],
        "dead": CheckedLink.objects.dead_among(
            value.text for each in traced if each.property.kind == Property.Kind.URL for value in each.values
        ),
        "types": stated_types(node, node_entries()) if node.rival_types else (),
        "type_version": version_of(part, node, ""),
        "around": neighbourhood(part, node, limit),
        "limit": limit,
        "more_edges": limit < MOST_EDGES,
        "page": page,
        "decisions": Decision.objects.filter(decided)[:20],
        "hiding": overrides.filter(aspect=Aspect.HIDDEN).select_related("decision").first()
        if node.hidden
        else None,
        "unstated": [name for name in addable(part, node) if name not in stated],
    }
    return render(request, "curation/records/record.html", context)
