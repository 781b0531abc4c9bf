"""The SPARQL index follows bulk edits, and the records and edges that curators make."""

from curation.edits.bulk import Edit, edit_records
from curation.edits.creation import create_record
from curation.edits.edges import edit_edge
from mappings.history.log import undo_all
from tests.fixtures.catalogue import ACT


def test_the_store_equals_a_rebuilt_one_after_edits_and_their_undoing(index, catalogue):
    catalogue.edit("project.yaml", "relations:", "relations:\n  about: {from: Course, to: Concept}")
    catalogue.load()
    alone, _ = create_record(None, "Team", "Before any run")
    index.check()
    assert index.values('?x ?name "Before any run"')
    catalogue.ingest()
    undo_all(None, [alone])
    index.work()
    before = index.everything()
    taken = [
        create_record(None, "Course", "Hand made", "c5")[0],
        edit_edge(None, "add", "c5", "follows", "c1"),
        edit_edge(None, "add", "c5", "about", ACT + "ner"),
        edit_edge(None, "remove", "c2", "follows", "c1"),
        edit_records(None, ["c1", "c2", "c5"], Edit("set", "activity", ["publishing"])),
        edit_records(None, ["c3", "c4"], Edit("hide")),
    ]
    index.check()
    ends = index.values('?record ?name "Hand made" ; ?relation ?x FILTER isIRI(?x)')
    assert {"c1", "ner", "publishing"} <= {each.rpartition("/")[2] for each in ends}
    taken.append(edit_records(None, ["c1", "c2", "c3"], Edit("set", "year", ["1999"])))
    taken.append(edit_records(None, ["c1", "c2"], Edit("clear", "keyword")))
    index.check()
    assert len(index.values("?x ?year 1999")) == 2
    undo_all(None, taken)
    index.check()
    assert index.everything() == before
