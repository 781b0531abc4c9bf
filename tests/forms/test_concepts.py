from playwright.sync_api import expect

from mappings.own_concepts.edits import edit_concept
from tests.fixtures.catalogue import KEYWORDS as K
from tests.forms.support import submits
from tests.mappings.own_concepts.conftest import keywords as keywords
from tests.mappings.own_concepts.keywords import state
from tests.mappings.own_concepts.test_sheets import edited
from vocabularies.models import Concept

HOME = "/vocabularies/sshoc-keyword/"


@submits("curation/concepts/dialog.html")
def test_selecting_concepts_to_move_merge_and_deprecate(visit, keywords, curator, axe):
    tab = visit(curator).open(HOME)
    page, keys = tab.page, tab.page.keyboard
    page.get_by_label("Select Python").focus()
    keys.press("Shift+ArrowDown")
    tab.sees("2 selected", "#selection")
    axe(page)
    keys.press("v")
    expect(page.get_by_role("combobox")).to_be_focused()
    keys.type("Thin")
    page.get_by_role("option", name="Things").wait_for()
    keys.press("Enter")
    tab.sees("broader: Things", "dialog:modal")
    axe(page)
    keys.press("Enter")
    tab.sees("Move “Python” and “Snakes” under “Things”", "#toasts")
    expect(page.locator("#selection")).to_be_hidden()

    page.get_by_label("Select Things").focus()
    keys.press("ArrowRight")
    page.get_by_label("Select Maps").check()
    tab.open("/concepts/?q=chart").tick("Select Charts").press("Merge…").sees(
        "Merge 2 concepts", "dialog:modal"
    )
    tab.tick("Charts (").sees("1 use in records follows", "dialog:modal")
    # A colleague's edit makes it another decision than the one that was shown.
    edit_concept(None, Concept.objects.get(uri=K + "maps"), {"synonyms": ["sheets"]}, "en", None)
    tab.press("Merge").sees("Check it, and confirm again", "dialog:modal")
    tab.press("Merge").sees("Merge “Maps” into “Charts”", "#toasts")

    tab.open(Concept.objects.get(uri=K + "things").get_absolute_url()).press("Move…").pick("Atlases")
    tab.sees("cannot go under itself", "dialog:modal").press("Cancel")
    tab.tick("Select Python").press("Deprecate…").sees(
        "2 uses in records will be matched again", "dialog:modal"
    ).press("Deprecate")
    tab.sees("Deprecate “Python”", "#toasts").press("Undo").sees("Undone")
    assert not state("python")["deprecated"]


@submits("curation/concepts/sheet.html")
def test_a_sheet_goes_out_and_comes_back(visit, keywords, curator, axe):
    tab = visit(curator).open(HOME)
    text = tab.download("CSV")
    tab.page.get_by_role("link", name="Import the edited sheet").click()
    tab.fill(file=("keywords.csv", text)).sees("No difference")
    edit_concept(None, Concept.objects.get(uri=K + "charts"), {"label": "Diagrams"}, "en", None)
    edits = {"charts": {"label (en)": "Graphs"}, "topic+model": {"label (en)": "Topic model"}}
    tab.fill(file=("edited.csv", edited(text.encode(), edits, deleted=["snakes"]).decode()))
    tab.sees("have changed in the portal").sees("1 changed")
    tab.tick("Overwrite them").sees("2 changed").tick("Remove the concepts").sees("1 removed")
    axe(tab.page)
    tab.press("Apply").sees("Import edited.csv", "#toasts").sees("Graphs").misses("Snakes")
    tab.press("Undo").sees("Snakes", "main")
