"""In a large portal, the sources' graphs are loaded when a query first needs them."""

import pytest

from exchange.models.rdf import SparqlState
from exchange.sparql import queries
from exchange.triplestore import lag, sync
from kgportal.models import Project
from tests.fixtures.catalogue import KEYWORDS
from tests.fixtures.decisions import reject

SOURCE = "urn:kgportal:source:courses"
LABELS = f"GRAPH <{SOURCE}> {{ ?s prov:wasDerivedFrom ?row ; rdfs:label ?x }}"


@pytest.mark.parametrize(
    ("text", "reads"),
    [
        ("?s prov:wasDerivedFrom ?graph . ?s <urn:graph#from> 'a graph' # from", False),
        ("GRAPH <urn:kgportal:curated> { ?s a ex:Photograph }", False),
        ("FROM NAMED <https://example.org/people>", False),
        ("?s <#p> '''it's''' .graph ?g {}", True),
        (f"FROM <{SOURCE}>", True),
        ("GRAPH source:courses {}", True),
        ("GRAPH <courses> {}", True),
        (r"GRAPH <urn:kgportal:\u0073ource:courses> {}", True),
    ],
)
def test_which_queries_may_read_a_sources_graph(text, reads):
    assert queries._may_read_sources(text, []) == reads
    assert queries._may_read_sources(text, [("default-graph-uri", SOURCE)])


def test_they_wait_for_a_query_and_then_are_whole(
    index, ingested, curator, viewer_client, monkeypatch, settings
):
    monkeypatch.setattr(sync, "DEFER_SOURCES_FROM", 1)
    settings.KGPORTAL_SPARQL_TIMEOUT = 1
    index.work()
    ingested.edit("courses.csv", "c1,Reading", "c9,Reading")
    ingested.ingest()
    reject(curator, [f"{KEYWORDS}python"])
    index.check()
    assert index.values(LABELS) == []
    assert queries.answer("ASK { GRAPH <urn:kgportal:curated> { ?s ?p ?o } }").body == b"true"
    Project.objects.update(base_iri=(base := "http://testserver/id/"))
    index.work()
    row = viewer_client.get(f"{base}records/2?format=turtle")
    assert (row.status_code, SparqlState.get().sources_wanted) == (200, False)
    assert "courses.csv:3" in row.text

    with pytest.raises(lag.RebuildingError, match="sources' graphs"):
        queries.answer("ASK { GRAPH ?g { ?s ?p ?o } }")
    index.check()
    assert index.values(LABELS)
    assert queries.answer(f"ASK FROM <{SOURCE}> {{ ?s ?p ?o }}").body == b"true"
