"""Checking one source, saved or not."""

from ingest.definitions.checks import fetch_problems
from ingest.definitions.spec import SourceSpec
from ingest.fetchers import dispatch
from ingest.fetchers.base import FetchContext
from ingest.recipe import Recipe
from kgportal.errors import PortalError
from kgportal.formats.documents import Document, Problem, ProblemsError
from mappings.definitions.checks import check_mapping
from projects.validation.report import Report


def validate_document(
    name: str, document: Document, context: FetchContext, *, download: bool = True, limit: int | None = None
) -> Report:
    """Every problem of a source's definition, which need not be saved. `limit` is a number of rows.

    Without `download`, a remote source is tried on what the context's previous run fetched.
    """
    try:
        spec = document.read_as(SourceSpec)
    except ProblemsError as error:
        return Report(error.problems)
    report, fetched = Report(), None
    mistakes, obstacles = check_mapping(spec), fetch_problems(spec.fetch, context)
    report.add(document, mistakes + obstacles)
    if not obstacles:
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

        recipe = Recipe.of_definition(spec, fetched, name)
        report.include(check_input(document, recipe, fetched, mappable=not mistakes, limit=limit))
    return report
