"""Putting remote JSON-LD contexts into the document that names them, since the parser fetches nothing."""

import json
import re
from datetime import timedelta
from typing import Any
from urllib.parse import urljoin

from django.utils import timezone

from exchange.models.rdf import CachedContext
from kgportal.errors import PortalError
from kgportal.formats.errors import PlaceError
from kgportal.outbound import OutboundError
from kgportal.outbound.client import Client, Limits

FRESH = timedelta(days=7)
MOST_CONTEXTS = 20
MOST_GROWTH = 256 << 20
_KEY = re.compile(r'(?<!\\)"@context"\s*:\s*')


def inline(text: str) -> str:
    """The same JSON, line for line, with each remote context in place of its address."""
    contexts, decoder = _Contexts(), json.JSONDecoder()
    pieces, done, growth = [], 0, 0
    for key in _KEY.finditer(text):
        if key.start() < done:
            continue
        given, end = decoder.raw_decode(text, key.end())
        try:
            resolved = contexts.resolve(given)
        except PortalError as error:
            line = text.count("\n", 0, key.end()) + 1
            raise PlaceError(f"line {line}", str(error)) from None
        replacement = json.dumps(resolved) + "\n" * text.count("\n", key.end(), end)
        if (growth := growth + len(replacement)) > MOST_GROWTH:
            raise PortalError(
                "The file repeats its context too often. Name it once, beside a top-level @graph."
            )
        pieces += [text[done : key.end()], replacement]
        done = end
    return "".join([*pieces, text[done:]])


class _Contexts:
    def __init__(self) -> None:
        self._known: dict[str, Any] = {}
        self._begun: set[str] = set()

    def resolve(self, context: Any, base: str = "") -> Any:
        if isinstance(context, str):
            return self._remote(context, base)
        if isinstance(context, list):
            resolved = (self.resolve(each, base) for each in context)
            return [part for each in resolved for part in (each if isinstance(each, list) else [each])]
        if not isinstance(context, dict):
            return context
        terms = {
            term: value | {"@context": self.resolve(value["@context"], base)}
            if isinstance(value, dict) and "@context" in value
            else value
            for term, value in context.items()
            # A remote context may not set the document's base.
            if not (base and term == "@base")
        }
        if isinstance(address := terms.get("@import"), str):
            del terms["@import"]
            imported = self._remote(address, base)
            if not isinstance(imported, dict):
                raise PortalError(f"@import needs a single context, which {address} is not.")
            return imported | terms
        return terms

    def _remote(self, address: str, base: str) -> Any:
        if not re.match("https?://", base or address, re.IGNORECASE) or len(address) > 300:
            raise PortalError(f"The context '{address[:100]}' is not a web address. Put it in the file.")
        try:
            url = urljoin(base, address)
        except ValueError:
            raise PortalError(f"The context '{address}' is not a valid address.") from None
        if url not in self._known:
            if url in self._begun:
                raise PortalError(f"The context {url} includes itself.")
            if len(self._begun) >= MOST_CONTEXTS:
                raise PortalError(f"A file may use up to {MOST_CONTEXTS} remote contexts.")
            self._begun.add(url)
            cached = _cached(url)
            self._known[url] = self.resolve(json.loads(cached.text), cached.location)
        return self._known[url]


def _cached(url: str) -> CachedContext:
    """A remote context, fetched if the stored copy is missing or old. An old one serves if that fails."""
    cached = CachedContext.objects.filter(url=url).first()
    if cached and cached.fetched > timezone.now() - FRESH:
        return cached
    try:
        location, context = _fetch(url)
    except OutboundError as error:
        if cached:
            return cached
        raise PortalError(f"The context {url} cannot be fetched. {error}") from None
    values = {"location": location, "text": json.dumps(context), "fetched": timezone.now()}
    return CachedContext.objects.update_or_create(url=url, defaults=values)[0]


def _fetch(url: str) -> tuple[str, Any]:
    headers = {"Accept": "application/ld+json, application/json;q=0.9, */*;q=0.1"}
    with Client(limits=Limits(timeout=10, deadline=20, max_bytes=8 << 20, attempts=2)) as client:
        reply = client.get(url, headers=headers)
        # schema.org answers with a web page, and a link to the context.
        if not reply.media_type.endswith("json") and (alternate := reply.link("alternate")):
            reply = client.get(urljoin(reply.url, alternate), headers=headers)
        document = reply.json()
    if not isinstance(document, dict) or "@context" not in document:
        raise OutboundError("The document there has no @context.")
    return reply.url, document["@context"]
