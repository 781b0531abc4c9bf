"""Pages that need the index bring it up to date themselves, so they are right also when no worker runs."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from ingest.graph.index.upkeep import catch_up, nodes_left
from kgportal.accounts.roles import requires
from kgportal.models import Role
from kgportal.web.error_pages import is_htmx

PATIENCE = 2
"""Seconds that a request works on the index before it shows the progress instead."""


def wait_for_index(request: HttpRequest) -> HttpResponse | None:
    """None once the index is current."""
    if catch_up(PATIENCE):
        return None
    template = "progress" if is_htmx(request) else "indexing"
    return render(request, f"curation/records/{template}.html", {"left": nodes_left()})


def indexed(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def waiting(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return wait_for_index(request) or view(request, *args, **kwargs)

    return waiting


@requires(Role.VIEWER)
@indexed
def progress(request: HttpRequest) -> HttpResponse:
    return HttpResponseClientRefresh()
