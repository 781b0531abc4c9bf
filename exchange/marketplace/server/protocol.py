"""What all the routes share: who may call them, parameters, paging and errors."""

import json
from collections.abc import Callable
from http import HTTPStatus
from math import ceil
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt

from kgportal.accounts.roles import check_role
from kgportal.accounts.tokens import InvalidToken, token_of
from kgportal.errors import PortalError
from kgportal.models import Role
from kgportal.web.middleware import status_of

Json = dict[str, Any]
Handler = Callable[..., Json | HttpResponseBase]

PER_PAGE, MOST_PER_PAGE = 20, 100
# Credentials are not allowed, so another site's script needs a token and cannot use a visitor's session.
_CORS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "HEAD, GET, POST, PUT, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Expose-Headers": "Authorization, Kgportal-Decision",
}
_FLAGS = dict.fromkeys(["true", "1", "yes", "on"], True) | dict.fromkeys(["false", "0", "no", "off"], False)


class InvalidFieldError(Exception):
    def __init__(self, field: str, message: str, code: str = "field.invalid") -> None:
        self.errors = [{"field": field, "code": code, "message": message}]


def route(writer: Role | None = Role.CURATOR, **handlers: Handler) -> Callable[..., HttpResponseBase]:
    """A view from a handler for each method. With no `writer`, anyone may write."""

    def respond(request: HttpRequest, **arguments: str) -> HttpResponseBase:
        method = "get" if request.method == "HEAD" else str(request.method).lower()
        if method == "options":
            return HttpResponse(status=204)
        if method not in handlers:
            refusal = failure(405, f"Request method '{request.method}' is not supported")
            refusal["Allow"] = ", ".join(handlers).upper()
            return refusal
        try:
            _identify(request, reading=method == "get")
            if method == "get" and not (settings.KGPORTAL_PUBLIC or request.user.is_authenticated):
                return unauthorised("Sign in at /api/auth/sign-in, and send back its Authorization header.")
            if method != "get" and writer:
                check_role(request.user, writer)
            answer = handlers[method](request, **arguments)
        except Http404:
            return HttpResponse(status=404)
        except PermissionDenied as error:
            return failure(403, HTTPStatus.FORBIDDEN.phrase, message=str(error), path=request.path)
        except InvalidFieldError as error:
            return JsonResponse(_stamp(400) | {"errors": error.errors}, status=400)
        except PortalError as error:
            return failure(status_of(error), str(error))
        return JsonResponse(answer) if isinstance(answer, dict) else answer

    @csrf_exempt
    @login_not_required
    def view(request: HttpRequest, **arguments: str) -> HttpResponseBase:
        response = respond(request, **arguments)
        for name, value in _CORS.items():
            response[name] = value
        return response

    return view


def _identify(request: HttpRequest, *, reading: bool) -> None:
    """A bad token counts as none. A session only reads, since nothing here checks for forged requests."""
    try:
        token = token_of(request)
    except InvalidToken:
        token = None
    if token or not reading:
        request.user = token.user if token else AnonymousUser()


def _stamp(status: int) -> Json:
    return {"timestamp": f"{timezone.localtime():%Y-%m-%d %H:%M:%S}", "status": status}


def failure(status: int, error: str, **more: str) -> JsonResponse:
    return JsonResponse(_stamp(status) | {"error": error, **more}, status=status)


def unauthorised(message: str) -> JsonResponse:
    response = failure(401, message)
    response["WWW-Authenticate"] = "Bearer"
    return response


def body_of(request: HttpRequest) -> Json:
    try:
        body = json.loads(request.body)
    except (ValueError, RecursionError, RequestDataTooBig) as error:
        raise PortalError(f"The body cannot be read as JSON: {error}") from None
    if not isinstance(body, dict):
        raise PortalError("The body must be a JSON object.")
    return body


def text_of(data: Json, name: str, longest: int, *, required: bool = False, within: str = "") -> str:
    value = "" if data.get(name) is None else data[name]
    if type(value) is int:
        value = str(value)
    if not isinstance(value, str) or "\0" in value or value != value.encode(errors="replace").decode():
        raise InvalidFieldError(within + name, f"The {name} must be text.")
    if required and not value.strip():
        raise InvalidFieldError(within + name, f"The {name} is required.", "field.required")
    if len(value) > longest:
        raise InvalidFieldError(within + name, f"The {name} is over {longest} characters.")
    return value


def flag(request: HttpRequest, name: str, default: bool = False) -> bool:
    text = request.GET.get(name, "").strip().lower()
    if text and text not in _FLAGS:
        raise PortalError(f"The parameter '{name}' must be true or false.")
    return _FLAGS.get(text, default)


def several(request: HttpRequest, name: str) -> list[str]:
    """A list comes as a repeated parameter, or as one with commas."""
    values = request.GET.getlist(name)
    return [each.strip() for each in (values[0].split(",") if len(values) == 1 else values) if each.strip()]


def paged(request: HttpRequest, rows: Any) -> tuple[Json, list[Any]]:
    """The envelope, and the page's part of a list or queryset."""
    page, size = _number(request, "page", 1), _number(request, "perpage", PER_PAGE)
    if size > MOST_PER_PAGE:
        raise PortalError(f"Page size must not be greater than {MOST_PER_PAGE}!")
    hits = len(rows) if isinstance(rows, list) else rows.count()
    part = list(rows[(page - 1) * size : page * size])
    return {"hits": hits, "count": len(part), "page": page, "perpage": size, "pages": ceil(hits / size)}, part


def _number(request: HttpRequest, name: str, default: int) -> int:
    text = request.GET.get(name, "").strip() or str(default)
    if not (text.isdecimal() and len(text) < 10 and int(text) >= 1):
        raise PortalError(f"The parameter '{name}' must be a whole number from 1.")
    return int(text)
