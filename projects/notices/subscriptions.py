import re
from collections.abc import Collection
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils import timezone

from ingest.models import Source
from kgportal.errors import PortalError
from kgportal.outbound import keys
from projects.models.notices import Subscription

Channel = Subscription.Channel


def subscribe(source: Source, address: str, events: Collection[str]) -> Subscription:
    """Send these events of a source to an address, in place of those that it was getting."""
    settings = {"channel": _channel_of(address), "events": list(events), "since": timezone.now()}
    if keys.in_address(address) and not source.subscriptions.filter(address=address).exists():
        raise PortalError(
            "A key in the address would be stored. Name a variable that holds the address: $NAME."
        )
    return source.subscriptions.update_or_create(address=address, defaults=settings)[0]


def _channel_of(address: str) -> Channel:
    if re.fullmatch(r"\$[A-Za-z_][A-Za-z0-9_]*", address):
        return Channel.WEBHOOK
    try:
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            if parts.username is not None:
                raise PortalError("A password in the address would be stored. Name a variable instead.")
            return Channel.WEBHOOK
        validate_email(address)
    except (ValueError, ValidationError):
        raise PortalError("Give one e-mail address, an http:// or https:// address, or $NAME.") from None
    return Channel.EMAIL
