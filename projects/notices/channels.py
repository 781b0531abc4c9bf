"""Delivering one notice, by e-mail or to a webhook."""

from typing import Any

from django.conf import settings
from django.core.mail import send_mail

from ingest.fetchers.variables import Variables
from kgportal.errors import PortalError
from kgportal.outbound.client import Client, Credentials, Limits
from kgportal.outbound.secrets import redact, secrets_in
from projects.models.notices import Subscription


def deliver(subscription: Subscription, content: dict[str, Any]) -> None:
    """Raises `PortalError` unless the receiver accepted it."""
    if subscription.channel == Subscription.Channel.EMAIL:
        _mail(subscription.address, content)
    else:
        _post(subscription.address, content)


def _mail(address: str, content: dict[str, Any]) -> None:
    if not settings.EMAIL_HOST:
        raise PortalError("The portal has no mail server. The operator can name one in KGPORTAL_EMAIL_URL.")
    body = "\n\n".join(filter(None, [content["text"], content.get("url")]))
    try:
        send_mail(f"[kgportal] {' '.join(content['title'].split())}", body, None, [address])
    except (OSError, ValueError) as error:
        raise PortalError(f"The mail server did not take the message: {error}.") from error


def _post(address: str, content: dict[str, Any]) -> None:
    variables = Variables(trusted=False)
    url = variables.substitute({"url_env": address[1:]})["url"] if address.startswith("$") else address
    variables.check_destination(url)
    if variables.problems:
        raise PortalError(" ".join(variables.problems))
    secrets = secrets_in(variables.values)
    # The run's worker waits meanwhile, and a notice that fails is tried again later.
    limits = Limits(timeout=10, deadline=20, attempts=1, max_bytes=1 << 20)
    try:
        with Client(credentials=Credentials(url, secrets=secrets), limits=limits) as client:
            client.post(url, json=content)
    except PortalError as error:
        raise PortalError(redact(str(error), secrets)) from None
