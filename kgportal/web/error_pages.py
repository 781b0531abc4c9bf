"""An error, in the form that its reader can use: a page, a toast for htmx, or JSON for the API."""

import sys

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from kgportal.errors import BusyError

TITLES = {
    400: "That did not work",
    401: "Sign in first",
    403: "Not allowed",
    404: "Nothing here",
    409: "Something has changed",
    413: "That is too large",
    429: "Too many requests",
    500: "Something went wrong",
    503: "The portal is busy",
}
_EXCESSES: dict[type[Exception], str] = {
    RequestDataTooBig: "Apart from its files, a request may hold {megabytes} MB.",
    TooManyFieldsSent: "A request may hold {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields. Select fewer.",
    TooManyFilesSent: "A request may hold {settings.DATA_UPLOAD_MAX_NUMBER_FILES:,} files. Zip them.",
}


def is_htmx(request: HttpRequest) -> bool:
    return request.headers.get("HX-Request") == "true"


def wants_json(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def error_response(
    request: HttpRequest, status: int, message: str, *, navigation: bool = True
) -> HttpResponse:
    if wants_json(request):
        return JsonResponse({"detail": message}, status=status)
    if is_htmx(request):
        toast = render_to_string("partials/toast.html", {"message": message, "level": "error"})
        headers = {"HX-Retarget": "#toasts", "HX-Reswap": "beforeend", "HX-Reselect": ".toast"}
        return HttpResponse(toast, status=status, headers=headers)
    signed_in = navigation and hasattr(request, "user") and request.user.is_authenticated
    context = {"status": status, "title": TITLES[status], "message": message}
    return HttpResponse(
        render_to_string("error.html", context, request if signed_in else None), status=status
    )


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if template := _EXCESSES.get(type(exception)):
        megabytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20
        return error_response(request, 413, template.format(settings=settings, megabytes=megabytes))
    message = "The request is malformed, or names a host that is not in KGPORTAL_ALLOWED_HOSTS."
    return error_response(request, 400, message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, 403, str(exception) or "Your role does not allow this.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return error_response(request, 403, "This form has expired. Reload its page and try again.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, 404, "Nothing is at this address. It may have been renamed or removed.")


def busy(request: HttpRequest, error: BusyError) -> HttpResponse:
    response = error_response(request, 503, str(error))
    response["Retry-After"] = error.retry_after
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    # Raised by a middleware, such as the one that saves sessions, it does not pass `LimitedWait`.
    if isinstance(error := sys.exception(), BusyError):
        return busy(request, error)
    message = "The fault is in the portal, and the server's log has the details."
    # The navigation reads the database, which may be what failed.
    return error_response(request, 500, message, navigation=False)
