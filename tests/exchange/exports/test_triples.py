import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyoxigraph import Quad, Store

from exchange.triples.iris import Iris, fits_rdf_xml
from exchange.triples.translator import XSD, Translator, literal
from ingest.graph.whole import Graph
from mappings.models import Property

BASE = "https://example.org/test/"
IRIS = Iris(BASE, {"DOID": "http://purl.obolibrary.org/obo/DOID_"})


@pytest.mark.parametrize(
    ("id", "iri"),
    [
        ("https://doi.org/10.1/é", "https://doi.org/10.1/é"),
        ("http://example.com/a b<c>", "http://example.com/a%20b%3Cc%3E"),
        ("DOID:9352", "http://purl.obolibrary.org/obo/DOID_9352"),
        ("team:Text lab/2", BASE + "team%3AText%20lab%2F2"),
        ("http://host:port", BASE + "http%3A%2F%2Fhost%3Aport"),
        ("..", BASE + "%2E%2E"),
    ],
)
def test_a_node_has_the_iri_of_its_id_and_is_found_by_it(id, iri):
    assert IRIS.node(id).value == iri
    assert id in IRIS.ids(iri)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(["", "http://", "https://a.org/", "DOID:"]), st.text(min_size=1, max_size=12))
def test_any_id_and_any_name_give_an_iri(start, text):
    assert IRIS.node(start + text).value.lower().startswith("http")
    assert fits_rdf_xml(IRIS.element(Property(name=text)).value)


@pytest.mark.parametrize(
    ("text", "kind", "datatype"),
    [
        ("7", "integer", "integer"),
        ("1.5", "number", "decimal"),
        ("1e-30", "number", "double"),
        ("2021", "date", "gYear"),
        ("2021-03", "date", "gYearMonth"),
        ("2021-03-04", "date", "date"),
        ("true", "boolean", "boolean"),
        ("soon", "date", "string"),
    ],
)
def test_a_literal_has_the_datatype_that_its_text_fits(text, kind, datatype):
    assert literal(text, kind).datatype.value == XSD + datatype


def test_the_graph_and_its_schema_can_be_queried_together(ingested):
    graph = Graph()
    rdf = Translator(graph.fusion.schema)
    triples = list(rdf.ontology())
    for node in graph.nodes():
        triples += [*rdf.node(node), *rdf.links(node.id, graph.concepts_of(node))]
    triples += [triple for edge in graph.edges() for triple in rdf.edge(edge)]
    store = Store()
    store.extend(Quad(*triple) for triple in triples)
    found = store.query(
        """SELECT ?name { ?item a/rdfs:subClassOf kg:Item ; rdfs:label ?name ; kg:year 2022 ;
           kg:activity <https://example.org/activities/ner> ; kg:taught_by/rdfs:label "Map room" }""",
        prefixes=rdf.prefixes(),
    )
    assert [row["name"].value for row in found] == ["Finding names"]
