"""The client's side of the Reconciliation Service API, versions 0.1 and 0.2."""

import json
import re
from collections.abc import Sequence
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from pydantic import BaseModel, BeforeValidator, FiniteFloat, ValidationError

from kgportal.formats.text import storable
from kgportal.outbound import OutboundError
from kgportal.outbound.client import Client
from kgportal.text import clean
from vocabularies.skos.data import indexable, is_uri

OFFERS = 5
_USUAL_BATCH, _LARGEST_BATCH = 10, 50
_LONGEST_TEXT = 2000
_PLACEHOLDER = re.compile(r"https?://(localhost|rdf\.freebase\.com)/")
"""Identifier spaces that servers have by default, and so share with unrelated ones."""
_ID = re.compile(r"\{\{id\}\}|\$\{id\}")

# Ids come as numbers too, and a missing description as null.
Text = Annotated[str, BeforeValidator(lambda each: "" if each is None else _text(each))]


def _text(value: object) -> object:
    return clean(storable(str(value)))[:_LONGEST_TEXT] if isinstance(value, str | int | float) else value


class RefusedError(OutboundError):
    """The service is up, but did not answer this batch. It may answer a part of it."""


class View(BaseModel):
    url: Text = ""


class EntityType(BaseModel):
    id: Text
    name: Text = ""


class Manifest(BaseModel):
    name: Text
    identifierSpace: Text = ""
    view: View | None = None
    defaultTypes: list[EntityType | Text] | None = None
    batchSize: int | None = None

    @property
    def batch_size(self) -> int:
        return max(1, min(self.batchSize or _USUAL_BATCH, _LARGEST_BATCH))

    def uri_of(self, id: str, service: str, namespace: str = "") -> str:
        """The first that there is: the id as a URI, or in a namespace, or its page, or below the service."""
        if re.match("https?://|urn:", id) and is_uri(id):
            return id
        id, space = quote(id, safe="/:"), self.identifierSpace
        page = self.view.url if self.view else ""
        # The Getty's identifier space is a page of its manual, and its pages are beside its concepts.
        page = re.sub(r"https?://vocab\.getty\.edu/page/", "http://vocab.getty.edu/", page)
        is_prefix = space.endswith(("/", "#", "_", ":", "=")) and not _PLACEHOLDER.match(space)
        uris = [
            namespace and namespace + id,
            space + id if is_prefix else "",
            _ID.sub(id, page) if _ID.search(page) else "",
            "" if "#" in space or _PLACEHOLDER.match(space) else f"{space}/{id}",
            f"{service.partition('?')[0].rstrip('/')}/{id}",
        ]
        return next((uri for uri in uris if is_uri(uri) and indexable(uri)), "")


class Entity(BaseModel):
    id: Text = ""
    """One without an id is left out, and does not cost the others."""
    name: Text = ""
    description: Text = ""
    score: FiniteFloat | None = None
    match: bool | None = None


class Result(BaseModel):
    result: list[Entity]


def read_manifest(client: Client, url: str) -> Manifest:
    reply = client.get(url, headers={"Accept": "application/json"})
    try:
        return Manifest.model_validate(reply.json())
    except ValidationError:
        raise OutboundError(
            f"{reply.server} did not describe itself as a Reconciliation service does."
        ) from None


def query(client: Client, url: str, type: str, texts: Sequence[str]) -> list[list[Entity]]:
    """The service's candidates for each text, in its own order."""
    options: dict[str, Any] = {"limit": OFFERS} | ({"type": type} if type else {})
    queries = {f"q{number}": {"query": text, **options} for number, text in enumerate(texts)}
    reply = client.post(
        url,
        content=urlencode({"queries": json.dumps(queries)}).encode(),
        headers={"Accept": "application/json", "Content-Type": "application/x-www-form-urlencoded"},
        check=False,
    )
    if reply.status in (400, 413, 422, 500, 504):
        raise RefusedError(f"{reply.summary()}.")
    reply.raise_for_status()
    body = reply.json()
    try:
        results = [Result.model_validate(body[key]).result for key in queries]
    except (LookupError, TypeError, ValidationError):
        # Wikidata's service reports an error with status 200.
        raise RefusedError(f"{reply.server} did not answer as a Reconciliation service does.") from None
    return [[each for each in result if each.id][:OFFERS] for result in results]
