from exchange.triplestore import curated_graph
from mappings.decisions import candidates
from mappings.history import log
from tests.fixtures.catalogue import KEYWORDS
from tests.fixtures.decisions import map_to
from tests.fixtures.genes import DISEASES


def test_edges_to_concepts_follow_decisions_without_a_rebuild(index, genes, monkeypatch):
    def ends():
        with monkeypatch.context() as patch:
            patch.delattr(curated_graph, "rebuild")
            index.work()
        index.check()
        return index.values("<https://example.org/test/IFITM3> kg:affects ?x")

    index.work()
    mapped = map_to(None, [f"{KEYWORDS}sniffles"], [f"{DISEASES}flu", "urn:disease:cold"])
    assert ends() == [f"{DISEASES}flu", "urn:disease:cold"]
    log.undo(None, mapped)
    assert ends() == []
    candidates.approve(None, [f"{KEYWORDS}sniffles"])
    assert ends() == [f"{KEYWORDS}sniffles"]
