import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from pyoxigraph import RdfFormat, parse, serialize

from kgportal.errors import PortalError
from tests.ingest.readers.support import read_file, read_files

TURTLE = """\ufeff@prefix : <https://example.org/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
:Tool a owl:Class .
:saw a :Tool, owl:NamedIndividual ; :label "Saw"@en, "Scie"@fr ; :size 010 ; :uses :blade ;
     :maker [ a :Firm ; :name "Acme" ] ; :steps ("mark" "cut") .
:blade a :Part .
"""
EX = {"ex": "https://example.org/"}


@pytest.mark.parametrize("extension", ["ttl", "nt", "nq", "rdf", "jsonld"])
def test_individuals(extension):
    data = serialize(parse(TURTLE[1:], RdfFormat.TURTLE), format=RdfFormat.from_extension(extension))
    result = read_file(f"a.{extension}", data, namespaces=EX)
    assert result.column("iri") == ["https://example.org/saw", "https://example.org/blade"]
    assert result.column("type_name") == ["Tool", "Firm", "Part"]
    assert result.column("label") == result.column("ex:label") == ["Saw", "Scie"]
    assert [result.column(name) for name in ("label@fr", "size", "uses", "maker.name", "steps")] == [
        ["Scie"],
        ["010"],
        ["https://example.org/blade"],
        ["Acme"],
        ["mark", "cut"],
    ]


def test_blank_nodes_do_not_change_the_contents():
    assert read_file("a.owl", TURTLE).records.contents() == read_file("a.owl", TURTLE).records.contents()


def test_records_filters_individuals():
    assert read_file("a.ttl", TURTLE, records="[?type_name == 'Part']").column("local_name") == ["blade"]


def test_an_ontology_may_abbreviate_with_entities():
    text = """<!DOCTYPE rdf:RDF [<!ENTITY ex "https://example.org/">]>
    <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="&ex;">
    <Tool rdf:about="&ex;saw"/></rdf:RDF>"""
    assert read_file("a.owl", text).column("iri") == ["https://example.org/saw"]


def test_select():
    query = "SELECT ?thing ?size { { ?thing a ex:Tool ; ex:size ?size } UNION { ?thing a ex:Part } }"
    assert read_file("a.ttl", TURTLE, query=query, namespaces=EX).table() == [
        {"thing": ["https://example.org/blade"]},
        {"thing": ["https://example.org/saw"], "size": ["010"]},
    ]


@pytest.mark.parametrize("query", ["ASK {}", "SELECT", "SELECT * { ?s nope:p ?o }", "CLEAR ALL"])
def test_a_wrong_query_names_the_setting(query):
    with pytest.raises(PortalError, match=r"^a\.ttl: read\.query"):
        read_file("a.ttl", TURTLE, query=query)


def test_a_syntax_error_names_the_line():
    with pytest.raises(PortalError, match=r"^a\.ttl, line 7"):
        read_file("a.ttl", TURTLE + "oops")


@pytest.fixture(scope="module")
def address():
    """A server that must get no request."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            requests.append(self.client_address)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()
    assert not requests


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * { SERVICE <URL> { ?s ?p ?o } }",
        "SELECT * { ?s ?p ?o FILTER EXISTS { { SELECT * { SERVICE SILENT <URL> { ?s ?p ?o } } } } }",
        "SELECT (EXISTS { SERVICE <URL> { ?s ?p ?o } } AS ?x) {}",
        "SELECT * FROM <URL> { ?s ?p ?o }",
    ],
)
def test_a_query_reads_only_the_file(address, query):
    with pytest.raises(PortalError, match="SERVICE and FROM are not allowed"):
        read_file("a.ttl", TURTLE, query=query.replace("URL", address))


def test_a_remote_context_is_not_fetched(address):
    with pytest.raises(PortalError, match="remote JSON-LD context"):
        read_file("a.jsonld", f'{{"@context": "{address}", "@id": "urn:a"}}')


def test_a_container_gives_its_members_in_order():
    text = """@prefix : <https://example.org/> . @prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
        :a a :Book ; :authors [ a rdf:Seq ; rdf:_10 [ :surname "Lund" ] ; rdf:_2 [ :surname "Berg" ] ] ;
            :tags [ a rdf:Bag ; rdf:_1 "tides" ] ."""
    result = read_file("a.ttl", text)
    assert (result.column("authors.surname"), result.column("tags")) == (["Berg", "Lund"], ["tides"])
    assert read_file("a.ttl", text, expected=["tags._1"]).column("tags._1") == ["tides"]


def test_a_query_keeps_the_blank_nodes_of_two_files_apart():
    files = dict.fromkeys(["a.ttl", "b.ttl"], '[] <https://example.org/name> "Ada" .')
    result = read_files(files, spec={"query": "SELECT ?s { ?s ?p ?o }"})
    assert result.column("s") == ["_:a.ttl#b0", "_:b.ttl#b0"]
