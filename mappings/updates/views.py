from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from kgportal.accounts.roles import requires, user_of
from kgportal.errors import PortalError
from kgportal.models import Role
from kgportal.web.pagination import page_of
from mappings.history.messages import announce
from mappings.updates import impact
from mappings.updates.offers import accept_offers, matching_candidates, offers
from mappings.updates.repairs import flagged, repairs, replace_concept
from vocabularies.models import Origin, Version, Vocabulary
from vocabularies.picker import ConceptsField
from vocabularies.updates.differences import KINDS
from vocabularies.updates.waiting_versions import apply_version, discard_version, waiting_version

_MOST_OFFERS = 100


class ReplacementForm(forms.Form):
    concepts = ConceptsField(label="Another concept")


@require_safe
def updates(request: HttpRequest, code: str) -> HttpResponse:
    vocabulary = get_object_or_404(Vocabulary, code=code)
    page, candidates = page_of(request, flagged(vocabulary), 25), matching_candidates(vocabulary)
    offered = offers(vocabulary, list(candidates[:_MOST_OFFERS]))
    found = repairs(list(page))
    context = {
        "vocabulary": vocabulary,
        "origin": Origin.objects.filter(vocabulary=vocabulary).first(),
        "schedules": Origin.Refresh.choices,
        "page": page,
        "repairs": [(each, ReplacementForm(auto_id=f"%s-{each.concept.pk}")) for each in found],
        "only_rules": not any(each.others for each in found),
        "offers": offered.items(),
        "offer_count": candidates.count(),
        "applied": vocabulary.versions.exclude(applied_at=None)[:10],
    }
    return render(request, "mappings/updates/updates.html", context | _waiting(vocabulary))


def _waiting(vocabulary: Vocabulary) -> dict[str, Any]:
    try:
        version = waiting_version(vocabulary)
    except PortalError as error:
        return {"version": Version.objects.waiting().filter(vocabulary=vocabulary).first(), "obstacle": error}
    if version is None:
        return {}
    return {
        "version": version,
        "differences": [(kind, version.differences[kind]) for kind in KINDS if version.differences[kind]],
        "losses": impact.losses(version),
        "gains": impact.gains(version),
    }


@require_POST
@requires(Role.ADMIN)
def answer(request: HttpRequest, code: str, pk: int) -> HttpResponse:
    if "discard" in request.POST:
        discard_version(Version(pk=pk))
        messages.success(request, "Discarded the new version.")
    else:
        report = apply_version(user_of(request), Version(pk=pk), int(request.POST.get("revision", 0)))
        messages.success(request, f"Applied the new version. {report}")
    return redirect("mappings:updates", code)


@require_POST
@requires(Role.CURATOR)
def replace(request: HttpRequest, code: str) -> HttpResponse:
    form = ReplacementForm(request.POST)
    if not form.is_valid():
        raise PortalError(" ".join(map(str, form.errors["concepts"])))
    uris = [concept.uri for concept in form.cleaned_data["concepts"]]
    announce(request, replace_concept(user_of(request), request.POST.get("concept", ""), uris))
    return redirect("mappings:updates", code)


@require_POST
@requires(Role.CURATOR)
def accept(request: HttpRequest, code: str) -> HttpResponse:
    vocabulary = get_object_or_404(Vocabulary, code=code)
    announce(request, accept_offers(user_of(request), vocabulary, request.POST.getlist("candidate")))
    return redirect("mappings:updates", code)
