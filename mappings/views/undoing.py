from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh, trigger_client_event

from kgportal.accounts.roles import requires, user_of
from kgportal.error_pages import is_htmx
from kgportal.models import Role
from kgportal.returning import go_back
from mappings.history import recording
from mappings.history.messages import CHANGED
from mappings.models import Decision


@require_POST
@requires(Role.CURATOR)
def undo(request: HttpRequest, pk: int) -> HttpResponse:
    """Through htmx, gives only a toast and the event `history-changed`; otherwise, returns to the page."""
    decision = get_object_or_404(Decision, pk=pk)
    recording.undo(user_of(request), decision, request.POST.get("note", ""))
    messages.success(request, f"Undone: {decision}")
    if not is_htmx(request):
        return go_back(request)
    if request.POST.get("reload"):
        return HttpResponseClientRefresh()
    return trigger_client_event(HttpResponse(), CHANGED, {"decision": pk, "target": "body"})
