from playwright.sync_api import expect

from ingest.models import Run
from ingest.runs.execution import execute
from projects.folders.load import load_project
from tests.projects.wizard.support import BOOKS


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def next_step(page, step):
    press(page, "Next")
    page.wait_for_url(f"**/{step}/")


def save_and_run(page):
    press(page, "Save and run")
    page.wait_for_url("**/runs/*/")
    run = execute(Run.objects.get().pk)
    assert run.status == "succeeded", run.error
    return run


def test_the_lessons_become_a_source_with_no_yaml(page, shared, tmp_path, axe):
    files = {
        code: shared / f"data/vocabularies/{code}.ttl" for code in ("tadirah2", "iso-639-3", "discipline")
    }
    lines = "".join(f"  {code}: {{file: '{path}'}}\n" for code, path in files.items())
    (tmp_path / "project.yaml").write_text(
        f"name: Empty\nbase_iri: https://example.org/\nvocabularies:\n{lines}"
    )
    load_project(tmp_path)

    page.goto("/sources/")
    page.get_by_role("link", name="Add the first source").click()
    page.get_by_label("Files", exact=True).set_input_files(shared / "data/programming-historian/lessons.csv")
    next_step(page, "preview")
    expect(page.locator(".profile tr", has_text="language").first).to_contain_text("100% iso-639-3")
    axe(page)
    next_step(page, "mapping")
    next_step(page, "try")
    expect(page.locator(".chip.candidate", has_text="presenting")).to_contain_text("48")
    run = save_and_run(page)

    assert (run.records, run.rejected, run.dropped) == (232, 0, 0)
    assert {each["property"] for each in run.coverage} == {"language", "activity", "keyword"}
    definition = run.version.definition
    assert definition["nodes"]["lesson"]["id"] == {"template": "lesson:{slug}"}
    assert [edge["relation"] for edge in definition["edges"]] == ["author", "original"]


def test_adjusting_a_proposal_on_a_phone_in_the_dark(page_as, curator, catalogue, axe):
    catalogue.load()
    catalogue.write("books.csv", BOOKS)
    page = page_as(curator, viewport={"width": 390, "height": 800}, color_scheme="dark")
    page.goto("/sources/-/new/")
    expect(page.get_by_label("Metadata format")).to_be_hidden()
    page.get_by_label("Files", exact=True).set_input_files(catalogue.folder / "books.csv")
    axe(page)
    next_step(page, "preview")
    next_step(page, "mapping")

    press(page, "Remove pages")
    page.get_by_role("button", name="Pages", exact=True).wait_for()
    kind = page.get_by_role("region", name="Nodes: book").get_by_label("Type", exact=True)
    kind.fill("Volume")
    kind.press("Enter")
    page.locator("li", has_text="from Volume to Person").wait_for()
    page.locator("li", has_text="from Volume to Volume").wait_for()
    axe(page)

    press(page, "Edit as YAML")
    editor = page.get_by_label("The source as YAML")
    text = editor.input_value()
    editor.fill(text.replace("name: Title", "name: Titel"))
    press(page, "Check")
    page.locator("[data-line]").click()
    assert editor.evaluate("e => e.value.slice(e.selectionStart, e.selectionEnd)").strip() == "name: Titel"
    axe(page)
    editor.fill(text)
    next_step(page, "try")
    axe(page)
    save_and_run(page)
    assert catalogue.graph().nodes["book:b1"]["label"] == "Volume"
    for address in ("", "books/", "books/versions/", "books/settings/"):
        page.goto(f"/sources/{address}")
        axe(page)
