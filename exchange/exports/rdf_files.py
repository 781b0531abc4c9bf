"""The graph and its schema in each syntax of RDF."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, Triple, serialize

from exchange.exports.concepts import ExportedConcept
from exchange.exports.context import ExportContext
from exchange.triples.iris import fits_rdf_xml
from exchange.triples.translator import RDFS, A, Translator
from kgportal.errors import PortalError
from vocabularies.skos.data import DCT, KGPORTAL, SKOS

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CONCEPT, _SCHEME, _PREFERRED, _IN_SCHEME, _BROADER = (
    NamedNode(SKOS + name) for name in ("Concept", "ConceptScheme", "prefLabel", "inScheme", "broader")
)


def turtle(folder: Path, context: ExportContext) -> None:
    rdf = _Rdf(context)
    serialize(rdf.triples(), folder / "graph.ttl", RdfFormat.TURTLE, prefixes=rdf.prefixes)


def json_ld(folder: Path, context: ExportContext) -> None:
    rdf = _Rdf(context)
    serialize(rdf.triples(), folder / "graph.jsonld", RdfFormat.JSON_LD, prefixes=rdf.prefixes)


def n_quads(folder: Path, context: ExportContext) -> None:
    serialize(_Rdf(context).quads(), folder / "graph.nq", RdfFormat.N_QUADS)


def rdf_xml(folder: Path, context: ExportContext) -> None:
    rdf = _Rdf(context)
    with (folder / "graph.rdf").open("wb") as file:
        triples = _for_xml(rdf.triples(), context)
        serialize(triples, _KeepingReturns(file), RdfFormat.RDF_XML, prefixes=rdf.prefixes)  # type: ignore[arg-type]


class _Rdf:
    def __init__(self, context: ExportContext) -> None:
        self.context = context
        self.translator = Translator(context.graph.fusion.schema, context.project)
        self.prefixes = self.translator.prefixes()

    def triples(self) -> Iterator[Triple]:
        for _, triples in self._counted():
            yield from triples

    def quads(self) -> Iterator[Quad]:
        graphs: dict[str, NamedNode] = {}
        for name, triples in self._counted():
            if name not in graphs:
                graphs[name] = NamedNode(f"{self.translator.iris.base}graphs/{name}")
            graph = graphs[name]
            yield from (Quad(each.subject, each.predicate, each.object, graph) for each in triples)

    def _counted(self) -> Iterator[tuple[str, list[Triple]]]:
        for name, some in self._sections():
            triples = list(some)
            self.context.counts["triples"] += len(triples)
            yield name, triples

    def _sections(self) -> Iterator[tuple[str, Iterable[Triple]]]:
        """Triples, with the name of their graph."""
        rdf, context = self.translator, self.context
        yield "schema", rdf.ontology()
        linked = set(context.graph.end_concepts)
        for nodes in context.nodes():
            for node, links in zip(nodes, context.links(nodes), strict=True):
                yield "nodes", rdf.node(node)
                if links:
                    linked.update(uri for _, uri in links)
                    yield "links", rdf.links(node.id, links)
        stated = None
        for edges in context.edges():
            triples = []
            for edge in edges:
                itself, *about = rdf.edge(edge)
                # Edges that only a key keeps apart are one triple.
                triples += about if itself == stated else [itself, *about]
                stated = itself
            yield "edges", triples
        schemes = {}
        for concept in context.hierarchy(linked):
            name = f"vocabularies/{quote(concept.vocabulary, safe='')}"
            schemes[concept.scheme] = name, concept.scheme_title
            yield name, self._concept(concept)
        for uri, (name, title) in sorted(schemes.items()):
            scheme = rdf.concept_iri(uri)
            yield name, [Triple(scheme, A, _SCHEME)]
            if title:
                yield name, [Triple(scheme, NamedNode(DCT + "title"), Literal(title))]

    def _concept(self, concept: ExportedConcept) -> Iterator[Triple]:
        iri = self.translator.concept_iri
        subject = iri(concept.uri)
        yield Triple(subject, A, _CONCEPT)
        for language, texts in sorted(concept.labels.items()):
            yield from (
                Triple(subject, _PREFERRED, Literal(text, language=language or None)) for text in texts
            )
        yield Triple(subject, _IN_SCHEME, iri(concept.scheme))
        yield from (Triple(subject, _BROADER, iri(uri)) for uri in concept.broader)
        for relation, uri in concept.matches:
            yield Triple(subject, NamedNode(SKOS + relation), iri(uri))
        if concept.candidate:
            yield Triple(subject, NamedNode(KGPORTAL + "candidate"), Literal(True))


def _for_xml(triples: Iterator[Triple], context: ExportContext) -> Iterator[Triple]:
    checked, altered = set(), 0
    for triple in triples:
        predicate, term = triple.predicate, triple.object
        if predicate not in checked:
            if not fits_rdf_xml(predicate.value):
                raise PortalError(
                    f"RDF/XML cannot write the property {predicate}, whose IRI does not end in a name. "
                    "Give it another iri, or export Turtle."
                )
            checked.add(predicate)
        if isinstance(term, Literal) and _NOT_IN_XML.search(term.value):
            text = _NOT_IN_XML.sub("\ufffd", term.value)
            triple = Triple(triple.subject, predicate, Literal(text, language=term.language))
            altered += 1
        elif predicate == A and isinstance(term, NamedNode) and not fits_rdf_xml(term.value):
            # The serialiser names a subject's element after its first type, so that has to have a name.
            yield Triple(triple.subject, A, NamedNode(RDFS + "Resource"))
            context.counts["triples"] += 1
        yield triple
    if altered:
        context.notes.append(
            f"Values with control characters, which XML cannot hold and U+FFFD replaces: {altered:,}."
        )


class _KeepingReturns:
    """XML parsers read a bare carriage return as a line feed."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.flush = file, file.flush

    def write(self, data: bytes) -> int:
        self.file.write(data.replace(b"\r", b"&#13;"))
        return len(data)
