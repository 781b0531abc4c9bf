"""Checking a definition that is not saved yet."""

from ingest.fetchers import fetching
from ingest.fetchers.base import FetchContext
from ingest.fetchers.spec import FetchSpec
from ingest.models import Source
from ingest.sources.saving import fetch_context
from ingest.sources.spec import SourceSpec
from kgportal.documents import Document, Problem
from mappings.checks import check_mapping


def context_for(fetch: FetchSpec, source: Source | None) -> FetchContext:
    """What a user's settings may reach: no more than the operator allows, unless they are the operator's."""
    if source is None:
        return FetchContext()
    saved = fetch_context(source)
    return saved if fetch.model_dump(exclude_defaults=True) == source.fetch else FetchContext(saved.folder)


def require_valid(name: str, document: Document, source: Source | None) -> None:
    spec = document.read_as(SourceSpec)
    unfetchable = fetching.check(spec.fetch, context_for(spec.fetch, source))
    document.refuse([*check_mapping(spec), *(Problem(("fetch",), text) for text in unfetchable)])
