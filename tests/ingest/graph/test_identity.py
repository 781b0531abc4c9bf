"""That two records are not the same holds through chains, and a merged record keeps its addresses."""

from itertools import permutations

import pytest
from django.db import transaction

from curation.records import decisions, identity
from ingest.graph.index.upkeep import catch_up
from ingest.models import Note
from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project
from mappings.history import proposals
from mappings.history.log import undo
from tests.ingest.graph.library import read


def records():
    return [node.ids for node in read()[0].values()]


def test_no_chain_of_merges_joins_two_that_were_told_apart(library):
    library.run("press", "a,Ash", "b,Ash", "c,Ash", "d,Ash")
    told = decisions.tell_apart(None, ["a", "c"])
    decisions.merge(None, ["a", "b"])
    decisions.merge(None, ["c", "d"])
    for ids in (["b", "d"], ["a", "d"], ["a", "b", "c"]):
        with pytest.raises(ConflictError, match="“a” is not the same as “c”"):
            decisions.merge(None, ids)
    change_of_mind = decisions.merge(None, ["a", "c"])
    assert "although they were told apart" in change_of_mind.summary
    assert records() == [("a", "b", "c", "d")]
    undo(None, change_of_mind)
    assert records() == [("a", "b"), ("c", "d")]
    undo(None, told)
    decisions.merge(None, ["b", "d"])


def test_no_chain_of_shared_values_joins_them_in_any_order(library):
    library.run("press", "a,Ash,d1", "c,Ash,,i1")
    told = decisions.tell_apart(None, ["a", "c"])
    for first, second in permutations(["b,Ash,d1,i1", "d,Ash,,i1"]):
        with transaction.atomic():
            library.run("web", first)
            catch_up()
            library.run("web", first, second)
            assert records() == [("a", "b", "d"), ("c",)]
            transaction.set_rollback(True)
    notes = Note.objects.of(library.run("web", "b,Ash,d1,i1")).filter(kind=Note.Kind.MERGED)
    assert {"unless a curator has told them apart" in note.reason for note in notes} == {True}
    undo(None, told)
    assert records() == [("a", "b", "c")]


def test_a_run_notes_its_first_merges_and_counts_them_all(library, monkeypatch):
    monkeypatch.setattr("ingest.runs.merges.MOST_MERGES_NOTED", 2)
    library.run("press", "a,Ash,d1", "b,Beech,d2", "c,Cedar,d3")
    run = library.run("web", "z,Cedar,d3", "x,Ash,d1", "y,Beech,d2")
    notes = Note.objects.of(run).filter(kind=Note.Kind.MERGED)
    assert (run.merges, [(note.row, note.value) for note in notes]) == (3, [(2, "d3"), (3, "d1")])


def test_it_is_about_the_pair_alone(library):
    library.run("press", "a,Ash", "b,Ash", "c,Ash", "d,Ash")
    first = decisions.tell_apart(None, ["a", "b"])
    decisions.tell_apart(None, ["a", "c"])
    decisions.merge(None, ["b", "c"])
    decisions.merge(None, ["a", "d"])
    undo(None, first)
    assert records() == [("a", "d"), ("b", "c")]


def test_too_many_pairs_are_refused(library, monkeypatch):
    library.run("press", "a,Ash", "b,Ash", "c,Ash")
    monkeypatch.setattr(identity, "MOST_PAIRS", 2)
    with pytest.raises(PortalError, match="3 pairs"):
        decisions.tell_apart(None, ["a", "b", "c"])


def test_a_proposal_cannot_defy_a_later_answer(library, curator, admin):
    library.run("press", "a,Ash", "b,Ash", "c,Ash", "d,Ash")
    Project.objects.update(needs_approval=True)
    merge, apart = decisions.merge(curator, ["a", "b"]), decisions.tell_apart(curator, ["b", "d"])
    decisions.merge(admin, ["b", "c", "d"])
    decisions.tell_apart(admin, ["a", "c"])
    with pytest.raises(ConflictError, match="is not the same as"):
        proposals.approve(admin, merge)
    with pytest.raises(ConflictError, match="have become one record"):
        proposals.approve(admin, apart)
    proposals.decline(admin, merge)
    proposals.approve(admin, decisions.merge(curator, ["a", "c"]))
    assert records() == [("a", "b", "c", "d")]


def test_every_address_of_a_merged_record_redirects_to_it(library, viewer_client, viewer_api):
    def leads(id):
        page, iri = (
            viewer_client.get("/records/record/", {"id": id}),
            viewer_api.get(f"/id/{id}?format=turtle"),
        )
        found = viewer_api.get("/api/v1/records/record/", {"id": id}).json().get("id")
        if found in (id, None):
            assert page.status_code == iri.status_code == (200 if found else 404)
        else:
            assert page.url == f"/records/record/?id={found}"
            assert (iri.status_code, iri["Location"]) == (303, f"/id/{found}?format=turtle")
        return found

    Project.objects.update(base_iri="http://testserver/id/")
    library.run("press", "a,Ash,d1", "b,Ash,d1", "c,Ash,d1", "x,Elm", "y,Elm")
    merge = decisions.merge(None, ["x", "y"])
    assert [leads(id) for id in "acy"] == ["a", "a", "x"]
    library.run("press", "b,Ash,d1", "c,Ash,d1", "y,Elm")
    assert [leads(id) for id in "acx"] == ["b", "b", "y"]
    library.run("press", "c,Ash,d1", "y,Elm")
    undo(None, merge)
    assert [leads(id) for id in "abx"] == ["c", "c", None]
    library.run("press", "a,Another,d2", "c,Ash,d1")
    assert [leads(id) for id in "ab"] == ["a", "c"]
    library.run("press", "c,Ash,d1")
    assert leads("a") is None
