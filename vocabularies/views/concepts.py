from typing import Any

from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from kgportal.web.error_pages import is_htmx
from kgportal.web.pagination import page_of
from vocabularies.alignments import matches_of, with_matches
from vocabularies.authorities.choices import Choices
from vocabularies.concept_states import why_read_only
from vocabularies.hierarchy import branches, paths_to
from vocabularies.models import Concept, Vocabulary
from vocabularies.search import Found, search
from vocabularies.skos.data import NOTES, primary_language

_RESULTS = 100
_OPTIONS = 15
_BRANCHES = 200

_LABEL_TITLES = {
    "prefLabel": "Preferred label",
    "altLabel": "Synonyms",
    "hiddenLabel": "Hidden labels",
    "broadSynonym": "Broad synonyms",
    "narrowSynonym": "Narrow synonyms",
    "relatedSynonym": "Related synonyms",
}
_NOTE_TITLES = dict(
    zip(NOTES, ["Definition", "Scope", "Example", "Note", "History", "Change", "Editorial note"], strict=True)
)
_LINK_TITLES = {
    "isReplacedBy": "Replaced by",
    "consider": "Consider instead",
    "broader": "Broader, elsewhere",
    "related": "Related",
    "exactMatch": "Exact match",
    "closeMatch": "Close match",
    "broadMatch": "Broader match",
    "narrowMatch": "Narrower match",
    "relatedMatch": "Related match",
    "xref": "Cross-references",
}


@require_safe
def find(request: HttpRequest) -> HttpResponse:
    query, code = request.GET.get("q", "").strip(), request.GET.get("vocabulary")
    within = get_object_or_404(Vocabulary, code=code) if code else None
    results = _with_parents(search(query, [within.pk] if within else None, _RESULTS, deprecated=True))
    context = {
        "query": query,
        "within": within,
        "results": results,
        "cut_short": len(results) == _RESULTS,
        "vocabularies": Vocabulary.objects.all(),
    }
    template = "partials/results" if is_htmx(request) else "search"
    return render(request, f"vocabularies/{template}.html", context)


@require_safe
def options(request: HttpRequest) -> HttpResponse:
    """The choices of a concept picker. It sends `ask` once the typing has paused."""
    query, within = request.GET.get("q", ""), _ids(request, "vocabulary") or None
    prefer, candidates = _ids(request, "prefer"), request.GET.get("candidates") == "1"
    choices = Choices(search(query, within, _OPTIONS, prefer=prefer, candidates=candidates))
    if getattr(request.user, "can_curate", False):
        choices.add_offers(query, within, prefer, ask="ask" in request.GET)
    context = {"results": _with_parents(choices.results), "choices": choices}
    return render(request, "vocabularies/picker/options.html", context)


@require_safe
def concept(request: HttpRequest, pk: int) -> HttpResponse:
    concept = get_object_or_404(Concept.objects.select_related("vocabulary"), pk=pk)
    details = concept.details
    kinds = [name for name in _LABEL_TITLES if name in details]
    languages = _in_order({language for name in kinds for language in details[name]})
    context = {
        "concept": concept,
        "editable": not why_read_only(concept),
        "paths": paths_to([concept])[pk],
        "label_titles": [_LABEL_TITLES[name] for name in kinds],
        "labels": [(tag, [details[name].get(tag, ()) for name in kinds]) for tag in languages],
        "notes": [
            (title, [(tag, text) for tag in _in_order(details[name]) for text in details[name][tag]])
            for name, title in _NOTE_TITLES.items()
            if name in details
        ],
        "links": _links(with_matches(details, matches_of([concept.uri]))),
        **_narrower(request, concept, []),
    }
    return render(request, "vocabularies/concept.html", context)


@require_safe
def narrower(request: HttpRequest, pk: int) -> HttpResponse:
    context = _narrower(request, get_object_or_404(Concept, pk=pk), _ids(request, "above"))
    return render(request, "vocabularies/partials/branches.html", context)


def _narrower(request: HttpRequest, parent: Concept, above: list[int]) -> dict[str, Any]:
    """`above` is the way that the tree was opened; a concept on it is not opened again."""
    page = page_of(request, branches(parent.narrower.all()), _BRANCHES)
    return {"parent": parent, "page": page, "above": list(dict.fromkeys([*above, parent.pk]))}


def _links(details: dict[str, Any]) -> list[tuple[str, list[tuple[str, Concept | None]]]]:
    uris = [uri for name in _LINK_TITLES for uri in details.get(name, ())]
    known = Concept.objects.select_related("vocabulary").in_bulk(uris, field_name="uri")
    return [
        (title, [(uri, known.get(uri)) for uri in details[name]])
        for name, title in _LINK_TITLES.items()
        if name in details
    ]


def _in_order(languages: Any) -> list[str]:
    return sorted(languages, key=lambda tag: (primary_language(tag) != "en", tag))


def _with_parents(results: list[Found]) -> list[Found]:
    prefetch_related_objects([found.concept for found in results], "broader")
    return results


def _ids(request: HttpRequest, name: str) -> list[int]:
    return [int(value) for value in request.GET.getlist(name)]
