"""The values that curators noted for the owners of closed vocabularies."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from kgportal.accounts.roles import requires, user_of
from kgportal.models import Role
from kgportal.web.downloads import csv_download
from kgportal.web.pagination import page_of
from kgportal.web.redirects import go_back
from mappings.decisions.nominations import COLUMNS, nomination_rows, remove_nomination
from mappings.history.messages import announce
from mappings.models import Nomination
from vocabularies.models import Vocabulary


@require_safe
@requires(Role.VIEWER)
def nominations(request: HttpRequest) -> HttpResponse:
    context = {
        "page": page_of(request, _chosen(request).select_related("vocabulary", "decision")),
        "vocabularies": Vocabulary.objects.exclude(nominations=None),
    }
    return render(request, "curation/review/nominations.html", context)


@require_safe
@requires(Role.VIEWER)
def export(request: HttpRequest) -> HttpResponseBase:
    name = f"proposals-for-{request.GET.get('vocabulary') or 'owners'}.csv"
    return csv_download(name, COLUMNS, list(nomination_rows(_chosen(request))))


@require_POST
@requires(Role.CURATOR)
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    announce(request, remove_nomination(user_of(request), get_object_or_404(Nomination, pk=pk)))
    return go_back(request, reverse("curation:nominations"))


def _chosen(request: HttpRequest) -> QuerySet[Nomination]:
    code = request.GET.get("vocabulary")
    return Nomination.objects.filter(vocabulary__code=code) if code else Nomination.objects.all()
