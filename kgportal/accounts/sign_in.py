"""The sign-in pages: with a password, or through an OpenID Connect provider."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRedirect

from kgportal.accounts import identities
from kgportal.accounts.forms import SignInForm
from kgportal.accounts.roles import user_of
from kgportal.errors import PortalError

_PURPOSE = "oidc-purpose"


def provider_name() -> str:
    """Empty unless OpenID Connect is set up."""
    return settings.KGPORTAL_OIDC_NAME if settings.KGPORTAL_OIDC_ISSUER else ""


class SignIn(LoginView):
    template_name = "accounts/login.html"
    form_class = SignInForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(provider=provider_name(), **kwargs)


@login_not_required
@require_GET
@never_cache
def start(request: HttpRequest) -> HttpResponse:
    """A link, since the security policy stops a form from leading to another site."""
    page = request.GET.get("next", "")
    page = page if url_has_allowed_host_and_scheme(page, request.get_host()) else "/"
    try:
        return redirect(_leave(request, next=page))
    except PortalError as error:
        messages.error(request, str(error))
        return redirect("accounts:login")


@require_POST
def connect(request: HttpRequest) -> HttpResponse:
    """Posted, so that no other site can tie its own identity to a visitor's account."""
    return HttpResponseClientRedirect(_leave(request, connect=user_of(request).pk))


@login_not_required
@require_GET
@never_cache
def callback(request: HttpRequest) -> HttpResponse:
    purpose = request.session.pop(_PURPOSE, {})
    connecting = request.user.is_authenticated and purpose.get("connect") == request.user.pk
    try:
        claims = _provider().claims_of(request)
        if connecting:
            identities.connect(user_of(request), claims)
            messages.success(request, f"You can now sign in with {provider_name()}.")
        else:
            login(request, identities.account_for(claims), "django.contrib.auth.backends.ModelBackend")
            return HttpResponseRedirect(purpose.get("next", "/"))
    except (PortalError, PermissionDenied) as error:
        messages.error(request, str(error))
    return redirect("accounts:me" if connecting else "accounts:login")


def _leave(request: HttpRequest, **purpose: object) -> str:
    address = _provider().sign_in_address(request)
    request.session[_PURPOSE] = purpose
    return address


def _provider() -> Any:
    if not provider_name():
        raise Http404
    # Authlib is slow to import, and most portals do without it.
    from kgportal.accounts import provider

    return provider
