"""RDF and OWL: each individual as a record, or the rows of a SPARQL SELECT."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, BinaryIO
from urllib.parse import quote, unquote

from pyoxigraph import NamedNode, Quad

from ingest.readers.base import InputFile, Reader, Reading
from ingest.readers.individuals import Individuals
from ingest.readers.objects import object_batches, select
from ingest.readers.spec import ReadSpec
from kgportal.formats.json_paths import Reference
from kgportal.formats.rdf.parser import RdfParser
from kgportal.formats.rdf.syntaxes import announced_format
from kgportal.formats.text import SOURCE_SETTING

_RELATIVE = "file://relative.invalid/"
"""What the parser resolves relative IRIs against, so that they can be told from all others."""


class RdfReader(Reader):
    def __init__(self, spec: ReadSpec, expected: Collection[str]) -> None:
        super().__init__(spec, expected)
        self._files: set[str] = set()

    def survey(self, files: Sequence[InputFile]) -> None:
        self._files = {file.name for file in files}

    def read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        base = _RELATIVE + quote(name)
        parser = RdfParser(stream, announced_format(name), base, self.spec.encoding, SOURCE_SETTING)
        quads = (self._placed(quad, name) for quad in parser.quads())
        if self.spec.query:
            # rdflib is slow to import, and only a query needs it.
            from ingest.readers.sparql import query_batches

            yield from query_batches(name, list(quads), self.spec.query, self.spec.namespaces)
        else:
            individuals = Individuals(quads, self.spec.namespaces, self.expected).records()
            chosen = select(individuals, self.spec.records)
            yield from object_batches(
                name, (each.properties() if isinstance(each, Reference) else each for each in chosen)
            )

    def _placed(self, quad: Quad, file: str) -> Quad:
        if _RELATIVE not in str(quad):
            return quad
        return Quad(*(self._absolute(term, file) for term in quad.triple))

    def _absolute(self, term: Any, file: str) -> Any:
        """A relative IRI belongs to its file, unless it names another file of the source."""
        if not isinstance(term, NamedNode) or not term.value.startswith(_RELATIVE):
            return term
        reference = term.value.removeprefix(_RELATIVE)
        path = re.split("[?#]", reference, maxsplit=1)[0]
        if unquote(path) == file or unquote(path) in self._files:
            return NamedNode(f"file:///{quote(unquote(path))}{reference.removeprefix(path)}")
        return NamedNode(f"file:///{quote(file)}/{reference}")
