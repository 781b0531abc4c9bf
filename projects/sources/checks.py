"""Checking a definition that is not saved yet."""

from dataclasses import replace

from ingest.definitions.spec import SourceSpec
from ingest.definitions.storage import fetch_context
from ingest.fetchers.base import FetchContext
from ingest.fetchers.spec import FetchSpec
from ingest.models import Source
from kgportal.formats.documents import Document, ProblemsError
from projects.validation.report import ROWS_TRIED
from projects.validation.sources import validate_document


def is_saved(fetch: FetchSpec, source: Source | None) -> bool:
    return source is not None and fetch.model_dump(exclude_defaults=True) == source.fetch


def context_for(fetch: FetchSpec, source: Source | None) -> FetchContext:
    """What a user's settings may reach: no more than the operator allows, unless they are the operator's."""
    if source is None:
        return FetchContext()
    saved = fetch_context(source)
    return saved if is_saved(fetch, source) else FetchContext(saved.folder)


def require_valid(name: str, document: Document, source: Source | None) -> None:
    """Raise with all that would fail a run. A remote input is tried only on what was last fetched from it."""
    fetch = document.read_as(SourceSpec).fetch
    run = source.published if source else None
    previous = run.fetched if run and run.fetch == fetch.model_dump(exclude_defaults=True) else None
    context = replace(context_for(fetch, source), previous=previous)
    if errors := validate_document(name, document, context, download=False, limit=ROWS_TRIED).errors:
        raise ProblemsError(errors)
