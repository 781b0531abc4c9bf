"""What an IRI under the portal's own address resolves to: HTML, Turtle or JSON-LD."""

import re
from collections import defaultdict
from contextlib import suppress
from urllib.parse import quote, unquote, urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.urls import is_valid_path
from django.utils.cache import patch_vary_headers
from django.utils.http import escape_leading_slashes
from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, parse, serialize

from exchange.sparql.cells import CellFormatter
from exchange.sparql.queries import GRAPH_TYPES
from exchange.triples.iris import as_iri
from exchange.triples.translator import SAME_AS, Translator
from exchange.triplestore import lag, store
from exchange.triplestore.node_triples import NodeDescriber
from ingest.graph.former_ids import followed
from ingest.graph.links import record_url
from ingest.graph.part import Part
from kgportal.accounts.middleware import is_visitor, refuse_reading
from kgportal.snapshots import snapshot
from kgportal.web.negotiation import preferred_type
from mappings.models.schema import Schema
from vocabularies.models import Concept

MOST_EDGES = 10_000


def resolve(request: HttpRequest) -> HttpResponseBase | None:
    """The response for an IRI that the portal knows, or else None."""
    visitor = is_visitor(request)
    translator = Translator(Schema.read().public() if visitor else None)
    base, own = urlsplit(translator.iris.base), {request.get_host(), urlsplit(settings.KGPORTAL_URL).netloc}
    # With a path of its own, the base may also be on a host that forwards here.
    serves_base = base.netloc in own or len(base.path) > 1
    under_base = serves_base and request.path.startswith(unquote(base.path))
    declared = any(f"//{host}/" in prefix for prefix in translator.iris.prefixes.values() for host in own)
    if not (under_base or declared) or is_valid_path(f"{request.path}/"):
        return None
    if refusal := refuse_reading(request):
        return refusal
    for iri in spellings(request, translator):
        with snapshot():
            ids = ids_meant(iri, translator)
            part = Part([*ids, *map(followed, ids)])
            node = next(iter(part.nodes()), None)
            if node and node.id not in ids:
                lead = urlsplit(translator.iris.node(node.id).value)
                if lead.netloc in own and not (lead.query or lead.fragment):
                    return _see_other(request, lead.path)
                if serves_base:
                    return _see_other(request, urlsplit(translator.iris.base).path + quote(node.id, safe=""))
            described = _node(iri, part, translator) if node else None
        triples, name, page = described or _indexed(iri, visitor)
        if triples:
            response = _respond(request, translator, iri, triples, name, page)
            patch_vary_headers(response, ["Accept"])
            return response
    return None


def spellings(request: HttpRequest, translator: Translator) -> list[NamedNode]:
    """The IRIs that a request may mean. The server has decoded its path, so `%2F` and `/` look alike."""
    base = urlsplit(translator.iris.base)
    origins = [
        f"{base.scheme}://{base.netloc}",
        settings.KGPORTAL_URL,
        f"{request.scheme}://{request.get_host()}",
    ]
    paths = [quote(request.path, safe="/+"), quote(request.path, safe="/:@!$&'()*+,;="), request.path]
    texts = [origin + path for origin in origins if origin for path in paths]
    if request.path.startswith(start := unquote(base.path)):
        texts.insert(0, translator.iris.base + quote(request.path.removeprefix(start), safe=""))
    return list(dict.fromkeys(filter(None, map(as_iri, texts))))


def ids_meant(iri: NamedNode, rdf: Translator) -> list[str]:
    """The base plus an id leads to its node even if the id, being an address or prefixed, is its own IRI."""
    appended = [unquote(iri.value.removeprefix(rdf.iris.base))] if iri.value.startswith(rdf.iris.base) else []
    return [*rdf.iris.ids(iri.value), *appended]


def _see_other(request: HttpRequest, path: str) -> HttpResponse:
    """From an id that is merged into another. It is not for good, since a merge can be undone."""
    query = f"?{request.GET.urlencode()}" if request.GET else ""
    return HttpResponseRedirect(escape_leading_slashes(path) + query, status=303)


def _node(iri: NamedNode, part: Part, rdf: Translator) -> tuple[list[Triple], str, str]:
    """A record's triples, name and page. They come from the database, so the store may be down."""
    nodes, edges = part.nodes(), part.fused(part.stated_edges(MOST_EDGES)[0])
    triples = [
        each for node in nodes for each in (*rdf.node(node), *rdf.links(node.id, part.concepts_of(node)))
    ]
    triples += (each for edge in edges for each in rdf.edge(edge))
    if (lead := rdf.iris.node(nodes[0].id)) != iri:
        triples.insert(0, Triple(iri, SAME_AS, lead))
    return list(dict.fromkeys(triples)), nodes[0].name, record_url(nodes[0].id)


def _indexed(iri: NamedNode, visitor: bool) -> tuple[list[Triple], str, str]:
    """The same from the store, for a concept, the schema, provenance, or a subject of a submission."""
    lines: set[bytes] = set()
    with suppress(store.StoreDownError, lag.RebuildingError):
        if visitor:
            lag.require_fit_for_visitors()
        found = f"{{ {iri} ?p ?o }} UNION {{ GRAPH ?g {{ {iri} ?p ?o }} }}"
        lines = store.construct(f"CONSTRUCT {{ {iri} ?p ?o }} WHERE {{ {found} }} LIMIT {MOST_EDGES}")
    if row := re.search(r"/records/([0-9]{1,18})$", iri.value):  # Its source's graph may not be loaded.
        describer = NodeDescriber()
        lines |= describer.rows([int(row[1])]) if describer.row_iri(int(row[1])) == iri else set()
    triples = [quad.triple for quad in parse(b"".join(sorted(lines)), RdfFormat.N_TRIPLES)]
    if concept := Concept.objects.filter(uri=iri.value).first():
        return triples, concept.label, concept.get_absolute_url()
    return triples, unquote(iri.value.rstrip("/").rpartition("/")[2]), ""


def _respond(
    request: HttpRequest, rdf: Translator, iri: NamedNode, triples: list[Triple], name: str, page: str
) -> HttpResponseBase:
    offered = ["text/html", *GRAPH_TYPES]
    asked = {"turtle": "text/turtle", "jsonld": "application/ld+json"}.get(request.GET.get("format", ""))
    media_type = asked or preferred_type(request, offered)
    if media_type is None:
        return HttpResponse(f"It can be had as {', '.join(offered)}.\n", "text/plain", 406)
    if media_type != "text/html":
        return HttpResponse(
            serialize(triples, format=GRAPH_TYPES[media_type], prefixes=rdf.prefixes()), media_type
        )
    cells, said, incoming = CellFormatter(rdf), defaultdict(list), defaultdict(list)
    subjects = {iri, triples[0].object} if triples[0].predicate == SAME_AS else {iri}
    for triple in triples:
        if triple.subject in subjects:
            said[cells.of(triple.predicate)].append(cells.of(triple.object))
        elif not isinstance(triple.object, Literal) and triple.object in subjects:
            incoming[cells.of(triple.predicate)].append(cells.of(triple.subject))
    context = {
        "iri": iri.value,
        "name": name,
        "page": page,
        "said": said.items(),
        "incoming": incoming.items(),
    }
    return render(request, "exchange/sparql/resource.html", context)
