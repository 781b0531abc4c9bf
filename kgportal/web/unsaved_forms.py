"""The answer to a form that arrives after its session has ended. Nothing of it is stored on the server."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin
from django.utils.html import format_html
from django.utils.http import url_has_allowed_host_and_scheme

from kgportal.web.error_pages import error_response, is_htmx


class UnsavedForms(MiddlewareMixin):
    """Says that the form was not saved, and keeps it in the browser to be sent again after signing in.

    It comes before the CSRF check, since that cookie may have gone with the session's.
    """

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: Any) -> HttpResponse | None:
        if request.method != "POST" or not getattr(view, "login_required", True):
            return None
        origin = request.headers.get("Referer", "")
        # Otherwise, another site could have the portal offer to submit a forged form.
        if request.user.is_authenticated or not url_has_allowed_host_and_scheme(origin, request.get_host()):
            return None
        if is_htmx(request):
            message = format_html(
                "Your session has ended, so that was not saved. What you entered is kept here: "
                '<a href="{}" target="_blank" data-unsaved>sign in</a>, in a new tab, then try again.',
                reverse("accounts:login"),
            )
            return error_response(request, 401, message)
        if request.path == reverse("accounts:logout") or any("password" in name for name in request.POST):
            return None
        fields = [
            (name, value)
            for name, values in request.POST.lists()
            if name != "csrfmiddlewaretoken"
            for value in values
        ]
        response = render(request, "unsaved.html", {"fields": fields, "origin": origin}, status=401)
        add_never_cache_headers(response)
        return response
