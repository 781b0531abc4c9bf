from exchange.triplestore import curated_graph
from ingest.graph.edge_ends import EdgeEnd
from linkage.ends.changes import KIND, subject_for
from mappings.decisions import candidates
from mappings.history import log
from tests.fixtures.catalogue import KEYWORDS
from tests.fixtures.decisions import map_to
from tests.fixtures.genes import BINDINGS, DISEASES

BASE = "https://example.org/test/"


def test_edges_follow_decisions_on_their_ends_without_a_rebuild(index, bindings, monkeypatch):
    def ends(relation="affects", start="IFITM3"):
        with monkeypatch.context() as patch:
            patch.delattr(curated_graph, "rebuild")
            index.work()
        index.check()
        return index.values(f"<{BASE}{start}> kg:{relation} ?x")

    index.work()
    mapped = map_to(None, [f"{KEYWORDS}sniffles"], [f"{DISEASES}flu", "urn:disease:cold"])
    assert ends() == [f"{DISEASES}flu", "urn:disease:cold"]
    log.undo(None, mapped)
    assert ends() == []
    candidates.approve(None, [f"{KEYWORDS}sniffles"])
    assert ends() == [f"{KEYWORDS}sniffles"]

    meant = {
        EdgeEnd("id", "Gene", "BCRP"): "ABCG2",
        EdgeEnd("match", "Gene", '{"name": "Urate carier"}'): "SLC2A9",
    }
    pointed = log.decide(None, "sheet", "Point", {KIND: {subject_for(end): id for end, id in meant.items()}})
    assert ends("binds") == [f"{BASE}ABCG2"]
    bindings.write("bindings.csv", f"{BINDINGS}BCRP,IFITM3,\n")
    bindings.ingest("bindings")
    assert ends("binds", "ABCG2") == [f"{BASE}IFITM3", f"{BASE}SLC2A9"]
    log.undo(None, pointed)
    assert ends("binds", "ABCG2") == []
