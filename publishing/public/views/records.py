"""The first page, search, and a record's page."""

from collections.abc import Sequence

from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.shortcuts import redirect
from django.utils.text import Truncator

from curation.table.facets import Facet, facet
from curation.table.filters import TYPE, Filter, Scope
from curation.table.rows import Rows
from curation.table.selection import Selection
from exchange.triples.translator import Translator
from ingest.graph.part import needs_index
from kgportal.snapshots import snapshot
from kgportal.web.pagination import page_of
from mappings.models import Property
from mappings.models.schema import Schema
from publishing.models import PublicSite
from publishing.public import schema_org
from publishing.public.access import page, public_page, require_index
from publishing.public.addresses import record_address
from publishing.public.shown import shown_record

PER_PAGE = 20
MOST_FACETS = 6
SUMMARIES = ("description", "abstract", "summary")


def selected(query: QueryDict | str, schema: Schema) -> Selection:
    """The records that a visitor's filter finds. `schema` is the public one."""
    require_index()
    return Selection(Filter.parse(query, scope=Scope(frozenset(schema.properties), public=True)))


def summary_of(schema: Schema) -> list[str]:
    """The properties that describe a record in a list."""
    return [
        name for name in SUMMARIES if name in schema.properties and not schema.properties[name].takes_concepts
    ]


def _facets(selection: Selection, properties: Sequence[Property]) -> list[Facet]:
    def usefulness(each: Facet) -> tuple[bool, int]:
        return not any(option.chosen for option in each.options), each.missing.count if each.missing else 0

    names = [each.name for each in properties if each.takes_concepts and each.active]
    found = [each for name in (TYPE, *names) if (each := facet(selection, name)).options]
    found[1:] = sorted(found[1:], key=usefulness)
    return found[:MOST_FACETS]


@public_page
def home(request: HttpRequest) -> HttpResponseBase:
    schema = Schema.read().public()
    everything = selected("", schema)
    return page(
        request,
        "home",
        count=everything.count(),
        facets=_facets(everything, list(schema.properties.values())),
        data=schema_org.catalogue(request, PublicSite.get()),
    )


@public_page
def search(request: HttpRequest) -> HttpResponseBase:
    schema = Schema.read().public()
    selection = selected(request.GET, schema)
    return page(
        request,
        "search",
        page=page_of(request, Rows(selection, columns=summary_of(schema)), PER_PAGE),
        conditions=selection.filter.conditions(),
        kept=[
            (key, value)
            for key, values in request.GET.lists()
            for value in values
            if key not in ("q", "page")
        ],
        q=request.GET.get("q", ""),
        facets=_facets(selection, list(schema.properties.values())),
    )


@public_page
def record(request: HttpRequest) -> HttpResponseBase:
    if needs_index():
        require_index()
    with snapshot():
        schema = Schema.read().public()
        shown = shown_record(id := request.GET.get("id", ""), schema)
    if shown.id != id:
        return redirect(record_address(shown.id))
    rdf, summaries = Translator(schema), summary_of(schema)
    summary = next((texts[0] for each, texts in shown.values if each.name in summaries), "")
    return page(
        request,
        "record",
        record=shown,
        iri=rdf.iris.node(shown.id).value,
        summary=Truncator(summary).chars(300),
        data=schema_org.record(request, shown, rdf),
    )
