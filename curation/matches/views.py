from django import forms
from django.db.models import Prefetch, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from curation.matches import decisions, risk
from curation.records.examples import examples
from kgportal.accounts.roles import requires, user_of
from kgportal.errors import PortalError
from kgportal.models import Role
from kgportal.text import key_of
from kgportal.web.pagination import page_of
from mappings.history.messages import announce
from mappings.models import Field, Link, Term
from mappings.suggestions import suggest
from mappings.tables.views.rules import changed
from vocabularies.models import Concept
from vocabularies.picker import ConceptsField


class OverrideForm(forms.Form):
    concepts = ConceptsField(label="Map to", required=False, candidates=True)
    everywhere = forms.BooleanField(required=False)
    note = forms.CharField(label="Why", required=False)


@require_safe
def matches(request: HttpRequest) -> HttpResponse:
    rivals = risk.rivals()
    terms = risk.riskiest_first(risk.automatic_matches(), rivals)
    if query := request.GET.get("q", "").strip():
        labelled = Link.objects.filter(concept__label__icontains=query).values("term")
        terms = terms.filter(Q(key__contains=key_of(query)) | Q(pk__in=labelled))
    if field := request.GET.get("field"):
        terms = terms.filter(field=int(field))
    links = Prefetch("links", Link.objects.select_related("concept__vocabulary"))
    page = page_of(request, terms.select_related("field__mapping").prefetch_related(links))
    others = Concept.objects.select_related("vocabulary").in_bulk(
        [rivals[t.pk] for t in page if t.pk in rivals]
    )
    context = {
        "page": page,
        "rows": [
            (term, link.concept, others.get(rivals.get(term.pk, 0)))
            for term in page
            for link in term.links.all()
        ],
        "fields": Field.objects.filter(property__kind="concept", active=True).select_related("mapping"),
        "risks": {"short": risk.SHORT, "indirect": risk.INDIRECT},
    }
    return render(request, "curation/matches/list.html", context)


@require_safe
def records(request: HttpRequest, pk: int) -> HttpResponse:
    return render(
        request, "curation/matches/examples.html", {"examples": examples([get_object_or_404(Term, pk=pk)])}
    )


@require_POST
@requires(Role.CURATOR)
def confirm(request: HttpRequest) -> HttpResponse:
    announce(
        request, decisions.confirm(user_of(request), [_pair(each) for each in request.POST.getlist("match")])
    )
    return changed()


@require_http_methods(["GET", "POST"])
@requires(Role.CURATOR)
def override(request: HttpRequest) -> HttpResponse:
    match = _pair(request.GET.get("match", ""))
    term = get_object_or_404(Term.objects.select_related("field__mapping", "field__property"), pk=match[0])
    if request.method == "POST":
        return _override(request, match)
    form = OverrideForm()
    form.fields["concepts"].widget.prefer = list(
        term.field.property.vocabularies.values_list("id", flat=True)
    )
    form.fields["everywhere"].label = f"Also in every other field of {term.field.property}"
    context = {
        "term": term,
        "form": form,
        "suggestions": [
            each for each in suggest(term.text, term.field.property, 6) if each.concept.pk != match[1]
        ],
        "examples": examples([term]),
    }
    return render(request, "curation/matches/dialog.html", context)


def _override(request: HttpRequest, match: tuple[int, int]) -> HttpResponse:
    form = OverrideForm(request.POST)
    if suggested := request.POST.get("suggested"):
        form = OverrideForm({**request.POST.dict(), "concepts": suggested, "concepts_text": ""})
    if not form.is_valid():
        raise PortalError("\n".join(str(error) for field in form for error in field.errors))
    given = form.cleaned_data
    uris = [] if "ignore" in request.POST else [each.uri for each in given["concepts"]]
    if not uris and "ignore" not in request.POST:
        raise PortalError("Choose a concept, or ignore the value.")
    announce(
        request,
        decisions.override(user_of(request), match, uris, given["note"], everywhere=given["everywhere"]),
    )
    return changed()


def _pair(text: str) -> tuple[int, int]:
    term, _, concept = text.partition("-")
    if not (term.isdecimal() and concept.isdecimal()):
        raise PortalError("A match is the ids of a term and a concept, such as 12-345.")
    return int(term), int(concept)
