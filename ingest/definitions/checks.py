"""The problems of a source's definition that can be known without fetching."""

from contextlib import suppress
from pathlib import Path

from ingest.definitions.spec import SourceSpec
from ingest.definitions.storage import definition_in, definition_of, fetch_context
from ingest.fetchers import dispatch
from ingest.fetchers.base import FetchContext
from ingest.fetchers.spec import FetchSpec
from ingest.models import Source
from kgportal.errors import PortalError
from kgportal.formats.documents import Document, Problem, ProblemsError
from kgportal.formats.text import decode
from mappings.definitions.checks import check_mapping


def check_definition(source: Source) -> None:
    """Raise `ProblemsError` for what is wrong with the mapping, the credentials and the paths."""

    def check(document: Document) -> None:
        spec = document.read_as(SourceSpec)
        document.refuse(check_mapping(spec) + fetch_problems(spec.fetch, fetch_context(source)))

    with suppress(ProblemsError):
        return check(Document(definition_of(source)))
    # Only problems need line numbers, and finding those would slow every run.
    return check(document_of(source))


def fetch_problems(spec: FetchSpec, context: FetchContext) -> list[Problem]:
    return [Problem(("fetch",), message) for message in dispatch.check(spec, context)]


def document_of(source: Source) -> Document:
    """The source's file, for its line numbers, if it still says what the portal has; else the definition."""
    definition, name = definition_of(source), f"sources/{source.name}.yaml"
    with suppress(OSError, PortalError):
        if source.folder:
            written = Document.parse(decode(Path(source.folder, name).read_bytes()), name)
            if definition_in(written) == definition:
                return written
    return Document(definition, f"Source {source.name}")
