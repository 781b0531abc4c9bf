from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from curation.models import CheckedLink
from curation.quality import schedule
from curation.quality.checks import failures
from curation.quality.completeness import Completeness
from curation.quality.troubled_links import TroubledLinks
from curation.records.views.index_progress import indexed
from ingest.models import Source
from kgportal.accounts.roles import requires, user_of
from kgportal.models import Role
from kgportal.web.pagination import page_of
from mappings.models import Property

State = CheckedLink.State


@require_safe
@requires(Role.VIEWER)
@indexed
def quality(request: HttpRequest) -> HttpResponse:
    source = request.GET.get("source", "")
    now, sources = Completeness(source), Source.objects.exclude(published=None).only("name", "published")
    types = [(group, expected) for group in now.by_type() if (expected := now.of_type(group.name))]
    context = {
        "sources": sources,
        "source": next((each for each in sources if each.name == source), None),
        "types": types,
        "failures": failures(source),
    }
    return render(request, "curation/quality/completeness.html", context)


@require_safe
@requires(Role.VIEWER)
@indexed
def links(request: HttpRequest) -> HttpResponse:
    troubled = TroubledLinks()
    counts = {**troubled.counts, State.ALIVE: CheckedLink.objects.filter(state=State.ALIVE).count()}
    context = {
        "check": schedule.link_check(),
        "counts": {state: counts.get(state, 0) for state in State.values},
        "records": Completeness().dead_links(),
        "page": page_of(request, troubled),
        "properties": Property.objects.filter(kind=Property.Kind.URL),
    }
    return render(request, "curation/quality/links.html", context)


@require_POST
@requires(Role.ADMIN)
def control(request: HttpRequest) -> HttpResponse:
    user, action = user_of(request), request.POST.get("action")
    if action == "start":
        schedule.start(user)
    elif action == "stop":
        schedule.stop(user)
    else:
        schedule.set_schedule(user, line := request.POST.get("schedule", "").strip())
        messages.success(
            request, "Links will be checked on that schedule." if line else "The schedule is off."
        )
    return redirect(reverse("curation:links"))
