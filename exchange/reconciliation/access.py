"""Who may reconcile.

OpenRefine sends no credentials but the address. Addresses end up in logs and in shared projects, so they
carry no API token, but a key that only reads one vocabulary's service.
"""

import re
from collections.abc import Callable
from functools import wraps

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.views.decorators.csrf import csrf_exempt

from kgportal.accounts.middleware import refuse_reading
from kgportal.accounts.roles import user_of
from kgportal.errors import PortalError
from kgportal.models import User
from vocabularies.models import Vocabulary

# Browsers send no cookies to a wildcard origin, so no other site reads with a visitor's session.
_CORS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "GET, POST, OPTIONS",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, X-Requested-With",
}
_SALT = "mappings.reconciliation.access"
"""Changing it would void the keys in the addresses that people have saved."""

ServiceView = Callable[[HttpRequest, Vocabulary, str], HttpResponseBase]
"""Takes the vocabulary, and the service's address as the client knows it."""


def key_for(user: User, code: str) -> str:
    """An account's key to one vocabulary's service. It is valid until the account's password changes."""
    digest = salted_hmac(_SALT, f"{user.pk}:{user.password}:{code}", algorithm="sha256")
    return f"{user.pk}-{digest.hexdigest()[:32]}"


def address(request: HttpRequest, code: str, key: str = "") -> str:
    path = reverse("reconciliation:service", kwargs={"code": code, "key": key} if key else {"code": code})
    return settings.KGPORTAL_URL + path if settings.KGPORTAL_URL else request.build_absolute_uri(path)


def personal_key(request: HttpRequest, code: str) -> str:
    """The key to show in an address. Empty if none is needed, or for a token, which it would outlast."""
    needed = not settings.KGPORTAL_PUBLIC and SESSION_KEY in request.session
    return key_for(user_of(request), code) if needed else ""


def refusal(status: int, message: str) -> JsonResponse:
    return JsonResponse({"detail": message}, status=status)


def service_view(view: ServiceView) -> Callable[..., HttpResponseBase]:
    """Decorates a view: checks the caller's access, and allows any origin to read the answer or error."""

    def answer(request: HttpRequest, code: str, key: str) -> HttpResponseBase:
        if request.method == "OPTIONS":
            return HttpResponse(status=204)
        if refused := _refuse_key(key, code) if key else refuse_reading(request):
            return refused
        if vocabulary := Vocabulary.objects.filter(code=code).first():
            return view(request, vocabulary, address(request, code, key))
        return refusal(404, f"There is no vocabulary '{code}'.")

    @login_not_required
    @csrf_exempt
    @wraps(view)
    def guarded(request: HttpRequest, code: str, key: str = "") -> HttpResponseBase:
        try:
            response = answer(request, code, key)
        except (PortalError, PermissionDenied) as error:
            response = refusal(403 if isinstance(error, PermissionDenied) else 400, str(error))
        for name, value in _CORS.items():
            response[name] = value
        return response

    return guarded


def _refuse_key(key: str, code: str) -> HttpResponseBase | None:
    owner = re.fullmatch(r"([0-9]{1,9})-.*", key)
    user = User.objects.filter(pk=owner[1], is_active=True).first() if owner else None
    if user and constant_time_compare(key, key_for(user, code)):
        return None
    return refusal(401, "This address is not valid any more. Copy it again from the vocabulary's page.")
