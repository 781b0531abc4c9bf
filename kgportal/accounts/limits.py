"""Rate limits and request size limits. See docs/security.md."""

from ipaddress import ip_address, ip_network
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from kgportal.accounts.rates import seconds_to_wait
from kgportal.accounts.tokens import presented_token
from kgportal.models import User
from kgportal.web.error_pages import error_response

_SIGNING_IN = {
    ("POST", "/accounts/login/"),
    ("POST", "/api/auth/sign-in"),
    ("GET", "/accounts/oidc/"),
    ("GET", "/accounts/oidc/callback/"),
}


def client_address(request: HttpRequest) -> str:
    """Each trusted proxy adds one address to X-Forwarded-For. Earlier ones may be forged by the client."""
    hops = [*request.headers.get("X-Forwarded-For", "").split(","), request.META.get("REMOTE_ADDR", "")]
    try:
        address = ip_address(hops[-1 - settings.KGPORTAL_PROXIES].strip())
    except (IndexError, ValueError):
        return hops[-1]
    address = getattr(address, "ipv4_mapped", None) or address
    if address.version == 6 and address.is_global:
        # One subscriber holds a whole /64.
        address = ip_network((int(address), 64), strict=False).network_address
    return str(address)


class RateLimit(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if request.path_info == "/healthz":
            return None
        if (request.method, request.path_info) in _SIGNING_IN:
            kind, who, limit = "sign-ins", client_address(request), settings.KGPORTAL_RATE_SIGN_IN
        elif account := _account(request):
            kind, who, limit = "requests", f"account {account.pk}", settings.KGPORTAL_RATE_ACCOUNT
        else:
            kind, who, limit = "requests", client_address(request), settings.KGPORTAL_RATE_ANONYMOUS
        if not (wait := seconds_to_wait(f"{kind} {who}", limit)):
            return None
        message = f"That is more than {limit:,} {kind} in a minute. Try again in {wait} s."
        response = error_response(request, 429, message, navigation=False)
        response["Retry-After"] = str(wait)
        return response


class SizeLimit(MiddlewareMixin):
    """Stands before the CSRF check, which would take in a body of any size from anyone."""

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        try:
            size = int(request.META["CONTENT_LENGTH"])
        except (KeyError, ValueError):
            return None  # Django then reads no body.
        if size <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            return None
        account = _account(request)
        if not account or not account.can_curate:
            most = settings.DATA_UPLOAD_MAX_MEMORY_SIZE >> 20
            message = f"Only curators and admins may send more than {most} MB."
            return error_response(request, 403 if account else 401, message)
        route = request.resolver_match.view_name if request.resolver_match else ""
        streamed = route in settings.KGPORTAL_STREAMED_UPLOADS
        setting = "KGPORTAL_UPLOAD_MAX_MB" if streamed else "KGPORTAL_IMPORT_MAX_MB"
        if size <= getattr(settings, setting) << 20:
            return None
        message = f"That is larger than the limit of {getattr(settings, setting):,} MB, which {setting} sets."
        return error_response(request, 413, message)


def _account(request: HttpRequest) -> User | None:
    token = presented_token(request)
    if token and token.user.is_active and not token.expired:
        return token.user
    return request.user if isinstance(request.user, User) else None
