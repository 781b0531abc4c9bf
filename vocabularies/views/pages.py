from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from kgportal.models.jobs import JobStatus
from kgportal.web.pagination import page_of
from vocabularies.exports import FORMATS, vocabulary_download
from vocabularies.hierarchy import top_concepts
from vocabularies.models import Concept, Origin, Version, Vocabulary


def _with_news() -> QuerySet[Vocabulary]:
    return Vocabulary.objects.counted().annotate(
        has_update=Exists(Version.objects.waiting().filter(vocabulary=OuterRef("pk"))),
        check_failed=Exists(Origin.objects.filter(vocabulary=OuterRef("pk"), status=JobStatus.FAILED)),
    )


@require_safe
def vocabularies(request: HttpRequest) -> HttpResponse:
    return render(request, "vocabularies/list.html", {"vocabularies": _with_news()})


@require_safe
def vocabulary(request: HttpRequest, code: str) -> HttpResponse:
    deprecated = Count(
        "concepts", filter=Q(concepts__deprecated=True, concepts__status=Concept.Status.ACTIVE)
    )
    found = _with_news().select_related("authority").annotate(deprecated_count=deprecated)
    vocabulary = get_object_or_404(found, code=code)
    concepts = Concept.objects.filter(vocabulary=vocabulary)
    lists = {
        "used": concepts.active().filter(uses__gt=0).order_by("-uses", "id"),
        "candidates": concepts.awaiting().order_by("-uses", "id"),
        "deprecated": concepts.active().filter(deprecated=True).order_by(Lower("label"), "uri"),
        "removed": concepts.filter(status=Concept.Status.REMOVED).order_by(Lower("label"), "uri"),
    }
    # Merged concepts stay for good, and would fill the top of the tree.
    tree = top_concepts(vocabulary).exclude(Q(deprecated=True, has_narrower=False))
    tab = request.GET.get("tab", "")
    context = {
        "vocabulary": vocabulary,
        "tab": tab if tab in lists else "tree",
        "page": page_of(request, lists.get(tab, tree), 100),
        "deprecated_count": vocabulary.deprecated_count,  # type: ignore[attr-defined]
        "formats": FORMATS,
    }
    return render(request, "vocabularies/vocabulary.html", context)


@require_safe
def export(request: HttpRequest, code: str) -> HttpResponseBase:
    vocabulary = get_object_or_404(Vocabulary, code=code)
    candidates = request.GET.get("candidates") != "false"
    return vocabulary_download(vocabulary, request.GET.get("format", "turtle"), candidates=candidates)
