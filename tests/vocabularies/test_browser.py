import pytest
from django import forms
from playwright.sync_api import expect

from kgportal.jobs import runner
from kgportal.jobs.kinds import kind_for
from tests.fixtures.web import Answer
from tests.vocabularies.helpers import EX, add_candidate, concept, load, turtle
from vocabularies.authorities.services import add_authority
from vocabularies.picker import ConceptField, ConceptsField

CONCEPTS = {
    "top": ':prefLabel "Methods"@en, "Methoden"@de ; :definition "Ways of working"@en ; :related ex:b',
    "a": ':prefLabel "Text mining"@en ; :broader ex:top',
    "b": ':prefLabel "Text encoding"@en ; :altLabel "TEI"@en ; :broader ex:a',
}


class PickerForm(forms.Form):
    one = ConceptField()
    many = ConceptsField()


def test_an_admin_uploads_browses_and_searches(page_as, admin, axe):
    page = page_as(admin)

    def choose_file(**concepts):
        page.get_by_label("File", exact=True).set_input_files(
            {"name": "v.ttl", "mimeType": "", "buffer": turtle(**concepts)}
        )

    page.goto("/vocabularies/-/new/")
    choose_file(**CONCEPTS)
    page.get_by_role("button", name="Add").click()
    page.locator("summary", has_text="Narrower than Methods").click()
    page.locator("summary", has_text="Narrower than Text mining").click()
    expect(page.get_by_role("link", name="Text encoding")).to_be_visible()
    axe(page)

    page.get_by_role("link", name="New version").click()
    choose_file(**CONCEPTS, c=':prefLabel "Mapping"@en')
    page.get_by_role("button", name="Show the differences").click()
    expect(page.locator("main")).to_contain_text("Nothing changes until an admin applies it")
    page.get_by_role("button", name="Apply this version").click()
    expect(page.locator("body")).to_contain_text("Applied the new version. Concepts: 1 added")

    page.goto("/concepts/")
    page.get_by_role("searchbox").fill("mapp")
    page.get_by_role("link", name="Mapping").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Mapping")


def test_pages_are_accessible_on_a_phone_in_the_dark(page_as, admin, axe):
    add_candidate(load(**CONCEPTS), "Textual")
    page = page_as(admin, viewport={"width": 375, "height": 700}, color_scheme="dark")
    for path in (
        "/vocabularies/",
        "/vocabularies/v/settings/",
        "/concepts/?q=te",
        concept("top").get_absolute_url(),
    ):
        page.goto(path)
        axe(page)


@pytest.fixture
def pickers(page):
    """A page that received a form with pickers after it loaded."""
    load(**CONCEPTS)
    page.goto("/vocabularies/")
    page.evaluate(
        "html => htmx.swap('main', html, {swapStyle: 'innerHTML'})", f"<form id=f>{PickerForm()}</form>"
    )
    page.evaluate("window.changes = 0; f.addEventListener('change', () => changes++)")
    return page


def submitted(page, name):
    return page.evaluate("name => new FormData(f).getAll(name)", name)


def test_the_picker_works_by_keyboard(pickers, axe):
    page = pickers
    box = page.get_by_role("combobox", name="Many")
    for query, keys in (
        ("text", ["ArrowDown", "Enter"]),
        ("meth", ["Enter"]),
        ("tei", ["Enter"]),
        ("text", ["Escape"]),
    ):
        box.fill(query)
        expect(page.get_by_role("option", selected=True)).to_be_visible()
        if keys == ["Escape"]:
            axe(page)
        for key in keys:
            box.press(key)
        expect(box).to_have_attribute("aria-expanded", "false")
    assert submitted(page, "many") == [EX + "top", EX + "b"]
    box.fill("")
    box.press("Backspace")
    box.press("Tab")
    assert (submitted(page, "many"), page.evaluate("changes")) == ([EX + "top"], 4)


def test_a_services_answers_join_the_choices_when_they_arrive(
    pickers, web_server, settings, axe, page_as, admin
):
    settings.KGPORTAL_PRIVATE_HOSTS = ["127.0.0.1"]
    found = {"q0": {"result": [{"id": "Q1", "name": "textile", "description": "A woven material"}]}}
    web_server.routes["/"] = [Answer({"name": "Things", "identifierSpace": "https://e.org/"}), Answer(found)]
    authority = add_authority("things", web_server.url()).authority
    page = pickers
    with page.expect_response(lambda response: "&ask" in response.url):
        page.get_by_role("combobox", name="One").fill("text")
    expect(page.locator(".picker .help").first).to_have_text("Asking things…")
    runner.run(kind_for("vocabularies.authority"), authority.pk)
    expect(page.get_by_role("option").last).to_contain_text("A woven material")
    page.get_by_role("option").last.click()
    assert submitted(page, "one") == ["https://e.org/Q1"]
    page = page_as(admin)
    for path in ("/vocabularies/", "/vocabularies/things/service/", "/vocabularies/-/address/"):
        page.goto(path)
        axe(page)


def test_a_single_picker_replaces_its_choice(pickers):
    page = pickers
    box = page.get_by_role("combobox", name="One")
    for query in ("methods", "mining"):
        box.fill(query)
        page.get_by_role("option").click()
    assert submitted(page, "one") == [EX + "a"]
    page.get_by_role("button", name="Remove Text mining").click()
    assert submitted(page, "one") == []
    box.fill("zzz")
    expect(page.locator(".picker .help").first).to_contain_text("No concept fits")
