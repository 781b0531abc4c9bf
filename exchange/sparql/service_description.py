"""What /sparql says of itself when it is sent no query: a SPARQL 1.1 Service Description."""

from pyoxigraph import BlankNode, NamedNode, RdfFormat, Triple, serialize

from exchange.sparql.queries import GRAPH_TYPES, TABLE_TYPES
from exchange.triples.translator import A

SD = "http://www.w3.org/ns/sparql-service-description#"


def service_description(endpoint: str, syntax: RdfFormat) -> bytes:
    formats = sorted(
        {each.iri for each in TABLE_TYPES.values()} | {each.iri for each in GRAPH_TYPES.values()}
    )
    said = [("endpoint", endpoint), ("supportedLanguage", f"{SD}SPARQL11Query")]
    said += [("resultFormat", iri) for iri in formats]
    service = BlankNode("service")
    triples = [Triple(service, A, NamedNode(f"{SD}Service"))]
    triples += [Triple(service, NamedNode(SD + name), NamedNode(iri)) for name, iri in said]
    return serialize(triples, format=syntax, prefixes={"sd": SD}) or b""
