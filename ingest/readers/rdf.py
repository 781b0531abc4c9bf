"""RDF and OWL: each individual as a row, or the results of a SPARQL SELECT."""

from collections.abc import Collection, Iterator, Sequence
from typing import BinaryIO

from ingest.readers.base import Reader, Reading
from ingest.readers.individuals import Individuals
from ingest.readers.objects import object_batches, select
from ingest.readers.relative_iris import RelativeIris
from kgportal.formats.archives import InputFile
from kgportal.formats.json_paths import LinkedText
from kgportal.formats.rdf.parser import RdfParser
from kgportal.formats.rdf.syntaxes import announced_format
from kgportal.formats.text import SOURCE_SETTING


class RdfReader(Reader):
    _files: Collection[str] = ()

    def survey(self, files: Sequence[InputFile]) -> None:
        self._files = {file.name for file in files}

    def read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        iris = RelativeIris(self.spec.base, name, self._files)
        parser = RdfParser(
            stream, announced_format(name), iris.parser_base, self.spec.encoding, SOURCE_SETTING
        )
        quads = map(iris.resolve, parser.quads())
        if self.spec.query:
            # rdflib is slow to import, and only a query needs it.
            from ingest.readers.sparql import query_batches

            # Each file numbers its blank nodes from 0.
            blank = f"_:{name}#b" if len(self._files) > 1 else "_:b"
            yield from query_batches(name, list(quads), self.spec.query, self.spec.namespaces, blank)
        else:
            individuals = Individuals(quads, self.spec.namespaces, self.expected).rows()
            chosen = select(individuals, self.spec.records)
            yield from object_batches(
                name, (each.properties() if isinstance(each, LinkedText) else each for each in chosen)
            )
