"""What happens around a visitor's request. Every web process loads this, so it imports little."""

from collections.abc import Callable, Collection
from functools import partial

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect

from kgportal.accounts.middleware import is_visitor
from publishing.models import PublicSite
from vocabularies.models.concepts import withholding


class Visitors:
    """Keeps hidden records' candidates from visitors, and leads those from `/` and IRIs to open pages."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        with withholding(partial(_withheld, request)):
            response = self.get_response(request)
        is_refused = response.status_code == 401 or response.get("Location", "").startswith(
            "/accounts/login/"
        )
        if not (is_refused and request.method in ("GET", "HEAD") and "Authorization" not in request.headers):
            return response
        if (request.path == "/" or not request.resolver_match) and PublicSite.get().open:
            from publishing.public.iris import page_of_iri

            return redirect("publishing:public") if request.path == "/" else page_of_iri(request)
        return response


def _withheld(request: HttpRequest) -> Collection[int]:
    if not (settings.KGPORTAL_PUBLIC and is_visitor(request)):
        return ()
    from ingest.graph.hidden import hidden_candidates

    return hidden_candidates()
