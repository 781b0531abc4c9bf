"""The pages of OAI-PMH harvests, oldest first, with one row for each OAI record's latest version."""

from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from ingest.readers.base import BadRecord, Reader, Reading, batch_of
from ingest.readers.elements import Elements
from ingest.readers.xml import digest, parse_xml
from kgportal.errors import PortalError
from kgportal.formats.archives import InputFile
from kgportal.formats.errors import errors_in_file
from kgportal.formats.xpath_costs import reaches_outside

NAMESPACES = {
    "oai": "http://www.openarchives.org/OAI/2.0/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "oai_dc": "http://www.openarchives.org/OAI/2.0/oai_dc/",
}


class OaiPmhReader(Reader):
    def survey(self, files: Sequence[InputFile]) -> None:
        """A broken page always fails the run, since it may have changed or deleted any record."""
        self._latest: dict[str, tuple[str, int]] = {}
        for file in files:
            with errors_in_file(file.name), file.open() as stream:
                for row, identifier, record in _records(parse_xml(stream, self.spec.encoding)):
                    if record.find("oai:header[@status='deleted']", NAMESPACES) is None:
                        self._latest[identifier] = file.name, row
                    else:
                        self._latest.pop(identifier, None)

    def read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        root = parse_xml(stream, self.spec.encoding)
        kept = {}
        for row, identifier, record in _records(root):
            if not identifier:
                yield BadRecord(name, row, "The record's header has no identifier.")
            elif self._latest.get(identifier) == (name, row):
                kept[row] = record
        if kept:
            surroundings = digest(root) if any(map(reaches_outside, self.expected)) else b""
            records = Elements(list(kept.values()), NAMESPACES | self.spec.namespaces, surroundings)
            yield batch_of(records, name, list(kept))


def _records(root: Any) -> Iterator[tuple[int, str, Any]]:
    if root.tag != f"{{{NAMESPACES['oai']}}}OAI-PMH":
        raise PortalError(f"This is not an OAI-PMH reply: it starts with <{root.tag}>.")
    for error in root.iterfind("oai:error", NAMESPACES):
        if error.get("code") != "noRecordsMatch":
            raise PortalError(f"The repository answered {error.get('code')}: {(error.text or '').strip()}")
    for row, record in enumerate(root.iterfind("oai:*/oai:record", NAMESPACES), 1):
        yield row, record.findtext("oai:header/oai:identifier", "", NAMESPACES).strip(), record
