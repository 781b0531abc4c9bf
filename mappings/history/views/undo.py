from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh, trigger_client_event

from kgportal.accounts.roles import requires, user_of
from kgportal.errors import PortalError
from kgportal.models import Role
from kgportal.web.error_pages import is_htmx
from kgportal.web.redirects import go_back
from mappings.history import log
from mappings.history.messages import CHANGED, announce_undo
from mappings.models import Decision


@require_POST
@requires(Role.CURATOR)
def undo(request: HttpRequest, pk: int) -> HttpResponse:
    """Through htmx, gives only a toast and the event `history-changed`; otherwise, returns to the page."""
    decision = get_object_or_404(Decision, pk=pk)
    announce_undo(request, log.undo(user_of(request), decision, request.POST.get("note", "")))
    if not is_htmx(request):
        return go_back(request)
    if request.POST.get("reload"):
        return HttpResponseClientRefresh()
    return trigger_client_event(HttpResponse(), CHANGED, {"decision": pk, "target": "body"})


@require_POST
@requires(Role.CURATOR)
def undo_selected(request: HttpRequest) -> HttpResponse:
    entries = log.undo_all(user_of(request), selected(request), request.POST.get("note", ""))
    if len(entries) == 1:
        announce_undo(request, entries[0])
    elif any(entry.proposed for entry in entries):
        messages.info(request, f"Proposed to the admins: undo {len(entries):,} decisions.")
    else:
        messages.success(request, f"Undone: {len(entries):,} decisions.")
    return go_back(request)


def selected(request: HttpRequest) -> list[Decision]:
    if found := list(Decision.objects.filter(pk__in=request.POST.getlist("decision"))):
        return found
    raise PortalError("Tick at least one entry.")
