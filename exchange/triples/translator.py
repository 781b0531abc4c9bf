"""The one translation of the fused graph to RDF, which the exports and the SPARQL store share."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from hashlib import blake2b

from pyoxigraph import Literal, NamedNode, Triple

from exchange.triples.iris import Iris, as_iri
from ingest.graph.fused_edges import FusedEdge
from ingest.graph.fusion import Node, Values
from kgportal.models import Project
from mappings.models import NAME, Property
from mappings.models.schema import Schema, SchemaElement
from vocabularies.skos.data import DCT, KGPORTAL, OWL, RDF, RDFS, SKOS, XSD

PROV = "http://www.w3.org/ns/prov#"

A = NamedNode(RDF + "type")
LABEL = NamedNode(RDFS + "label")

DATATYPES = {
    "integer": {"integer": r"-?\d+"},
    "number": {"decimal": r"-?\d+(\.\d+)?", "double": r"-?\d+(\.\d+)?[eE][-+]?\d+"},
    "boolean": {"boolean": "true|false"},
    "date": {"date": r"\d{4}-\d\d-\d\d", "gYearMonth": r"\d{4}-\d\d", "gYear": r"\d{4}"},
    "url": {"anyURI": ".+"},
}
"""For each kind of property, the texts that each datatype takes. DuckDB reads these patterns too."""
_DATATYPES = {
    kind: [
        (re.compile(pattern, re.ASCII).fullmatch, NamedNode(XSD + name)) for name, pattern in forms.items()
    ]
    for kind, forms in DATATYPES.items()
}
_RANGES = {"text": "string", "integer": "integer", "boolean": "boolean", "url": "anyURI"}
"""Numbers and dates take several datatypes, and so declare no range."""
_STATEMENT, _SUBJECT, _PREDICATE, _OBJECT = (
    NamedNode(RDF + name) for name in ("Statement", "subject", "predicate", "object")
)
SAME_AS = NamedNode(OWL + "sameAs")
_KEY = NamedNode(KGPORTAL + "key")


def literal(text: str, kind: str) -> Literal:
    """Text that does not fit its kind, as after a property's type was changed, stays a string."""
    for fits, datatype in _DATATYPES.get(kind, ()):
        if fits(text):
            return Literal(text, datatype=datatype)
    return Literal(text)


def prov(name: str) -> NamedNode:
    return NamedNode(PROV + name)


def date_time(moment: datetime) -> Literal:
    return Literal(f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}", datatype=NamedNode(XSD + "dateTime"))


class Translator:
    """Makes triples of nodes, edges and the schema. It caches the schema, so make one for each task.

    It leaves out the values of properties that its schema lacks, as `Schema.public` lacks the private ones.
    """

    def __init__(self, schema: Schema | None = None, project: Project | None = None) -> None:
        self.schema = schema = schema or Schema.read()
        self.project = project or Project.get()
        self.iris = Iris(self.project.base_iri, self.project.prefixes)
        self.types = {name: self.iris.element(each) for name, each in schema.types.items()}
        self.relations = {name: self.iris.element(each) for name, each in schema.relations.items()}
        self.properties = {
            name: LABEL if name == NAME and not each.iri else self.iris.element(each)
            for name, each in schema.properties.items()
        }

    def prefixes(self) -> dict[str, str]:
        """The usual ones, `kg` for the schema, and those of the project that every syntax can write."""
        usual = {"rdf": RDF, "rdfs": RDFS, "xsd": XSD, "owl": OWL, "skos": SKOS, "dct": DCT}
        own = {
            prefix: namespace
            for prefix, namespace in self.project.prefixes.items()
            if re.fullmatch(r"(?!xml)[a-z][\w-]*", prefix, re.ASCII | re.IGNORECASE)
        }
        return {"kgportal": KGPORTAL, "kg": self.iris.schema} | own | usual

    def node(self, node: Node) -> Iterator[Triple]:
        """A node's type, its values, and the other ids that were merged into it."""
        subject = self.iris.node(node.id)
        yield Triple(subject, A, self.types[node.type])
        yield from self._values(subject, node.values)
        for id in node.merged:
            yield Triple(subject, SAME_AS, self.iris.node(id))

    def links(self, id: str, concepts: Iterable[tuple[str, str]]) -> Iterator[Triple]:
        """A node's links, as `Graph.concepts_of` gives them."""
        subject = self.iris.node(id)
        for property, uri in concepts:
            yield Triple(subject, self.properties[property], self.concept_iri(uri))

    def edge(self, edge: FusedEdge) -> Iterator[Triple]:
        """First the edge itself; then, if it has properties or a key, an `rdf:Statement` that holds them."""
        start = self.iris.node(edge.start)
        end = self.concept_iri(edge.end) if edge.relation.to_concept else self.iris.node(edge.end)
        relation = self.relations[edge.relation.name]
        yield Triple(start, relation, end)
        if edge.key or edge.values.shown:
            statement = self.edge_iri(edge)
            yield Triple(statement, A, _STATEMENT)
            yield Triple(statement, _SUBJECT, start)
            yield Triple(statement, _PREDICATE, relation)
            yield Triple(statement, _OBJECT, end)
            if edge.key:
                yield Triple(statement, _KEY, Literal(edge.key))
            yield from self._values(statement, edge.values)

    def edge_iri(self, edge: FusedEdge) -> NamedNode:
        identity = json.dumps([edge.start, edge.relation.name, edge.end, edge.key]).encode()
        return NamedNode(f"{self.iris.base}edges/{blake2b(identity, digest_size=16).hexdigest()}")

    def concept_iri(self, uri: str) -> NamedNode:
        return as_iri(uri) or self.iris.node(uri)

    def ontology(self) -> Iterator[Triple]:
        """The active part of the schema as OWL."""
        home = NamedNode(self.iris.schema)
        yield Triple(home, A, NamedNode(OWL + "Ontology"))
        yield Triple(home, LABEL, Literal(str(self.project)))
        # Two elements may declare one IRI.
        yield from dict.fromkeys([*self._classes(), *self._properties(), *self._relations()])

    def _values(self, subject: NamedNode, values: Values) -> Iterator[Triple]:
        for name, texts in values.shown.items():
            if property := self.schema.properties.get(name):
                for text in texts:
                    yield Triple(subject, self.properties[name], literal(text, property.kind))

    def _classes(self) -> Iterator[Triple]:
        lines = (line for name, line in self.schema.lineage.items() if self.schema.types[name].active)
        for name in sorted(set().union(*lines)):
            yield from _declared(self.types[name], "Class", self.schema.types[name])
            for parent in self.schema.lineage[name][1:2]:
                yield Triple(self.types[name], NamedNode(RDFS + "subClassOf"), self.types[parent])

    def _properties(self) -> Iterator[Triple]:
        for name, property in sorted(self.schema.properties.items()):
            iri = self.properties[name]
            if not property.active or iri == LABEL:
                continue
            if property.kind == Property.Kind.CONCEPT:
                yield from _declared(iri, "ObjectProperty", property)
                yield Triple(iri, NamedNode(RDFS + "range"), NamedNode(SKOS + "Concept"))
            else:
                yield from _declared(iri, "DatatypeProperty", property)
                if property.kind in _RANGES:
                    yield Triple(iri, NamedNode(RDFS + "range"), NamedNode(XSD + _RANGES[property.kind]))

    def _relations(self) -> Iterator[Triple]:
        for name, relation in sorted(self.schema.relations.items()):
            iri = self.relations[name]
            if not relation.active:
                continue
            yield from _declared(iri, "ObjectProperty", relation)
            if relation.undirected:
                yield Triple(iri, A, NamedNode(OWL + "SymmetricProperty"))
                if relation.from_type != relation.to_type:
                    continue  # Either type may come first, so neither is the domain.
            if relation.to_concept:
                yield Triple(iri, NamedNode(RDFS + "range"), NamedNode(SKOS + "Concept"))
            for side, type in (("domain", relation.from_type), ("range", relation.to_type)):
                if type is not None:
                    yield Triple(iri, NamedNode(RDFS + side), self.types[type.name])


def _declared(iri: NamedNode, kind: str, element: SchemaElement) -> Iterator[Triple]:
    yield Triple(iri, A, NamedNode(OWL + kind))
    yield Triple(iri, LABEL, Literal(element.name))
