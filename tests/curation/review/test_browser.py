import re

from playwright.sync_api import expect

from ingest.models import Source
from ingest.runs.execution import run_here
from kgportal.models import Project
from mappings.decisions.candidates import approve
from mappings.models import Decision
from projects.folders.load import load_project
from tests.curation.review.pane import showing, told
from tests.fixtures.catalogue import KEYWORDS


def search(page, text, label):
    page.keyboard.press("/")
    page.keyboard.type(text)
    expect(page.locator("[role=option][aria-selected=true]")).to_contain_text(label)
    page.keyboard.press("Enter")


def test_presenting_goes_to_disseminating_on_48_lessons_and_comes_back(page, shared, catalogue):
    def lessons(relation, label):
        graph = catalogue.graph()
        return {a for a, how, b in graph.edges if how == relation and graph.nodes[b]["name"] == label}

    load_project(shared / "projects" / "ssh-catalogue")
    catalogue.ingest("lessons")
    presenting, earlier = lessons("keyword", "presenting"), lessons("activity", "Disseminating")
    assert len(presenting) == 48
    page.goto("/review/?property=activity")
    showing(page, "presenting")
    search(page, "disseminating", "Disseminating")
    page.keyboard.press("Enter")
    told(page, "Map “presenting” to “Disseminating”")
    assert lessons("activity", "Disseminating") == earlier | presenting

    assert run_here(Source.objects.get(name="lessons")).status == "succeeded"
    assert lessons("activity", "Disseminating") == earlier | presenting
    assert lessons("keyword", "presenting") == set()
    page.reload()
    page.keyboard.press("u")
    showing(page, "presenting")
    assert (lessons("keyword", "presenting"), lessons("activity", "Disseminating")) == (presenting, earlier)


def test_the_queue_is_worked_by_keyboard_and_keeps_its_place(page, backlog):
    press = page.keyboard.press
    page.goto("/review/?order=label")
    showing(page, "Mapping")
    press("Shift+Digit2")
    press("1")
    showing(page, "maps")
    told(page, "to “Mapping” and “Mapping”")
    press("s")
    showing(page, "OCR, HTR")
    press("l")
    expect(page.get_by_label("Parts")).to_have_value("OCR\nHTR")
    press("Control+Enter")
    showing(page, "presenting")
    press("w")
    page.keyboard.type("too broad")
    press("Enter")
    press("r")
    showing(page, "publishing")
    told(page, "Reject “presenting”")
    assert Decision.objects.first().note == "too broad"
    page.reload()
    showing(page, "publishing")
    assert "order=label" in page.url
    press("1")
    showing(page, "python")
    press(".")
    showing(page, "tokenised")
    press("e")
    expect(page.get_by_role("dialog").get_by_label("Label")).to_be_focused()
    page.keyboard.type("Tokenising")
    press("Enter")
    showing(page, "Topic Model")
    assert set(backlog.awaiting()) == {"maps", "ocr", "htr", "topic model"}
    assert {("keyword", "Tokenising"), ("activity", "Publishing")} < backlog.graph().links("t1")
    for label in ("tokenised", "python"):
        press("u")
        showing(page, label)


def test_bulk_conflicts_and_refusals(page, backlog, admin):
    press = page.keyboard.press
    page.goto("/review/?order=label&kind=candidate")
    showing(page, "maps")
    approve(admin, [KEYWORDS + "maps"])
    press("r")
    told(page, "'maps' was already decided by admin")
    showing(page, "OCR, HTR")

    page.get_by_label("Why").fill("kept")
    page.get_by_label("Another concept").fill("no such thing")
    expect(page.locator(".picker .help")).to_contain_text("No concept fits")
    page.get_by_role("button", name=re.compile("^Map m")).click()
    told(page, "Choose a concept from the list")
    expect(page.get_by_label("Why")).to_have_value("kept")

    press("x")
    press("x")
    press("Shift+R")
    expect(page.get_by_role("dialog")).to_contain_text("This changes 4 records")
    press("Enter")
    expect(page.locator("#queue")).to_contain_text("5 to review")
    showing(page, "publishing")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#queue")).to_contain_text("7 to review")

    Project.objects.update(needs_approval=True)
    showing(page, "publishing")
    press("a")
    showing(page, "python")
    expect(page.locator("#queue li", has_text="publishing")).to_contain_text("proposed")


def test_the_pages_are_accessible(page_as, curator, backlog, axe):
    for options in ({}, {"viewport": {"width": 375, "height": 700}, "color_scheme": "dark"}):
        page = page_as(curator, **options)
        page.goto("/review/?kind=ambiguous" if options else "/review/?kind=variants")
        expect(page.get_by_label("Source", exact=True)).to_be_visible()
        axe(page)
        page.keyboard.press("o" if options else "?")
        expect(page.get_by_role("dialog")).to_be_visible()
        axe(page)
