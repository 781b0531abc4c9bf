"""/sparql: the query operation of the SPARQL 1.1 Protocol."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.cache import patch_vary_headers
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods
from pyoxigraph import BlankNode, NamedNode, RdfFormat, Triple, serialize

from exchange.sparql import queries as querying
from exchange.triples.translator import A
from exchange.triplestore import lag
from exchange.triplestore.store import StoreDownError
from kgportal.accounts.middleware import is_visitor, refuse_reading
from kgportal.errors import PortalError
from kgportal.web.negotiation import preferred_type

LAG_HEADER = "X-Index-Lag"
SD = "http://www.w3.org/ns/sparql-service-description#"


@login_not_required
@csrf_exempt  # It changes nothing.
@require_http_methods(["GET", "HEAD", "POST", "OPTIONS"])
def sparql(request: HttpRequest) -> HttpResponseBase:
    if request.method == "OPTIONS":
        response: HttpResponseBase = HttpResponse(status=204, headers={"Allow": "GET, HEAD, POST, OPTIONS"})
    else:
        response = refuse_reading(request) or _respond(request)
    if settings.KGPORTAL_PUBLIC:
        response["Access-Control-Allow-Origin"] = "*"
        response["Access-Control-Allow-Headers"] = "Accept, Content-Type"
        response["Access-Control-Expose-Headers"] = LAG_HEADER
    patch_vary_headers(response, ["Accept"])
    return response


def _respond(request: HttpRequest) -> HttpResponseBase:
    if request.method != "POST" and not request.GET:
        if "text/html" in request.headers.get("Accept", ""):
            return redirect("exchange:query")
        if media_type := preferred_type(request, querying.GRAPH_TYPES):
            endpoint = request.build_absolute_uri("/sparql")
            return _typed(_service_description(endpoint, querying.GRAPH_TYPES[media_type]), media_type)
    dataset = [
        (name, iri) for name in ("default-graph-uri", "named-graph-uri") for iri in _given(request, name)
    ]
    try:
        query = _query(request)
        behind = lag.wait_for_recent()
        if is_visitor(request):
            lag.require_fit_for_visitors()
        answer = querying.answer(query, dataset)
    except (StoreDownError, lag.RebuildingError) as error:
        return _plain(503, str(error), {"Retry-After": "5"})
    except querying.TimeLimitError as error:
        return _plain(503, str(error))
    except PortalError as error:
        return _plain(400, str(error))
    media_type = preferred_type(request, answer.media_types)
    if media_type is None:
        return _plain(406, f"These results can be had as {', '.join(answer.media_types)}.")
    return _typed(answer.serialised(media_type), media_type, {LAG_HEADER: behind})


def _service_description(endpoint: str, syntax: RdfFormat) -> bytes:
    """What /sparql says of itself when it is sent no query: a SPARQL 1.1 Service Description."""
    graph_formats = {each.iri for each in querying.GRAPH_TYPES.values()}
    formats = sorted({each.iri for each in querying.TABLE_TYPES.values()} | graph_formats)
    said = [("endpoint", endpoint), ("supportedLanguage", f"{SD}SPARQL11Query")]
    said += [("resultFormat", iri) for iri in formats]
    service = BlankNode("service")
    triples = [Triple(service, A, NamedNode(f"{SD}Service"))]
    triples += [Triple(service, NamedNode(SD + name), NamedNode(iri)) for name, iri in said]
    return serialize(triples, format=syntax, prefixes={"sd": SD}) or b""


def _typed(body: bytes, media_type: str, headers: dict[str, int] | None = None) -> HttpResponse:
    content_type = f"{media_type}; charset=utf-8" if media_type.startswith("text/") else media_type
    return HttpResponse(body, content_type=content_type, headers=headers)


def _query(request: HttpRequest) -> str:
    if request.content_type == "application/sparql-update" or _given(request, "update"):
        raise PortalError("This endpoint is read-only. Submit triples to a named graph instead.")
    queries = _given(request, "query")
    if request.method == "POST" and request.content_type == "application/sparql-query":
        try:
            queries.append(request.body.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise PortalError("The query is not UTF-8 text.") from None
    if len(queries) != 1:
        raise PortalError("Send one query: as the parameter 'query', or as an application/sparql-query body.")
    return queries[0]


def _given(request: HttpRequest, name: str) -> list[str]:
    return request.GET.getlist(name) + request.POST.getlist(name)


def _plain(status: int, message: str, headers: dict[str, str] | None = None) -> HttpResponse:
    return HttpResponse(f"{message}\n", "text/plain; charset=utf-8", status, headers=headers)
