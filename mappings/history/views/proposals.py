from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from kgportal.accounts.roles import requires, user_of
from kgportal.errors import PortalError
from kgportal.models import Project, Role
from kgportal.web.pagination import page_of
from kgportal.web.redirects import go_back
from mappings.history.messages import announce
from mappings.history.proposals import answer_all, require_approval
from mappings.history.views.decisions import listed
from mappings.history.views.undo import selected
from mappings.models import Decision


@require_safe
def proposals(request: HttpRequest) -> HttpResponse:
    answered = "answered" in request.GET
    found = (
        Decision.objects.exclude(status__in=[Decision.Status.TAKEN, Decision.Status.PROPOSED])
        if answered
        else Decision.objects.awaiting().order_by("id")
    )
    context = {
        "answered": answered,
        "needs_approval": Project.get().needs_approval,
        **listed(page_of(request, found.select_related("undone_by"))),
    }
    return render(request, "mappings/history/proposals.html", context)


@require_POST
@requires(Role.ADMIN)
def answer(request: HttpRequest) -> HttpResponse:
    if (verdict := request.POST.get("answer")) not in ("approved", "declined"):
        raise PortalError("Approve or decline.")
    entries = answer_all(
        user_of(request), selected(request), verdict == "approved", request.POST.get("note", "")
    )
    what = entries[0] if len(entries) == 1 else f"{len(entries):,} proposals."
    messages.success(request, f"{verdict.capitalize()}: {what}")
    return go_back(request)


@require_POST
@requires(Role.ADMIN)
def switch(request: HttpRequest) -> HttpResponse:
    announce(request, require_approval(user_of(request), request.POST.get("needs_approval") == "on"))
    return redirect("mappings:proposals")
