"""The OpenID Connect provider. Authlib checks the state, the nonce, and the token's signature and claims."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from requests import RequestException

from kgportal.errors import PortalError

TIMEOUT = 10

logger = logging.getLogger(__name__)


def sign_in_address(request: HttpRequest) -> str:
    path = reverse("accounts:oidc-callback")
    callback = settings.KGPORTAL_URL + path if settings.KGPORTAL_URL else request.build_absolute_uri(path)
    with _explained():
        return _client().authorize_redirect(request, callback).url


def claims_of(request: HttpRequest) -> dict[str, Any]:
    """What the provider vouches for, of the person whom it has sent back."""
    client, issuer = _client(), settings.KGPORTAL_OIDC_ISSUER
    required = {
        "iss": {"essential": True, "values": [issuer, f"{issuer}/"]},
        "aud": {"essential": True, "values": [settings.KGPORTAL_OIDC_CLIENT_ID]},
        "sub": {"essential": True},
    }
    with _explained():
        token = client.authorize_access_token(request, claims_options=required)
        if "id_token" not in token:
            raise AuthlibBaseError("missing_id_token")
        # Many providers leave the name and the groups out of the token.
        more = client.userinfo(token=token) if "userinfo_endpoint" in client.server_metadata else {}
        return {**more, **token["userinfo"]}


def _client() -> Any:
    return OAuth().register(
        "provider",
        client_id=settings.KGPORTAL_OIDC_CLIENT_ID,
        client_secret=settings.KGPORTAL_OIDC_CLIENT_SECRET or None,
        server_metadata_url=f"{settings.KGPORTAL_OIDC_ISSUER}/.well-known/openid-configuration",
        client_kwargs={
            "scope": " ".join(dict.fromkeys(["openid", *settings.KGPORTAL_OIDC_SCOPES])),
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT,
        },
    )


@contextmanager
def _explained() -> Iterator[None]:
    name = settings.KGPORTAL_OIDC_NAME
    try:
        yield
    except RequestException as error:
        logger.warning("The OpenID Connect provider gave no usable answer: %r", error)
        raise PortalError(f"The portal got no answer from {name}. Try again later.") from error
    except (AuthlibBaseError, RuntimeError, ValueError) as error:
        # Anyone can put an error's text in a link, so it goes to the log and not onto the page.
        logger.warning("An OpenID Connect sign-in failed: %r", error)
        raise PortalError(f"Signing in with {name} was cancelled or refused. Try again.") from error
