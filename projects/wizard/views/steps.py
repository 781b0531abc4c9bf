"""What the wizard's pages share.

Their views import the modules that need pandas only when called, since every command loads the routes.
"""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from kgportal.accounts.roles import user_of
from kgportal.web.error_pages import is_htmx
from projects.models.drafts import Draft
from projects.wizard.drafts import require_revision

STEPS = {"input": "Input", "preview": "Preview", "mapping": "Mapping", "try": "Dry run"}


def draft_of(request: HttpRequest, pk: int) -> Draft:
    """The user's own draft. A form must have been made for its present revision."""
    draft = get_object_or_404(user_of(request).drafts.select_related("source__published"), pk=pk)
    if request.method == "POST":
        require_revision(draft, request.POST.get("revision", ""))
    return draft


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


def go(request: HttpRequest, draft: Draft, step: str) -> HttpResponse:
    address = reverse(f"projects:draft-{step if step in (*STEPS, 'yaml') else 'mapping'}", args=[draft.pk])
    return HttpResponseClientRedirect(address) if is_htmx(request) else redirect(address)


def show(request: HttpRequest, draft: Draft, page: str, status: int = 200, **context: Any) -> HttpResponse:
    here = list(STEPS).index({"yaml": "mapping", "ontoweaver": "input"}.get(page, page))
    steps = [
        {"key": key, "label": label, "done": index < here, "current": index == here}
        for index, (key, label) in enumerate(STEPS.items())
    ]
    context |= {"draft": draft, "steps": steps}
    return render(request, f"projects/wizard/{page}.html", context, status=status)
