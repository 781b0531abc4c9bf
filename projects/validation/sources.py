"""Checking one source, saved or not."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ingest.definitions.spec import SourceSpec
from ingest.definitions.storage import definition_in, definition_of, fetch_context
from ingest.fetchers import dispatch
from ingest.fetchers.base import FetchContext, Fetched
from ingest.fetchers.spec import FetchSpec
from ingest.models import Source
from ingest.runs.recipe import Recipe
from kgportal.errors import PortalError
from kgportal.formats.documents import Document, Problem, ProblemsError
from kgportal.formats.text import decode
from mappings.definitions.checks import check_mapping
from projects.validation.report import Report


def validate_source(
    source: Source,
    *,
    download: bool = True,
    limit: int | None = None,
    tick: Callable[[str], None] = lambda doing: None,
) -> Report:
    """Without `download`, a remote source is tried on what its published run fetched."""
    run = source.published
    previous = run.fetched if run and run.fetch == source.fetch else None
    context = replace(fetch_context(source), previous=previous, tick=tick)
    return validate_document(document_of(source), context, download=download, limit=limit)


def validate_document(
    document: Document,
    context: FetchContext | None = None,
    *,
    fetched: Fetched | None = None,
    download: bool = True,
    limit: int | None = None,
) -> Report:
    """Every problem of a source's definition, which need not be saved. Nothing is raised, and none is saved.

    `fetched` spares the fetch where the caller has the files already. `limit` is a number of records.
    """
    try:
        spec = document.read_as(SourceSpec)
    except ProblemsError as error:
        return Report(error.problems)
    context, report = context or FetchContext(), Report()
    mistakes, obstacles = check_mapping(spec), _obstacles(spec.fetch, context)
    report.add(document, mistakes + obstacles)
    if fetched is None and not obstacles:
        try:
            local = spec.fetch.kind in ("file", "upload")
            fetched = dispatch.fetch(spec.fetch, context) if download or local else context.previous
        except PortalError as error:
            report.add(document, [Problem(("fetch",), str(error))])
        else:
            if fetched is None:
                unread = Problem(("fetch",), "It has not been fetched yet, so its columns were not checked.")
                report.add(document, warnings=[unread])
    if fetched is not None:
        from projects.validation.inputs import check_input  # It brings pandas.

        read = fetched.read | spec.read.model_dump(exclude_defaults=True)
        recipe = Recipe.of(spec, read, spec.fetch.model_dump(exclude_defaults=True))
        report.include(check_input(document, recipe, fetched, mappable=not mistakes, limit=limit))
    return report


def check_settings(source: Source) -> Report:
    """The problems that can be known without fetching: in the mapping, the credentials and the paths."""
    report = _check_settings(source, Document(definition_of(source), ""))
    # Only problems need line numbers, and finding those would slow every run.
    return _check_settings(source, document_of(source)) if report.errors else report


def _check_settings(source: Source, document: Document) -> Report:
    report = Report()
    try:
        spec = document.read_as(SourceSpec)
    except ProblemsError as error:
        return Report(error.problems)
    report.add(document, check_mapping(spec) + _obstacles(spec.fetch, fetch_context(source)))
    return report


def document_of(source: Source) -> Document:
    """The source's file, for its line numbers, while that says what the portal has; else the definition."""
    definition, name = definition_of(source), f"sources/{source.name}.yaml"
    with suppress(OSError, PortalError):
        if source.folder:
            written = Document.parse(decode(Path(source.folder, name).read_bytes()), name)
            if definition_in(written) == definition:
                return written
    return Document(definition, f"Source {source.name}")


def _obstacles(spec: FetchSpec, context: FetchContext) -> list[Problem]:
    return [Problem(("fetch",), message) for message in dispatch.check(spec, context)]
