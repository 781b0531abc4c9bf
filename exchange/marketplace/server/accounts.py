"""Signing in. The token is one of the portal's own, so its account can see and revoke it."""

from django.contrib.auth import authenticate, user_logged_in
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from exchange.marketplace.server.protocol import Json, body_of, failure, text_of, unauthorised
from kgportal.accounts.actions import find_account
from kgportal.accounts.roles import user_of
from kgportal.accounts.tokens import issue_token
from kgportal.models import Role, User

TOKEN_NAME = "Marketplace sign-in"
ROLES = {Role.CURATOR.value: "moderator", Role.ADMIN.value: "administrator"}


def sign_in(request: HttpRequest) -> HttpResponse:
    body = body_of(request)
    name, password = text_of(body, "username", 150, required=True), text_of(body, "password", 4096)
    account = find_account(name)
    user = authenticate(request, username=account.username if account else name, password=password)
    # Taken off the request, or django-axes would replace the reply with a page.
    if vars(request).pop("axes_locked_out", False):
        return failure(429, "Too many failed attempts to sign in. Try again later.")
    if not isinstance(user, User):
        return unauthorised("That username and password do not match an active account.")
    user_logged_in.send(User, request=request, user=user)
    user.tokens.filter(name=TOKEN_NAME, expires__lt=timezone.now()).delete()
    key = issue_token(user, TOKEN_NAME, days=1)
    return HttpResponse(headers={"Authorization": f"Bearer {key}", "Cache-Control": "no-store"})


def me(request: HttpRequest) -> Json:
    user = user_of(request)
    return {
        "id": user.pk,
        "username": user.username,
        "displayName": user.get_full_name() or user.username,
        "status": "enabled",
        "registrationDate": f"{user.date_joined:%Y-%m-%dT%H:%M:%S%z}",
        "role": ROLES.get(user.role, user.role),
    } | ({"email": user.email} if user.email else {})
