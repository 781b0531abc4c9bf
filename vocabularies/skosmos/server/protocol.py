"""What all the routes share: who may read, their parameters, and the form of answers and errors."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from kgportal.accounts.middleware import refuse_reading
from kgportal.errors import PortalError
from kgportal.text import clean
from vocabularies.models import Concept, ConceptQuerySet, Vocabulary
from vocabularies.skos.data import DCT, KGPORTAL, RDFS, SKOS, best_text

DEFAULT_LANGUAGE = "en"

_CONTEXT = {
    "skos": SKOS,
    "kgportal": KGPORTAL,
    "onki": "http://schema.onki.fi/onki#",
    "uri": "@id",
    "type": "@type",
    "id": "onki:vocabularyIdentifier",
    "title": DCT + "title",
    "label": RDFS + "label",
    "vocabularies": "onki:hasVocabulary",
    "conceptschemes": "onki:hasConceptScheme",
    "topconcepts": "skos:hasTopConcept",
    "results": {"@id": "onki:results", "@container": "@list"},
    **{name: f"skos:{name}" for name in ("prefLabel", "altLabel", "hiddenLabel", "notation")},
    **{name: {"@id": f"skos:{name}", "@type": "@id"} for name in ("broader", "narrower", "related")},
    **{
        name: {"@id": f"skos:{name}", "@container": "@index"}
        for name in ("broaderTransitive", "narrowerTransitive")
    },
}
_CORS = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "Authorization"}


@dataclass(frozen=True)
class Call:
    """One request's parameters. `within` is the vocabulary in its path, if any."""

    request: HttpRequest
    within: Vocabulary | None

    @property
    def vocabulary(self) -> Vocabulary:
        assert self.within is not None
        return self.within

    @property
    def language(self) -> str:
        return self.text("lang").lower() or DEFAULT_LANGUAGE

    @property
    def candidates(self) -> bool:
        return self.flag("candidates")

    def text(self, name: str) -> str:
        return clean(self.request.GET.get(name, ""))

    def required(self, name: str) -> str:
        if not (text := self.text(name)):
            raise PortalError(f"The parameter '{name}' is missing.")
        return text

    def flag(self, name: str) -> bool:
        return self.text(name).lower() in ("true", "1", "yes", "on")

    def number(self, name: str) -> int:
        """0 if it is not given."""
        text = self.text(name) or "0"
        if not (text.isdecimal() and len(text) < 10):
            raise PortalError(f"The parameter '{name}' is not a whole number below a billion.")
        return int(text)

    def concepts(self) -> ConceptQuerySet:
        """Those that the call may see."""
        concepts = Concept.objects.filter(vocabulary=self.within) if self.within else Concept.objects.all()
        if self.candidates:
            return concepts.listed()
        # With `status = 'active'`, SQLite would scan the index on status.
        return concepts.exclude(
            status__in=[Concept.Status.CANDIDATE, Concept.Status.REMOVED, Concept.Status.OFFERED]
        )

    def concept(self) -> Concept:
        uri = self.required("uri")
        if concept := self.concepts().filter(uri=uri).first():
            return concept
        raise Http404(f"Could not find the concept <{uri}>.")


def vocabulary_coded(code: str) -> Vocabulary:
    if vocabulary := Vocabulary.objects.filter(code=code).first():
        return vocabulary
    raise Http404(f"There is no vocabulary '{code}'.")


def label_of(concept: Concept, language: str) -> str:
    return best_text(concept.details.get("prefLabel", {}), language) or concept.label


def notation_of(concept: Concept) -> dict[str, str]:
    return {"notation": concept.details["notation"][0]} if "notation" in concept.details else {}


def failure(status: int, message: object) -> HttpResponse:
    response = HttpResponse(status=status, content_type="text/plain; charset=utf-8")
    response.write(f"{status} {response.reason_phrase} : {message}")
    return response


def route(answer: Callable[..., dict[str, Any] | HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Makes a view of a function from a `Call` to its JSON, or to a whole response."""

    def respond(request: HttpRequest, code: str | None, **parts: str) -> HttpResponseBase:
        if request.method == "OPTIONS":
            return HttpResponse(status=204)
        if refusal := refuse_reading(request):
            return refusal
        try:
            body = answer(Call(request, vocabulary_coded(code) if code else None), **parts)
        except Http404 as error:
            return failure(404, error)
        except PortalError as error:
            return failure(400, error)
        return JsonResponse({"@context": _CONTEXT, "uri": "", **body}) if isinstance(body, dict) else body

    @wraps(answer)
    def view(request: HttpRequest, code: str | None = None, **parts: str) -> HttpResponseBase:
        response = respond(request, code, **parts)
        for name, value in _CORS.items():
            response[name] = value
        return response

    return login_not_required(csrf_exempt(require_http_methods(["GET", "HEAD", "OPTIONS"])(view)))
