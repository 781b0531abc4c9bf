"""The SPARQL index follows decisions on `merge_on` values and on edges."""

from curation.records.edge_conflicts import pick_edge_value
from curation.records.merges import decide_merges
from ingest.graph.index.upkeep import catch_up
from ingest.models import SharedValue
from mappings.history.log import undo
from tests.ingest.graph.library import Library

SUBJECT = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#subject>"


def test_the_store_equals_a_rebuilt_one_after_each_decision_and_undo(index, catalogue):
    library = Library(catalogue)
    catalogue.edit("sources/press.yaml", "to: author}", "to: author, properties: {year: year}}")
    catalogue.load()
    library.run("press", *(f"p{n},Work {n},10.5/a,,{2000 + n},,,ada" for n in range(11)))
    index.work()
    catch_up()
    decisions = [decide_merges(None, "merge", [SharedValue.objects.get().key])]
    index.work()
    index.check()
    decisions.append(pick_edge_value(None, "p0", "by", "ada", "", "year", "2007"))
    index.work()
    index.check()
    assert index.values(f"?edge {SUBJECT} ?work ; ?p ?x FILTER isLiteral(?x)") == ["2007"]
    for decision in reversed(decisions):
        undo(None, decision)
        index.work()
        index.check()
    assert len(index.values(f"?edge {SUBJECT} ?x")) == 11
