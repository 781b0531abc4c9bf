"""The SPARQL index follows merges of concepts."""

from mappings.history.log import undo
from mappings.own_concepts.structure import merge_concepts
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.mappings.own_concepts.conftest import keywords as keywords

REPLACED = f"GRAPH ?g {{ <{KEYWORDS}maps> <http://purl.org/dc/terms/isReplacedBy> ?x ; ?flag true }}"


def test_the_old_uri_stays_and_names_its_replacement(index, keywords):
    index.work()
    decision = merge_concepts(None, [KEYWORDS + "maps", KEYWORDS + "presenting"], ACT + "publishing")
    index.work()
    index.check()
    assert index.values(REPLACED) == [ACT + "publishing"]
    undo(None, decision)
    index.work()
    index.check()
    assert index.values(REPLACED) == []
