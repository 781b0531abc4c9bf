"""The files that describe a release: its licence, citation, DCAT description and checksums."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

import yaml
from django.utils.timezone import localdate
from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, Triple, serialize

from exchange.triples.iris import Iris, as_iri
from exchange.triples.translator import A, date_time
from publishing.models import Release
from publishing.models.files import ReleaseFile
from vocabularies.skos.data import DCT, RDFS, XSD

PREFIXES = {
    "dcat": "http://www.w3.org/ns/dcat#",
    "dct": DCT,
    "foaf": "http://xmlns.com/foaf/0.1/",
    "spdx": "http://spdx.org/rdf/terms#",
    "rdfs": RDFS,
    "xsd": XSD,
}
NO_LICENCE = "No licence was given, so all rights are reserved. Ask the publisher before you reuse it."
ABRIDGED = "This is the public copy, which leaves out what is private or not yet decided."
IANA = "https://www.iana.org/assignments/media-types/"
PACKED_TYPES = {
    **dict.fromkeys(("csv.zip", "neo4j.zip", "memgraph.zip"), "text/csv"),
    **dict.fromkeys(("turtle.zip", "vocabularies.zip"), "text/turtle"),
    "parquet.zip": "application/vnd.apache.parquet",
    "jsonld.zip": "application/ld+json",
    "rdfxml.zip": "application/rdf+xml",
    "nquads.zip": "application/n-quads",
    "sssom.zip": "text/tab-separated-values",
}

Node = NamedNode | BlankNode


class Description(NamedTuple):
    release: Release
    public: bool

    @property
    def page(self) -> str:
        section = "public/releases" if self.public else "releases"
        return f"{self.release.address}/{section}/{quote(self.release.name)}/"

    @property
    def abstract(self) -> str:
        release = self.release
        text = release.description or f"Release {release.name} of {release.title}, a knowledge graph."
        return f"{text}\n\n{ABRIDGED}" if self.public else text

    def licence(self) -> str:
        release = self.release
        names = dict.fromkeys([release.licence_name, release.licence_url])
        terms = "\n".join(["It is made available under this licence:", *names])
        paragraphs = [release.citation, terms if release.licence else NO_LICENCE]
        if own := [f"{code}: {licence}" for code, licence in release.snapshot["licences"]]:
            paragraphs.append("\n".join(["These vocabularies have licences of their own:", *own]))
        return "\n\n".join(paragraphs) + "\n"

    def citation(self) -> str:
        """In the Citation File Format."""
        release = self.release
        said = {
            "cff-version": "1.2.0",
            "message": "If you use this data set, please cite it as below.",
            "type": "dataset",
            "title": release.title,
            "version": release.name,
            "date-released": localdate(release.issued).isoformat(),
            "authors": [{"name": release.publisher}],
            "abstract": self.abstract,
            "url": self.page,
            "license" if release.spdx_id else "license-url": release.licence,
        }
        return yaml.safe_dump({k: v for k, v in said.items() if v}, sort_keys=False, allow_unicode=True)

    def dcat(self, files: Sequence[ReleaseFile]) -> str:
        return (serialize(self._dataset(files), format=RdfFormat.TURTLE, prefixes=PREFIXES) or b"").decode()

    def _dataset(self, files: Sequence[ReleaseFile]) -> Iterator[Triple]:
        release, publisher = self.release, BlankNode("publisher")
        dataset, previous = self._iri(release), release.earlier().first()
        distributions = {NamedNode(f"{dataset.value}#{file.name}"): file for file in files}
        yield from _about(
            dataset,
            "dcat:Dataset",
            ("dct:title", Literal(release.title)),
            ("dct:description", Literal(self.abstract)),
            ("dct:identifier", Literal(dataset.value)),
            ("dcat:version", Literal(release.name)),
            ("dct:issued", date_time(release.issued) if release.issued else None),
            ("dct:publisher", publisher),
            ("dct:license", self._licence),
            ("dct:bibliographicCitation", Literal(release.citation)),
            ("dcat:landingPage", as_iri(self.page)),
            # The one before may have been withdrawn from the public.
            ("dcat:previousVersion", self._iri(previous) if previous and not self.public else None),
            *(("dcat:distribution", each) for each in distributions),
        )
        yield from _about(publisher, "foaf:Agent", ("foaf:name", Literal(release.publisher)))
        for number, (distribution, file) in enumerate(distributions.items()):
            checksum = BlankNode(f"checksum{number}")
            yield from _about(
                distribution,
                "dcat:Distribution",
                ("dct:title", Literal(file.title)),
                ("dct:description", Literal(file.purpose)),
                ("dct:license", self._licence),
                ("dcat:accessURL", as_iri(self.page)),
                ("dcat:downloadURL", as_iri(self.page + ("" if self.public else "files/") + file.name)),
                ("dcat:mediaType", NamedNode(IANA + PACKED_TYPES[file.name])),
                ("dcat:packageFormat", NamedNode(IANA + file.media_type)),
                ("dcat:byteSize", Literal(str(file.size), datatype=_term("xsd:nonNegativeInteger"))),
                ("spdx:checksum", checksum),
            )
            yield from _about(
                checksum,
                "spdx:Checksum",
                ("spdx:algorithm", _term("spdx:checksumAlgorithm_sha256")),
                ("spdx:checksumValue", Literal(file.sha256, datatype=_term("xsd:hexBinary"))),
            )

    @property
    def _licence(self) -> NamedNode:
        return as_iri(self.release.licence_url) or _term("spdx:noassertion")

    def _iri(self, release: Release) -> NamedNode:
        base = Iris(release.snapshot["project"]["base_iri"], {}).base.replace("#", "/")
        return NamedNode(f"{base}releases/{quote(release.name)}{'/public' if self.public else ''}")


def checksums(files: Iterable[ReleaseFile]) -> str:
    return "".join(f"{file.sha256}  {file.name}\n" for file in files)


def _term(name: str) -> NamedNode:
    prefix, rest = name.split(":")
    return NamedNode(PREFIXES[prefix] + rest)


def _about(subject: Node, type: str, *said: tuple[str, Node | Literal | None]) -> Iterator[Triple]:
    yield Triple(subject, A, _term(type))
    yield from (Triple(subject, _term(name), term) for name, term in said if term is not None)
