"""Queries to start from, written for the loaded schema."""

import re
from collections.abc import Iterator
from textwrap import dedent
from typing import NamedTuple

from pyoxigraph import NamedNode

from exchange.models.rdf import NamedGraph
from exchange.triples.translator import PROV, Translator
from exchange.triplestore.names import SOURCES
from mappings.models import NAME, EdgeEntry, Field, NodeEntry

EACH = 3


class ExampleQuery(NamedTuple):
    title: str
    query: str


def examples(rdf: Translator) -> list[ExampleQuery]:
    prefixes = rdf.prefixes() | {"prov": PROV}

    def complete(query: str) -> str:
        query = dedent(query).strip()
        for prefix, namespace in prefixes.items():
            query = re.sub(f"<{re.escape(namespace)}([A-Za-z_][A-Za-z0-9_]*)>", rf"{prefix}:\1", query)
        used = (
            f"PREFIX {each}: <{iri}>\n" for each, iri in prefixes.items() if re.search(rf"\s{each}:\w", query)
        )
        return f"{''.join(used)}\n{query}\n".lstrip()

    return [ExampleQuery(title, complete(query)) for title, query in _examples(rdf)]


def _examples(rdf: Translator) -> Iterator[tuple[str, str]]:
    name: NamedNode | str = rdf.properties.get(NAME, "rdfs:label")
    yield (
        "Count each type",
        """
        SELECT ?type (COUNT(*) AS ?count)
        WHERE { ?node a ?type }
        GROUP BY ?type
        ORDER BY DESC(?count)""",
    )
    types = list(dict.fromkeys(NodeEntry.objects.order_by("id").values_list("type__name", flat=True)))
    for type in types[:EACH]:
        yield (
            f"List: {type}",
            f"""
            SELECT ?node ?name
            WHERE {{
              ?node a {rdf.types[type]} .
              OPTIONAL {{ ?node {name} ?name }}
            }}
            LIMIT 100""",
        )
    fields = Field.objects.filter(active=True, property__kind="concept")
    for property in list(dict.fromkeys(fields.values_list("property__name", flat=True)))[:EACH]:
        yield (
            f"Most used: {property}",
            f"""
            SELECT ?concept (SAMPLE(?label) AS ?name) (COUNT(DISTINCT ?node) AS ?nodes)
            WHERE {{
              ?node {rdf.properties[property]} ?concept .
              OPTIONAL {{ ?concept skos:prefLabel ?label FILTER (LANG(?label) IN ("en", "")) }}
            }}
            GROUP BY ?concept
            ORDER BY DESC(?nodes)
            LIMIT 25""",
        )
    relations = EdgeEntry.objects.order_by("id").values_list("relation__name", flat=True)
    for relation in list(dict.fromkeys(relations))[:EACH]:
        yield (
            f"Edges: {relation}",
            f"""
            SELECT ?from ?fromName ?to ?toName
            WHERE {{
              ?from {rdf.relations[relation]} ?to .
              OPTIONAL {{ ?from {name} ?fromName }}
              OPTIONAL {{ ?to {name} ?toName }}
            }}
            LIMIT 100""",
        )
    if types:
        yield (
            "Where each node came from",
            f"""
            SELECT ?node ?source ?row ?run
            WHERE {{
              GRAPH ?source {{
                ?node prov:wasDerivedFrom ?record .
                ?record prov:atLocation ?row ; prov:wasGeneratedBy ?run .
              }}
              FILTER (STRSTARTS(STR(?source), "{SOURCES}"))
            }}
            LIMIT 100""",
        )
    if NamedGraph.objects.exists():
        yield (
            "Who submitted what",
            """
            SELECT ?graph ?file ?agent ?time
            WHERE {
              GRAPH ?graph {
                ?submission prov:wasAttributedTo ?agent ; prov:generatedAtTime ?time ; rdfs:label ?file .
              }
            }
            ORDER BY DESC(?time)""",
        )
    yield (
        "Count each graph",
        """
        SELECT ?graph (COUNT(*) AS ?triples)
        WHERE { GRAPH ?graph { ?s ?p ?o } }
        GROUP BY ?graph
        ORDER BY ?graph""",
    )
