"""A click or key applies only to what the curator has had time to see."""

import re

import pytest
from playwright.sync_api import expect

from curation.records import decisions
from mappings.history import proposals
from mappings.models import Decision
from tests.curation.review.pane import showing, told
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import reject
from vocabularies.models import Concept

TOO_SOON = "was not applied"
# Presses a key or button in the very moment at which the page shows something new, however slow the machine.
ON_ARRIVAL = """([watched, selector]) => new MutationObserver((_, observer) => {
    const control = document.querySelector(selector);
    if (!control) return;
    observer.disconnect();
    control.focus();
    control.click();
}).observe(document.querySelector(watched), {childList: true, subtree: true})"""


def decided():
    return list(Decision.objects.filter(author="curator").order_by("id").values_list("summary", flat=True))


def double_click(page, control, between):
    """The second click comes only when the next item is under the pointer."""
    control.hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        between()


def press_at_once(page, *keys):
    script = """keys => keys.forEach(
        (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true})))"""
    page.evaluate(script, keys)


def hold_back(page, address):
    """Gives a function that lets one such request through, once it has been made."""
    held = []
    page.route(address, lambda route: held.append(route))

    def release():
        while not held:
            page.wait_for_timeout(10)
        held.pop().continue_()

    return release


@pytest.fixture
def late_dialog(page):
    """Holds back the answer that a dialog is made from, until it is called."""
    return hold_back(page, "**/review/preview/*")


@pytest.mark.parametrize("button", ["Reject r", "Approve a"])
def test_a_double_click_in_the_queue_is_one_decision(page, ingested, button):
    page.goto("/review/?kind=candidate")
    showing(page, "presenting")
    double_click(
        page, page.get_by_role("button", name=button, exact=True), lambda: showing(page, "Topic Model")
    )
    told(page, "“presenting”")
    page.keyboard.press("j")
    showing(page, "python")
    assert decided() == [f"{button.split()[0]} “presenting”"]


def test_the_buttons_stay_in_place_when_the_counts_of_the_filters_arrive(page, ingested):
    release = hold_back(page, "**/review/facets/*")
    page.goto("/review/?kind=candidate")
    showing(page, "presenting")
    button = page.get_by_role("button", name="Reject r", exact=True)
    before = button.bounding_box()
    release()
    expect(page.locator("#facets")).to_contain_text("Candidates (4)")
    assert button.bounding_box() == before


def test_a_key_that_comes_too_soon_is_refused_aloud_and_the_next_applies(page, ingested):
    page.goto("/review/?kind=candidate")
    showing(page, "presenting")
    press_at_once(page, "r", "r")
    told(page, TOO_SOON)
    showing(page, "Topic Model")
    page.keyboard.press("a")
    told(page, "Approve “Topic Model”")
    showing(page, "python")
    # An undo is about to bring another item back.
    press_at_once(page, "u", "r")
    showing(page, "Topic Model")
    assert decided() == ["Reject “presenting”", "Approve “Topic Model”", "Undo: Approve “Topic Model”"]


def test_a_reason_can_be_typed_before_its_item_has_arrived(page, ingested):
    page.goto("/review/?kind=candidate")
    showing(page, "presenting")
    page.keyboard.type("rwrare a, rather\n")
    showing(page, "Topic Model")
    expect(page.get_by_label("Why")).to_have_value("rare a, rather")
    told(page, "Reject “presenting”")
    assert decided() == ["Reject “presenting”"]


def test_the_list_s_reload_leaves_the_focus_in_an_item_that_is_too_new_to_be_decided(page, ingested):
    page.clock.install(time=0)
    page.goto("/review/?kind=candidate")
    showing(page, "presenting")
    release = hold_back(page, "**/review/?*")
    page.clock.pause_at(3600)
    page.keyboard.type("rwra")
    expect(page.get_by_label("Why")).to_have_value("ra")
    release()
    expect(page.locator("#queue li[data-item][hidden]")).to_have_count(0)
    page.clock.run_for(1000)
    page.keyboard.type("ther")
    expect(page.get_by_label("Why")).to_have_value("rather")
    assert decided() == ["Reject “presenting”"]


def test_a_click_on_a_box_opens_an_item_that_is_too_new_to_be_decided(page, ingested):
    page.clock.install(time=0)
    page.goto("/review/?kind=candidate")
    showing(page, "presenting")
    page.clock.pause_at(3600)
    page.keyboard.press("j")
    expect(page.locator("#item[inert] h2")).to_have_text("Topic Model")
    page.locator("#why").click(force=True)
    page.clock.run_for(1000)
    page.keyboard.type("rare")
    expect(page.locator("#why")).to_have_value("rare")


def test_what_is_typed_after_a_comment_decides_nothing(page, ingested):
    page.goto("/review/?kind=candidate")
    showing(page, "presenting")
    box = page.get_by_role("textbox", name="Comment")
    box.fill("Too vague")
    box.press("Control+Enter")
    expect(page.locator(".comments li")).to_contain_text("Too vague")
    page.keyboard.type("and rare")
    expect(box).to_have_value("and rare")


@pytest.mark.parametrize("closed", [False, True], ids=["in the dialog", "in the item"])
def test_typing_that_a_dialog_s_answer_interrupts_decides_nothing(page, ingested, closed):
    page.clock.install(time=0)
    page.goto("/review/?kind=candidate")
    showing(page, "presenting")
    release = hold_back(page, "**/review/decide/")
    page.keyboard.press("e")
    expect(page.get_by_role("dialog").get_by_label("Label", exact=True)).to_be_focused()
    page.keyboard.press("Enter")
    if closed:
        page.keyboard.press("Escape")
    page.keyboard.type("wit is ")
    page.clock.pause_at(3600)
    release()
    expect(page.locator("#item h2")).to_have_text("Topic Model")
    page.clock.run_for(400)
    page.keyboard.type("rare")
    told(page, "had no box to go to")
    assert decided() == ["Approve “presenting”"]


@pytest.mark.parametrize(
    ("key", "label"),
    [("e", "Label"), ("l", "Parts"), ("o", "Note for the owner"), ("R", "Why"), ("M", "Concepts")],
)
def test_what_is_typed_while_a_dialog_opens_goes_into_it(page, ingested, late_dialog, key, label):
    page.goto("/review/?kind=candidate")
    showing(page, "presenting")
    page.keyboard.type(f"{key}a rare é")
    late_dialog()
    box = page.get_by_role("dialog").get_by_label(label).and_(page.locator("input, textarea"))
    expect(box).to_be_focused()
    page.keyboard.type("tude")
    assert box.input_value().replace("presenting", "") == "a rare étude"
    assert decided() == []


def test_enter_typed_ahead_confirms_an_item_but_not_the_whole_queue(page, ingested, late_dialog):
    page.goto("/review/?kind=candidate")
    showing(page, "presenting")
    page.keyboard.type("eTalks\tGiving a talk")
    page.keyboard.press("Control+Enter")
    late_dialog()
    told(page, "Approve “presenting” as “Talks”")
    showing(page, "Topic Model")
    page.keyboard.type("R\n")
    late_dialog()
    expect(page.get_by_role("dialog")).to_contain_text(TOO_SOON)
    assert decided() == ["Approve “presenting” as “Talks”"]
    assert Concept.objects.get(key="presenting").definition == "Giving a talk"


def test_a_split_limited_to_a_field_is_refused_and_its_text_decides_nothing(page, ingested, late_dialog):
    page.goto("/review/?kind=candidate")
    showing(page, "presenting")
    page.keyboard.press("i")
    expect(page.locator("#scope")).to_be_focused()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Escape")
    page.keyboard.type("lar")
    late_dialog()
    told(page, "Only mapping and rejecting can be limited to one field")
    told(page, TOO_SOON)
    assert decided() == []


@pytest.mark.parametrize(
    ("address", "button"), [("/tables/activities/", "#ignore-1"), ("/review/matches/", "#confirm-1")]
)
def test_the_next_row_of_a_list_is_not_decided_unseen(page, ingested, address, button):
    ingested.edit("courses.csv", "analysing|", "Analysieren|")  # An exact code needs no check.
    ingested.ingest()
    page.goto(address)
    page.evaluate("selector => document.querySelector(selector).dataset.old = ''", button)
    page.evaluate(ON_ARRIVAL, ["main", f"{button}:not([data-old])"])
    page.locator(button).press("Enter")
    told(page, TOO_SOON)
    assert len(decided()) == 1
    expect(page.locator(button)).to_be_focused()
    expect(page.locator(button)).to_be_enabled()

    page.evaluate("selector => document.querySelector(selector).dataset.old = ''", button)
    double_click(page, page.locator(button), lambda: expect(page.locator("[data-old]")).to_have_count(0))
    page.reload()
    assert len(decided()) == 2


def test_the_next_entry_of_a_page_that_reloads_is_not_decided_unseen(page_as, ingested, admin, curator):
    proposals.require_approval(admin, True)
    for key in ("maps", "python", "presenting"):
        reject(curator, [KEYWORDS + key])
    page = page_as(admin)
    page.goto("/history/proposals/")
    buttons = page.locator("tbody button")
    double_click(page, buttons.first, lambda: expect(buttons).to_have_count(2))
    page.add_init_script(
        """addEventListener("DOMContentLoaded", () => {
            const button = document.querySelector("tbody button");
            button.focus();
            button.click();
        })"""
    )
    buttons.first.click()
    told(page, TOO_SOON)
    assert Decision.objects.awaiting().count() == 1


def test_a_search_that_is_being_typed_stays_with_its_value_when_the_list_moves_up(page, ingested):
    held = []
    page.goto("/tables/activities/")
    page.route("**/tables/activities/", lambda route: held.append(route))
    page.get_by_role("button", name="Ignore presenting").click()
    told(page, "Ignore “presenting”")
    box = page.get_by_label("Concept for Mapping")
    box.press_sequentially("publi")
    held.pop().continue_()
    expect(page.get_by_label("Concept for presenting")).to_have_count(0)
    page.keyboard.type("shing")
    expect(box).to_have_value("publishing")


def conflicts(catalogue):
    catalogue.edit("courses.csv", "c4,", "c1,,1999,,,,\nc2,,1998,,,,\nc4,")
    catalogue.ingest()
    return "/review/conflicts/", "Pick 199"


def repairs(catalogue):
    for id, code in (("c3", "publishing"), ("c4", "cartography")):
        decisions.correct(None, id, "activity", [ACT + code])
        catalogue.edit("activities.ttl", f":{code} a", f":{code}2 a")
    catalogue.load()
    return "/vocabularies/activities/updates/", re.compile(r"^Replace (\w+) by \1$")


def offers(catalogue):
    catalogue.edit("activities.ttl", '"Publishing"@en', '"Publishing"@en ; skos:altLabel "maps", "python"')
    catalogue.load()
    return "/vocabularies/activities/updates/", "Map the ticked"


def history(catalogue):
    for key in ("maps", "python"):
        reject(None, [KEYWORDS + key])
    return "/history/", re.compile("^Undo Reject")


@pytest.mark.parametrize("waits", [False, True], ids=["at once", "after the page has changed"])
@pytest.mark.parametrize("prepare", [conflicts, repairs, offers, history])
def test_a_double_click_on_a_page_of_decisions_is_one_decision(page, ingested, prepare, waits):
    address, name = prepare(ingested)
    page.goto(address)
    if prepare is offers:
        page.get_by_role("checkbox", name="maps").uncheck()
    button = page.get_by_role("button", name=name).first
    button.scroll_into_view_if_needed()
    answered = page.locator("#toasts > *")
    double_click(page, button, lambda: waits and expect(answered.first).to_be_visible())
    expect(answered).to_have_count(1)
    page.reload()
    assert len(decided()) == 1


def test_the_counts_of_the_filters_and_the_rows_of_origins_are_true(page, ingested):
    page.goto("/review/?kind=candidate&q=topic")
    showing(page, "Topic Model")
    origins = page.locator("#item li:has(.raw):has(.count)")
    expect(origins.filter(has_text="courses.csv")).to_have_text(re.compile(r"^Topic Model.*csv:2", re.S))
    expect(page.locator("#facets")).to_contain_text("Candidates (1)")
    page.keyboard.press("r")
    expect(page.locator("#facets")).to_contain_text("Candidates (0)")
