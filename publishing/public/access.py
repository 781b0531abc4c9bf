"""Who may read the public pages, and how they are rendered."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.cache import patch_cache_control
from django.views.decorators.http import require_safe

from kgportal.accounts.middleware import is_visitor
from kgportal.errors import NotReadyError
from publishing.models import PublicSite

PATIENCE = 2
"""Seconds that a request works on the index before it asks to try again."""


def public_page(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Decorates a view: anyone may read it while the pages are open, and accounts may at any time."""

    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not PublicSite.get().open and is_visitor(request):
            return redirect_to_login(request.get_full_path())
        response = view(request, *args, **kwargs)
        # A proxy's copy would outlast hiding a record, or closing the pages.
        patch_cache_control(response, private=True, no_cache=True)
        return response

    return login_not_required(require_safe(guarded))


def require_index() -> None:
    """An index that lags could show a record that has just been hidden."""
    from ingest.graph.index.upkeep import catch_up

    if not catch_up(PATIENCE):
        raise NotReadyError("The catalogue is being brought up to date. Try again in a moment.")


def page(request: HttpRequest, template: str, **context: Any) -> HttpResponse:
    return render(request, f"publishing/public/{template}.html", {"site": PublicSite.get(), **context})
