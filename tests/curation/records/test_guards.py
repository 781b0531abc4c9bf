"""Decisions on records that must have their effect, or be refused."""

import pytest
from playwright.sync_api import expect

from curation.records import decisions
from kgportal.errors import ConflictError, PortalError
from mappings.models import Decision

BY_ADMIN = r"by admin on \d{4}-\d\d-\d\d at"


def test_restore_lets_a_value_follow_the_sources_again(page, ingested, curator):
    decisions.correct(curator, "c1", "year", ["1999"])
    page.goto("/records/record/?id=c1")
    page.get_by_role("button", name="Restore year").click()
    expect(page.locator("#toasts")).to_contain_text("follow the sources again")
    assert ingested.graph().nodes["c1"]["year"] == 2021


def test_enter_in_the_search_for_a_record_to_merge_with_searches(page, ingested):
    page.goto("/records/record/?id=c1")
    page.get_by_role("button", name="Merge with").click()
    dialog = page.get_by_role("dialog")
    page.keyboard.type("finding")
    page.keyboard.press("Enter")
    dialog.get_by_label("Finding names").check()
    dialog.get_by_label("Find the other record").press("Enter")
    expect(dialog.get_by_label("Finding names")).not_to_be_checked()
    assert not Decision.objects.filter(action="merge")
    dialog.get_by_label("Finding names").check()
    dialog.get_by_role("button", name="Merge").click()
    expect(page.locator("#toasts")).to_contain_text("Merge “Reading at a distance")
    assert "c2" not in ingested.graph().nodes


def test_a_property_of_another_type_is_neither_offered_nor_taken(catalogue, curator, curator_client):
    catalogue.edit("project.yaml", "summary: {}", "summary: {domain: [Item]}\n  room: {domain: [Team]}")
    catalogue.load()
    catalogue.ingest()
    offered = curator_client.get("/records/record/?id=c1").context["unstated"]
    assert ("summary" in offered, "room" in offered) == (True, False)
    assert curator_client.get("/records/correct/?id=c1&property=room").status_code == 400
    with pytest.raises(PortalError, match=r"room belongs to Team, and .* is a Course"):
        decisions.correct(curator, "c1", "room", ["B12"])
    decisions.correct(curator, "c1", "summary", ["Short"])
    assert catalogue.graph().nodes["c1"]["summary"] == "Short"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("hide", ["c1"]), ("hide", ["c1"])),
        (("correct", ["c1"], "year", ["1999"]), ("correct", ["c1"], "year", ["1999"])),
        (("correct", ["c1"], "year", ["1999"]), ("correct", ["c1"], "year", ["2000"], "", "outdated")),
        (("merge", ["c1", "c2"]), ("merge", ["c1", "c2"])),
        (("merge", ["c1", "c2"]), ("distinguish", ["c1", "c2"])),
        (("distinguish", ["c1", "c2"]), ("merge", ["c1", "c2", "c3"])),
    ],
)
def test_a_second_decision_names_the_first(ingested, admin, curator, first, second):
    decisions.decide_records(admin, *first)
    with pytest.raises(ConflictError, match=BY_ADMIN):
        decisions.decide_records(curator, *second)


def test_a_date_typed_into_a_correction_is_read_or_refused_with_advice(page, catalogue):
    catalogue.edit("project.yaml", "year: {type: integer}", "year: {type: date}")
    catalogue.load()
    catalogue.ingest()
    page.goto("/records/record/?id=c1")
    page.get_by_role("link", name="Correct year").click()
    box = page.locator("main").get_by_role("textbox").first
    box.fill("03/04/2020")
    box.press("Enter")
    expect(page.get_by_text("Write a date as 2020-12-31")).to_be_visible()
    expect(box).to_have_value("03/04/2020")
    assert "date_order" not in page.content()
    box.fill("3 April 2020")
    box.press("Enter")
    expect(page.locator("#toasts")).to_contain_text("to “2020-04-03”")
    assert catalogue.graph().nodes["c1"]["year"] == "2020-04-03"
