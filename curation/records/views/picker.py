"""The choices of a record picker."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from curation.records.search import Search
from kgportal.accounts.roles import requires
from kgportal.models import Role

OPTIONS = 12


@require_safe
@requires(Role.CURATOR)
def options(request: HttpRequest) -> HttpResponse:
    hits = Search(request.GET.get("q", ""), type=request.GET.get("type", ""))[:OPTIONS]
    return render(request, "curation/records/options.html", {"hits": hits})
