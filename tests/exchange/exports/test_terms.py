"""However its id is spelled, an ontology's term is one node."""

import pytest

from curation.records.decisions import merge, separate
from ingest.graph.index.upkeep import catch_up
from ingest.graph.part import Part
from tests.fixtures.index import stored_records
from tests.vocabularies.test_ontologies import OBO, TERMS
from vocabularies.actions import create_vocabulary

TERM = OBO + "X_2"
COURSES = f"""id,title,year,activities,topics,teams,after
X:2,Breast cancer,,,,,
X_2,Breast cancer,2021,,,,
c1,A study,,mammary cancer,,,X:20
c2,Another,,,,,{TERM}
X:9,No term,,,,,
"""


@pytest.fixture
def records(catalogue):
    catalogue.write("courses.csv", COURSES)
    return catalogue


def with_ontology(catalogue):
    catalogue.write("x.obo", TERMS)
    catalogue.edit("project.yaml", "vocabularies:\n", "vocabularies:\n  x: {file: x.obo}\n")
    catalogue.edit("project.yaml", "[activities]", "[activities, x]")
    catalogue.load()
    catalogue.ingest()


@pytest.mark.parametrize("indexed", [False, True])
def test_records_edges_and_links_meet_in_one_node(records, exported, indexed):
    with_ontology(records)
    if indexed:
        catch_up()
        assert set(stored_records()) == {TERM, "c1", "c2", "X:9"}
    graph = records.graph()
    assert graph.nodes.keys() == {TERM, "c1", "c2", "X:9"}
    assert graph.nodes[TERM]["year"] == 2021
    assert graph.edges.keys() == {("c1", "activity", TERM), ("c1", "follows", TERM), ("c2", "follows", TERM)}
    assert [edge.start for edge in Part(["X_2"]).edges()] == ["c1", "c2"]
    lines = "".join(path.read_text() for path in exported("nquads").glob("*.nq")).splitlines()
    assert {line.split()[0] for line in lines if "reast cancer" in line} == {f"<{TERM}>"}


def test_sparql_follows(records, index):
    records.load(), records.ingest(), index.check()
    create_vocabulary("x", ("x.obo", TERMS.encode()))
    index.check()
    assert set(index.values('?x ?p "Breast cancer"')) == {TERM}


def test_the_ontology_may_come_after_the_records_and_curators_have_the_last_word(
    records, admin, admin_client
):
    records.load(), records.ingest(), catch_up()
    create_vocabulary("x", ("x.obo", TERMS.encode()))
    catch_up()
    assert set(stored_records()) == {TERM, "c1", "c2", "X:9"}
    assert "2021" in admin_client.get("/records/record/", {"id": "X:2"}, follow=True).text
    merge(admin, ["X:2", "X:9"])
    assert records.graph().records() == {TERM, "c1", "c2"}
    separate(admin, "X_2")
    assert records.graph().records() == {TERM, "X_2", "c1", "c2"}
