"""Ticks and changes on the page, and what becomes of them."""

import json
import re

from curation.review.sheet import QueueSheet
from curation.sheet import contents, views
from curation.sheet.contents import contents_of
from ingest.models import Dataset
from kgportal.models import Project
from mappings.history import proposals
from mappings.history.log import undo
from mappings.models import Decision, Mapping, Rule
from tests.curation.sheet.conftest import ADDRESS, ADVICE, Shelf
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import reject

ROOMS = ["2 rooms", "14 rooms", "300 rooms"]


def listed(shelf, query=""):
    return re.findall(r'id="tick-r\w+" aria-label="([^"]*)"', shelf.client.get(f"{ADDRESS}?{query}").text)


def take_rule(shelf):
    version = re.search(r'data-rule="(\w+)"', shelf.client.get(ADDRESS).text)[1]
    return shelf.mark("tick", family="N rooms", rule=version, shown=shelf.ids(*ROOMS))


def test_the_surest_come_first_and_families_stay_together(shelf):
    shelf.recommend("300 rooms", "reject", 0.65, "N rooms")
    assert listed(shelf) == list(ADVICE)
    assert listed(shelf, "action=map") == ["presenting", "Mapping"]
    assert listed(shelf, "q=GLAZ&order=name") == ["glaze", "glazes"]
    assert listed(shelf, "band=strong&family=-") == ["presenting"]
    assert listed(shelf, "property=activity&source=courses&order=uses") == ["presenting", "Mapping"]
    assert shelf.client.get(f"{ADDRESS}?band=high").status_code == 400


def test_a_source_may_be_named_like_a_method_of_dict(shelf):
    Dataset.objects.update(name="items")
    Mapping.objects.update(name="items")
    contents.forget()
    assert '<option value="items"' in shelf.client.get(ADDRESS).text


def test_ticks_reach_across_pages_and_stay_within_the_filter(shelf, monkeypatch, admin):
    monkeypatch.setattr(views, "PER_PAGE", 2)
    shelf.mark("tick", least=80, query="action=reject", shown=shelf.ids(*ROOMS[:2]))
    shelf.mark("tick", family="Variants of glaze")
    shelf.mark("untick", "14 rooms")
    assert shelf.ticked().keys() == {"2 rooms", "300 rooms", "glaze", "glazes"}
    assert listed(shelf, "state=ticked&page=2") == ["glaze", "glazes"]
    assert Shelf(shelf.catalogue, admin).ticked() == {}
    shelf.mark("clear")
    assert shelf.ticked() == {}


def test_a_change_ticks_its_row_and_outlasts_an_untick(shelf):
    shelf.mark("change", "python", action="map", concepts=[ACT + "ner"], label="ignored")
    shelf.mark("untick", "python")
    assert (shelf.ticked(), listed(shelf, "state=changed")) == ({}, ["python"])
    shelf.mark("tick", "python")
    shelf.apply()
    assert "Named entity recognition" in shelf.keywords("c4")


def test_a_family_that_is_mapped_to_one_of_its_own_approves_that_one(shelf):
    shelf.mark("change", family="Variants of glaze", action="map", concepts=[KEYWORDS + "glaze"])
    assert shelf.ticked() == {"glaze": "approve", "glazes": "map"}


def test_rows_that_cannot_have_an_answer_are_named(shelf):
    assert "cannot have that action: “Mapping”" in shelf.mark("change", "Mapping", "007", action="approve")
    assert shelf.ticked() == {"007": "approve"}
    assert "needs a concept" in shelf.post("mark", do="change", rows=shelf.ids("007"), action="map").text


def test_what_was_ticked_is_applied_although_the_recommendation_changed(shelf):
    shelf.mark("tick", "presenting")
    shelf.recommend("presenting", "reject")
    assert "as ticked" in shelf.client.get(ADDRESS).text
    shelf.apply()
    assert "Publishing" in shelf.keywords("c1")


def test_a_row_that_changed_after_it_was_seen_is_not_ticked(shelf):
    seen = re.findall(r'<tr id="(r\w+)" data-row="[^"]*" data-seen="(\w+)"', shelf.client.get(ADDRESS).text)
    shelf.recommend("14 rooms", "approve", 0.9, "N rooms")
    assert "after you saw it: “14 rooms”" in shelf.mark("tick", family="N rooms", seen=json.dumps(dict(seen)))
    assert shelf.ticked().keys() == {"2 rooms", "300 rooms"}


def test_ticks_that_changed_after_the_preview_are_not_applied(shelf):
    shelf.mark("tick", "glaze")
    preview = shelf.preview()
    shelf.mark("change", "glaze", action="reject")
    assert shelf.apply(preview).status_code == 409
    assert "glaze" in shelf.rows()


def test_a_colleagues_decision_stands_and_the_rest_is_applied(shelf, admin):
    shelf.mark("change", "python", "maps", action="map", concepts=[ACT + "ner"])
    preview = shelf.preview()
    theirs = reject(admin, [KEYWORDS + "python"])
    assert "It was decided by admin" in shelf.preview()
    shelf.apply(preview)
    assert "“python”: It was decided by admin" in shelf.client.get(ADDRESS).text
    assert "Named entity recognition" in shelf.keywords("c3") - shelf.keywords("c4")
    undo(admin, theirs)
    assert listed(shelf, "state=changed") == ["python"]


def test_an_undo_brings_the_ticks_and_changes_back(shelf):
    shelf.mark("change", "python", action="reject")
    shelf.mark("tick", "glaze")
    shelf.apply()
    assert shelf.ticked() == {}
    undo(shelf.user, Decision.objects.first())
    assert shelf.ticked() == {"python": "reject", "glaze": "approve"}
    shelf.mark("untick", "glaze")
    assert shelf.ticked() == {"python": "reject"}


def test_with_approval_it_is_one_proposal(shelf, admin):
    proposals.require_approval(admin, True)
    reject(shelf.user, [KEYWORDS + "glazes"])
    shelf.mark("tick")
    shelf.apply()
    proposal = Decision.objects.first()
    assert proposal.proposed
    assert "13 more values are in" in shelf.client.get(ADDRESS).text
    proposals.decline(admin, proposal)
    assert len(shelf.ticked()) == 12
    shelf.apply()
    proposals.approve(admin, Decision.objects.first())
    assert list(shelf.catalogue.awaiting()) == ["glazes"]
    assert shelf.ticked() == {}


def test_a_familys_rule_decides_values_to_come(shelf):
    assert "only the ticked rows" in take_rule(shelf)
    shelf.mark("untick", "300 rooms")
    assert re.search(r"also decides 1 value.*?300 rooms", shelf.preview(), re.DOTALL)
    shelf.apply()
    assert str(Decision.objects.first()) == "Waiting values: reject 2, add 1 rule"
    shelf.catalogue.edit("courses.csv", ",maps,", ",maps|77 Rooms|77 doors,")
    shelf.catalogue.ingest()
    assert [key for key in shelf.catalogue.awaiting() if " " in key and key[0].isdigit()] == ["77 doors"]
    undo(shelf.user, Decision.objects.get(action="sheet"))
    assert "77 rooms" in shelf.catalogue.awaiting()


def test_a_rule_follows_its_family_and_never_takes_an_approved_value(shelf):
    take_rule(shelf)
    shelf.mark("change", family="N rooms", action="map", concepts=[ACT + "ner"])
    assert shelf.ticked()["N rooms"] == "map"
    assert "no longer fits" in shelf.mark("change", "2 rooms", action="approve")
    shelf.apply()
    assert not Rule.objects.filter(match="pattern").exists()


def test_a_viewer_reads_the_sheet_without_its_controls(shelf, viewer_client):
    page = viewer_client.get(ADDRESS).text
    assert "presenting" in page
    assert "checkbox" not in page


def test_rows_are_kept_between_pages_until_a_decision_a_proposal_or_a_run(shelf, admin):
    def uses():
        return {row.subject: row.uses for row in contents_of(QueueSheet()).rows}

    assert contents_of(QueueSheet()) is contents_of(QueueSheet())
    before = uses()["python"]
    shelf.catalogue.edit("courses.csv", "c4,", "c7,Snakes,2024,,python,,\nc4,")
    shelf.catalogue.ingest()
    assert uses()["python"] == before + 1
    reject(admin, [KEYWORDS + "python"])
    assert "python" not in uses()
    Project.objects.update(needs_approval=True)
    proposal = reject(shelf.user, [KEYWORDS + "glaze"])
    assert "glaze" not in uses()
    undo(shelf.user, proposal)
    assert "glaze" in uses()
