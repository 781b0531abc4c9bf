"""The SPARQL index follows the matches between vocabularies."""

from curation.alignment.changes import store_matches
from mappings.history.log import undo
from tests.fixtures.catalogue import ACT
from tests.fixtures.cleaning import K, load_messy
from vocabularies.alignments import Match


def test_a_match_shows_from_both_ends(index, catalogue):
    load_messy(catalogue)
    index.work()
    decision = store_matches(None, [Match(K + "oral", "broadMatch", ACT + "analysing")])
    index.work()
    index.check()
    assert index.values("GRAPH ?g { ?x skos:broadMatch ?y }") == [K + "oral"]
    assert index.values("GRAPH ?g { ?x skos:narrowMatch ?y }") == [ACT + "analysing"]
    undo(None, decision)
    index.work()
    assert index.values("GRAPH ?g { ?x skos:broadMatch|skos:narrowMatch ?y }") == []
