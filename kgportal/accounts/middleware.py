from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django_htmx.http import HttpResponseClientRedirect

from kgportal.accounts.tokens import InvalidToken, token_of


class LoginRequired(LoginRequiredMiddleware):
    """Every page needs a session or, for scripts that fetch downloads, a token. The API checks for itself."""

    def process_view(
        self,
        request: HttpRequest,
        view_func: Callable[..., HttpResponseBase],
        view_args: Any,
        view_kwargs: Any,
    ) -> HttpResponseBase | None:
        if not getattr(view_func, "login_required", True) or request.user.is_authenticated:
            return None
        try:
            token = token_of(request)
        except InvalidToken as error:
            return _unauthorised(str(error))
        # A token reads pages but posts no forms, or it could issue a token that outlasts it.
        if token and request.method in ("GET", "HEAD"):
            request.user = token.user
            return None
        if page := request.headers.get("HX-Current-URL"):
            # htmx would follow a plain redirect, and put the sign-in page inside the current one.
            parts = urlsplit(page)._replace(scheme="", netloc="")
            return HttpResponseClientRedirect(redirect_to_login(parts.geturl()).url, status=401)
        return super().process_view(request, view_func, view_args, view_kwargs)


def refuse_reading(request: HttpRequest) -> HttpResponseBase | None:
    """For the read-only routes that KGPORTAL_PUBLIC opens: a refusal, or None if the request may read."""
    if settings.KGPORTAL_PUBLIC or request.user.is_authenticated:
        return None
    try:
        if token_of(request):
            return None
    except InvalidToken as error:
        return _unauthorised(str(error))
    if request.method == "GET" and "text/html" in request.headers.get("Accept", ""):
        return redirect_to_login(request.get_full_path())
    return _unauthorised("Sign in, or send the header 'Authorization: Token KEY'.")


def is_visitor(request: HttpRequest) -> bool:
    """Whether a request has neither a session nor a token that may read."""
    try:
        return not (request.user.is_authenticated or token_of(request))
    except (InvalidToken, PermissionDenied):
        return True


def _unauthorised(message: str) -> JsonResponse:
    return JsonResponse({"detail": message}, status=401, headers={"WWW-Authenticate": "Token"})
