from typing import Any
from urllib.parse import unquote

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.utils.text import Truncator
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.http import require_http_methods, require_safe

from exchange.reconciliation.access import refusal, service_view
from exchange.reconciliation.matching import ScoredConcept, known_answers, reconcile, usable
from exchange.reconciliation.queries import parse_batch
from kgportal import __version__
from kgportal.errors import PortalError
from kgportal.templatetags.portal import is_web_address
from kgportal.text import clean
from kgportal.web.middleware import POLICY
from mappings.suggestions.paths import paths_of
from vocabularies.models import Concept, Vocabulary
from vocabularies.search import search
from vocabularies.skos.data import SKOS

BATCH_SIZE = 200
PAGE_SIZE = 10
_MOST_SKIPPED = 500
_TYPES = [{"id": f"{SKOS}Concept", "name": "Concept"}]


@service_view
@require_http_methods(["GET", "HEAD", "POST"])
def service(request: HttpRequest, vocabulary: Vocabulary, address: str) -> HttpResponse:
    given = request.POST.get("queries", request.GET.get("queries"))
    if given is None:
        if request.method == "POST":
            raise PortalError("Send the batch as JSON in the form field `queries`.")
        return JsonResponse(_manifest(request, vocabulary, address))
    queries = parse_batch(given)
    if len(queries) > BATCH_SIZE:
        return refusal(413, f"A batch may hold at most {BATCH_SIZE} queries.")
    found = reconcile(vocabulary, queries)
    return JsonResponse({key: {"result": list(map(_candidate, offers))} for key, offers in found.items()})


@service_view
@require_safe
def suggest(request: HttpRequest, vocabulary: Vocabulary, address: str) -> HttpResponse:
    prefix, cursor = clean(request.GET.get("prefix", "")), request.GET.get("cursor") or "0"
    if not cursor.isdecimal() or len(cursor) > 9:
        raise PortalError("`cursor` is the number of concepts to skip.")
    end = min(int(cursor), _MOST_SKIPPED) + PAGE_SIZE
    ids = [id for answer in known_answers(vocabulary, {prefix} - {""})[prefix] for id in answer.concepts]
    decided = usable(vocabulary, ids)
    concepts = [decided[id] for id in ids if id in decided]
    concepts += [found.concept for found in search(prefix, [vocabulary.pk], end, candidates=False)]
    page = list(dict.fromkeys(concepts))[int(cursor) : end]
    return JsonResponse({"result": [_entity(concept) | {"notable": _TYPES} for concept in page]})


@xframe_options_exempt
@service_view
@require_safe
def preview(request: HttpRequest, vocabulary: Vocabulary, address: str) -> HttpResponse:
    return _card(vocabulary, _concept(request, vocabulary))


@service_view
@require_safe
def view(request: HttpRequest, vocabulary: Vocabulary, address: str) -> HttpResponseBase:
    """The concept's page for those who are signed in; for others its publisher's, or else its preview."""
    concept = _concept(request, vocabulary)
    if concept and request.user.is_authenticated:
        return redirect(concept)
    if concept and concept.imported and is_web_address(concept.uri):
        return redirect(concept.uri)
    return _card(vocabulary, concept)


def _manifest(request: HttpRequest, vocabulary: Vocabulary, address: str) -> dict[str, Any]:
    return {
        "versions": ["0.2"],
        "name": f"{vocabulary} (kgportal)",
        "identifierSpace": vocabulary.scheme_uri(),
        "schemaSpace": SKOS,
        "serviceVersion": __version__,
        "logo": request.build_absolute_uri(static("kgportal/logo.svg")),
        "defaultTypes": _TYPES,
        "batchSize": BATCH_SIZE,
        "view": {"url": address + "/view?id={{id}}"},
        "preview": {"url": address + "/preview?id={{id}}", "width": 420, "height": 200},
        "suggest": {"entity": {"service_url": address, "service_path": "/suggest/entity"}},
    }


def _entity(concept: Concept) -> dict[str, Any]:
    return {"id": concept.uri, "name": concept.label, "description": Truncator(concept.definition).chars(200)}


def _candidate(offer: ScoredConcept) -> dict[str, Any]:
    entity = _entity(offer.concept)
    entity["description"] = f"{offer.reason}. {entity['description']}".strip()
    return entity | {"score": offer.score, "match": offer.match, "type": _TYPES}


def _concept(request: HttpRequest, vocabulary: Vocabulary) -> Concept | None:
    # OpenRefine encodes the whole address, not the id, and so leaves the `+` and `&` of a URI as they are.
    unescaped = unquote(request.META.get("QUERY_STRING", "").removeprefix("id="))
    concepts = vocabulary.concepts.exclude(status=Concept.Status.CANDIDATE)
    return concepts.filter(uri__in=[unescaped, request.GET.get("id", "")]).first()


def _card(vocabulary: Vocabulary, concept: Concept | None) -> HttpResponse:
    context: dict[str, Any] = {"vocabulary": vocabulary, "concept": concept}
    if concept:
        context["path"] = paths_of([concept.pk])[concept.pk]
        context["synonyms"] = [
            text for texts in concept.details.get("altLabel", {}).values() for text in texts
        ]
    return HttpResponse(
        render_to_string("exchange/reconciliation/preview.html", context),
        status=200 if concept else 404,
        headers={"Content-Security-Policy": POLICY.replace("frame-ancestors 'none'", "frame-ancestors *")},
    )
