"""The query page."""

import time
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from pyoxigraph import QueryResultsFormat, QuerySolutions, RdfFormat, parse, parse_query_results

from exchange.sparql import queries
from exchange.sparql.cells import CellFormatter
from exchange.sparql.examples import examples
from exchange.triples.translator import Translator
from exchange.triplestore import lag
from kgportal.accounts.roles import requires
from kgportal.errors import PortalError
from kgportal.models import Role
from kgportal.web.downloads import csv_download, download

ROWS_SHOWN = 200
TABLE_DOWNLOADS = {
    "csv": ("CSV", "text/csv"),
    "json": ("JSON", "application/sparql-results+json"),
    "xml": ("XML", "application/sparql-results+xml"),
}
GRAPH_DOWNLOADS = {
    "ttl": ("Turtle", "text/turtle"),
    "jsonld": ("JSON-LD", "application/ld+json"),
    "nt": ("N-Triples", "application/n-triples"),
}


@requires(Role.VIEWER)
@require_http_methods(["GET", "HEAD", "POST"])
def query_page(request: HttpRequest) -> HttpResponse:
    """A link fills in the query; only the form runs it."""
    translator = Translator()
    context: dict[str, Any] = {"query": request.POST.get("query", request.GET.get("query", ""))}
    if request.method == "POST":
        try:
            context |= _results(context["query"], CellFormatter(translator))
        except PortalError as error:
            context["error"] = str(error)
        if request.headers.get("HX-Request"):
            return render(request, "exchange/sparql/results.html", context)
    context |= {
        "examples": examples(translator),
        "lag": lag.measure(),
        "endpoint": request.build_absolute_uri("/sparql"),
        "limits": {
            "seconds": settings.KGPORTAL_SPARQL_TIMEOUT,
            "results": settings.KGPORTAL_SPARQL_MAX_RESULTS,
        },
        "public": settings.KGPORTAL_PUBLIC,
    }
    return render(request, "exchange/sparql/query.html", context)


@requires(Role.VIEWER)
@require_POST
def query_download(request: HttpRequest) -> HttpResponseBase:
    answer, suffix = queries.answer(request.POST.get("query", "")), request.POST.get("format", "")
    offered = GRAPH_DOWNLOADS if answer.is_graph else TABLE_DOWNLOADS
    if suffix not in offered:
        raise PortalError(f"These results can be downloaded as {', '.join(offered)}.")
    if suffix == "csv":
        header, rows = _table(answer)
        texts = ([getattr(term, "value", term) or "" for term in row] for row in rows)
        return csv_download("results.csv", header, texts)
    return download(answer.serialised(offered[suffix][1]), f"results.{suffix}", offered[suffix][1])


@requires(Role.VIEWER)
@require_safe
def index_status(request: HttpRequest) -> HttpResponse:
    return render(request, "exchange/sparql/lag.html", {"lag": lag.measure()})


def _results(query: str, cells: CellFormatter) -> dict[str, Any]:
    behind, started = lag.wait_for_recent(), time.monotonic()
    answer = queries.first_results(query, ROWS_SHOWN)
    header, rows = _table(answer)
    return {
        "header": header,
        "rows": [[cells.of(term) for term in row] for row in rows],
        "more": answer.more,
        "behind": behind,
        "milliseconds": round(1000 * (time.monotonic() - started)),
        "downloads": GRAPH_DOWNLOADS if answer.is_graph else TABLE_DOWNLOADS,
    }


def _table(answer: queries.QueryResults) -> tuple[list[str], list[list[object]]]:
    if answer.is_graph:
        quads = parse(answer.body, RdfFormat.N_TRIPLES, lenient=True)
        return ["subject", "predicate", "object"], [
            [each.subject, each.predicate, each.object] for each in quads
        ]
    results = parse_query_results(answer.body, QueryResultsFormat.TSV)
    if isinstance(results, QuerySolutions):
        return [variable.value for variable in results.variables], [list(row) for row in results]
    return ["answer"], [["true" if results else "false"]]
