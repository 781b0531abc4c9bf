"""A run's notes on waiting edges follow decisions."""

import pytest

from curation.records import decisions
from ingest.graph.index import totals
from ingest.graph.index.upkeep import catch_up
from ingest.models import Note, Source
from mappings.history.log import undo
from tests.ingest.graph.library import Library

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def library(catalogue):
    library = Library(catalogue)
    library.run("press", "a,Ash", "b,Birch,10.1/x", "c,Birch,10.1/x", "d,Dogwood", "e,Dogwood")
    library.run("links", "a,b,Birch", "a,,Dogwood", "a,,Elm")
    return library


def waiting():
    run = Source.objects.get(name="links").published
    reasons = sorted(Note.objects.of(run).filter(kind="waiting").values_list("reason", flat=True))
    assert run.waiting_edges == len(reasons)
    return [" ".join(each.split()[:3]) for each in reasons]


def test_notes_follow_a_merge_a_correction_hiding_and_their_undoing(library):
    assert waiting() == ["2 nodes of", "No Work matches"]
    decisions.merge(None, ["d", "e"])
    assert waiting() == ["No Work matches"]
    decisions.correct(None, "a", "name", ["Elm"])
    assert waiting() == []
    hiding = decisions.hide(None, "b")
    assert waiting() == ["A curator has", "No Work matches"]
    undo(None, hiding)
    assert waiting() == []


def test_a_large_graph_and_a_changed_schema_are_followed_when_edges_are_counted(library, monkeypatch):
    monkeypatch.setattr(totals, "FEW_EDGES", 0)
    decisions.correct(None, "a", "name", ["Elm"])
    library.catalogue.edit("project.yaml", "merge_on: [doi, isbn]", "merge_on: []")
    library.catalogue.load()
    assert waiting() == ["2 nodes of", "No Work matches"]
    catch_up()
    totals.count_edges()
    assert waiting() == ["2 nodes of", "2 nodes of"]
