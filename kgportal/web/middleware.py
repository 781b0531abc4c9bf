"""What happens around every page: its security policy, its errors and its messages."""

import re
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db import DataError, IntegrityError
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponsePermanentRedirect,
    HttpResponseRedirect,
)
from django.middleware.common import CommonMiddleware
from django.template.loader import render_to_string
from django.utils.cache import patch_vary_headers
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme

from kgportal.db.write_queue import limited_wait
from kgportal.errors import BusyError, ConflictError, PortalError
from kgportal.web.error_pages import busy, error_response, is_htmx, wants_json

POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def status_of(error: PortalError) -> int:
    return 409 if isinstance(error, ConflictError) else 400


class ContentSecurityPolicy(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response


class LimitedWait:
    """Keeps requests from piling up behind a long transaction until no thread is left for readers."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        with limited_wait(settings.KGPORTAL_LOCK_WAIT):
            return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return busy(request, error) if isinstance(error, BusyError) else None


class _Resend(HttpResponsePermanentRedirect):
    status_code = 308


class Common(CommonMiddleware):
    """Adds a missing final slash with 308: after a 301, clients send a POST again as a GET."""

    response_redirect_class = _Resend


class UserErrors(MiddlewareMixin):
    """Shows a `PortalError` from any view as a message, so that views need not catch it."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if "\0" in request.path or re.search("%00|\0", request.META.get("QUERY_STRING", "")):
            return error_response(request, 400, "The address contains a NUL character.")
        return None

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: Any) -> HttpResponse | None:
        # The CSRF check has read the form. A view that is exempt from it may want the body unread.
        is_form = request.method == "POST" and not getattr(view, "csrf_exempt", False)
        if is_form and any("\0" in value for _, values in request.POST.lists() for value in values):
            return self.process_exception(request, PortalError("The form contains a NUL character."))
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if _is_unusable_value(request, error):
            message = "A value in the request is out of range or of the wrong kind."
            return error_response(request, 400, message, navigation=False)
        if not isinstance(error, PortalError):
            return None
        back = request.headers.get("Referer", "")
        posted_form = request.method == "POST" and not is_htmx(request) and not wants_json(request)
        if posted_form and url_has_allowed_host_and_scheme(back, request.get_host()):
            messages.error(request, str(error))
            return HttpResponseRedirect(back)
        return error_response(request, status_of(error), str(error))


def _is_unusable_value(request: HttpRequest, error: Exception) -> bool:
    """Whether a query failed on a value that the request itself holds. Other failures stay faults."""
    if not isinstance(error, OverflowError | DataError | IntegrityError | ValueError):
        return False
    values = [
        request.path,
        *(v for data in (request.GET, request.POST) for _, vs in data.lists() for v in vs),
    ]
    if isinstance(error, ValueError):
        # int(), and the ORM's "Field 'id' expected a number", both quote the value.
        quoted = any(str(error).rstrip(".").endswith((f": {value!r}", f"got {value!r}")) for value in values)
        return quoted or any(re.search(r"\d{4300}", value) for value in values)
    return any(re.search(r"\d{10}|\de\d|\0", value, re.IGNORECASE) for value in values)


class HtmxMessages(MiddlewareMixin):
    """Adds waiting messages to a fragment, as toasts."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        # One address may give a page or a fragment, which the browser's Back button must not mix up.
        patch_vary_headers(response, ["HX-Request"])
        is_fragment = (
            is_htmx(request)
            and response.status_code == 200
            and response.get("Content-Type", "").startswith("text/html")
            and not any(header in response for header in ("HX-Redirect", "HX-Refresh", "HX-Location"))
        )
        waiting = messages.get_messages(request)
        if (
            is_fragment
            and isinstance(response, HttpResponse)
            and waiting
            and not getattr(waiting, "used", False)
        ):
            response.write(render_to_string("partials/toasts_oob.html", {"messages": waiting}))
        return response
