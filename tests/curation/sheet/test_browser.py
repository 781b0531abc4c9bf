"""The sheet by keyboard and mouse."""

import pytest
from playwright.sync_api import expect

from curation.sheet import views
from tests.curation.sheet.conftest import ADDRESS

pytestmark = pytest.mark.one_database


def box(page, name):
    return page.get_by_role("checkbox", name=name, exact=True)


def row(page, name):
    return page.locator("tr", has=box(page, name))


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def test_a_sheet_is_decided_by_keys_alone(page, shelf, axe):
    page.goto(ADDRESS)
    # No key waits for the server. The family is ticked with its rule; `Topic Model` is rejected.
    press(page, "j x j x J r")
    press(page, "m")
    page.keyboard.type("entity tag")
    expect(page.get_by_role("option", name="Named entity recognition")).to_be_visible()
    axe(page)
    press(page, "Enter")
    expect(row(page, "glazes")).to_contain_text("Named entity recognition")
    expect(box(page, "python")).to_be_focused()
    press(page, ". l")
    expect(page.get_by_label("Parts")).to_have_value("maps\npython")
    press(page, "Escape")
    expect(box(page, "maps, python")).to_be_focused()
    press(page, "r k 0 Control+Enter")
    expect(page.locator("#preview-title")).to_have_text("Apply 9 rows and 1 rule")
    axe(page)
    press(page, "Enter")
    expect(page.locator("#toasts")).to_contain_text("map 4, reject 4, split 1, add 1 rule")
    assert shelf.rows().keys() == {"Mapping", "maps", "007", "=1+1"}
    press(page, "u")
    expect(page.locator("#sheet-bar")).to_contain_text("9 of 13 ticked")


def test_ticks_outlast_paging_filtering_and_a_reload(page, shelf, monkeypatch):
    monkeypatch.setattr(views, "PER_PAGE", 3)
    page.goto(ADDRESS)
    page.get_by_role("button", name="80% sure").click()
    expect(box(page, "14 rooms")).to_be_checked()
    box(page, "14 rooms").click()
    page.get_by_role("link", name="Next").click()
    expect(box(page, "300 rooms")).to_be_checked()
    expect(box(page, "Tick the family N rooms")).to_have_js_property("indeterminate", True)
    press(page, "t")
    page.wait_for_url("**page=3")
    box(page, "glazes").click()
    box(page, "maps, python").click(modifiers=["Shift"])
    row(page, "python").get_by_role("button", name="Reject").click()
    page.get_by_label("Ticks").select_option("changed")
    expect(page.locator("#all-rows")).to_contain_text("All 1 row found")
    page.reload()
    expect(page.locator("#sheet-bar")).to_contain_text("8 of 13 ticked")
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Start over").click()
    expect(box(page, "python")).not_to_be_checked()
    assert shelf.ticked() == {}


def test_several_concepts_and_a_label_are_given_in_place(page, shelf):
    page.goto(ADDRESS)
    row(page, "python").get_by_role("button", name="Change").click()
    for text, held in [("Publishing", ["Shift"]), ("Analysing", [])]:
        page.keyboard.type(text)
        page.get_by_role("option", name=text).first.click(modifiers=held)
    row(page, "maps").get_by_role("button", name="Ditto").click()
    expect(row(page, "maps").locator(".answer .chip")).to_have_text(
        ["Publishing activities", "Analysing activities"]
    )
    row(page, "=1+1").get_by_role("button", name="Approve").click(modifiers=["Shift"])
    expect(row(page, "007").locator(".answer")).to_have_text("Approve")
    box(page, "Tick the family Variants of glaze").press("Shift+A")
    page.keyboard.type("Glazing\n")
    expect(row(page, "glazes")).to_contain_text("Approve as “Glazing”")


def test_a_tick_that_did_not_count_does_not_show(page, shelf, console_errors):
    page.goto(ADDRESS)
    shelf.recommend("presenting", "reject")
    box(page, "presenting").click()
    expect(page.locator("#toasts")).to_contain_text("changed after you saw it")
    expect(row(page, "presenting").locator(".answer")).to_contain_text("Reject")
    expect(box(page, "presenting")).not_to_be_checked()
    page.route("**/mark/**", lambda route: route.abort())
    box(page, "maps").click()
    expect(page.locator("#toasts")).to_contain_text("cannot be reached")
    expect(box(page, "maps")).not_to_be_checked()
    console_errors.clear()
    assert shelf.ticked() == {}
