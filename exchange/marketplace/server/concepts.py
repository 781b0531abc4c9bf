"""The routes below /api/vocabularies/CODE/concepts."""

from collections import defaultdict
from typing import Any
from urllib.parse import quote_plus

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404

from exchange.marketplace.codes import LONGEST, Codes, encoded, served
from exchange.marketplace.server import decisions
from exchange.marketplace.server.protocol import InvalidFieldError, Json, body_of, flag, several, text_of
from exchange.marketplace.server.shapes import RELATIONS, MarketplaceJson
from kgportal.accounts.roles import user_of
from kgportal.errors import PortalError
from kgportal.models import Project
from kgportal.text import clean
from mappings.models import Decision
from vocabularies.models import Concept, Vocabulary
from vocabularies.skos.data import indexable

LONGEST_DEFINITION, LONGEST_URI = 4096, 2048


def read(request: HttpRequest, vocabulary: str, code: str) -> HttpResponse:
    return _reply(_concept(vocabulary, code), code)


def create(request: HttpRequest, vocabulary: str) -> HttpResponse:
    home, body = get_object_or_404(Vocabulary, code=vocabulary), body_of(request)
    code, content = text_of(body, "code", LONGEST, required=True), _content(body)
    namespace = Codes().namespace(home)
    uri = namespace + encoded(code)
    if not indexable(uri):
        raise InvalidFieldError("code", "The code is too long for a URI.")
    _check_uri(body, uri, namespace, code)
    candidate = flag(request, "candidate", True)
    concept, decision = decisions.create(user_of(request), home, code, content, candidate=candidate)
    return _reply(concept, code, decision)


@Project.lock()
def update(request: HttpRequest, vocabulary: str, code: str) -> HttpResponse:
    concept, body = _concept(vocabulary, code), body_of(request)
    _check_uri(body, concept.uri, Codes().namespace(concept.vocabulary), code)
    return _reply(concept, code, decisions.update(user_of(request), concept, _content(body)))


@Project.lock()
def commit(request: HttpRequest, vocabulary: str, code: str) -> HttpResponse:
    concept = _concept(vocabulary, code)
    return _reply(concept, code, decisions.commit(user_of(request), concept))


@Project.lock()
def delete(request: HttpRequest, vocabulary: str, code: str) -> HttpResponse:
    decision = decisions.delete(user_of(request), _concept(vocabulary, code), force=flag(request, "force"))
    return _reply(None, code, decision)


@Project.lock()
def merge(request: HttpRequest, vocabulary: str, code: str) -> HttpResponse:
    concept = _concept(vocabulary, code)
    if not (others := [_concept(vocabulary, each) for each in several(request, "with")]):
        raise PortalError("The parameter 'with' must list the codes of the concepts to merge.")
    return _reply(concept, code, decisions.merge(user_of(request), concept, others))


def _concept(vocabulary: str, code: str) -> Concept:
    if concept := Codes().find(get_object_or_404(Vocabulary, code=vocabulary), code):
        return concept
    raise Http404


def _reply(concept: Concept | None, code: str, decision: Decision | None = None) -> HttpResponse:
    """202 says that the decision awaits an admin."""
    status = 202 if decision and decision.proposed else 200
    headers = {"Kgportal-Decision": str(decision.pk)} if decision else {}
    if concept is None:
        return HttpResponse(status=status, headers=headers)
    if decision:
        concept.refresh_from_db()
    return JsonResponse(
        MarketplaceJson().concepts([concept])[0] | {"code": code}, status=status, headers=headers
    )


def _check_uri(body: Json, uri: str, namespace: str, code: str) -> None:
    """The Marketplace also accepts the code as it is, and as Java encodes it for a form."""
    as_form = quote_plus(code, safe="*").replace("~", "%7E")
    if text_of(body, "uri", LONGEST_URI) not in ("", uri, namespace + code, namespace + as_form):
        raise InvalidFieldError("uri", f"The URI must be {uri}, or be left out.")


def _content(body: Json) -> decisions.ConceptContent:
    label = " ".join(clean(text_of(body, "label", LONGEST, required=True)).split())
    entries = body.get("relatedConcepts") or []
    if not isinstance(entries, list):
        raise InvalidFieldError("relatedConcepts", "Related concepts must be a list.")
    related = defaultdict(list)
    for number, entry in enumerate(entries):
        place = f"relatedConcepts[{number}]."
        relation = _code(_part(entry, "relation"), f"{place}relation.")
        if relation not in RELATIONS:
            raise InvalidFieldError(f"{place}relation.code", "Relation does not exist.", "field.notExist")
        related[relation].append(_named(entry, place))
    notation, definition = text_of(body, "notation", LONGEST), text_of(body, "definition", LONGEST_DEFINITION)
    return decisions.ConceptContent(label, notation, definition, dict(related))


def _named(entry: Json, place: str) -> Concept:
    if uri := text_of(entry, "uri", LONGEST_URI, within=place):
        concept = served().filter(uri=uri).first()
    else:
        code = _code(entry, place)
        home = Vocabulary.objects.filter(
            code=_code(_part(entry, "vocabulary"), f"{place}vocabulary.")
        ).first()
        concept = Codes().find(home, code) if home else None
    if concept is None:
        raise InvalidFieldError(
            place + ("uri" if uri else "code"), "Concept does not exist.", "field.notExist"
        )
    return concept


def _part(entry: Any, name: str) -> Json:
    return entry[name] if isinstance(entry, dict) and isinstance(entry.get(name), dict) else {}


def _code(data: Json, place: str) -> str:
    return text_of(data, "code", LONGEST, required=True, within=place)
