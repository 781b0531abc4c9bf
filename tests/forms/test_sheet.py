from tests.forms.support import submits


@submits("curation/sheet/*")
def test_the_sheet(visit, ingested, curator):
    tab = visit(curator).open("/sheet/")
    tab.fill(q="pyth").page.keyboard.press("Enter")
    tab.sees("All 1 row found").press("Change…").pick("Publishing")
    tab.sees("1 changed by you").press("Apply…").sees("Apply 1 row", "dialog:modal").press("Apply")
    tab.sees("Waiting values: map 1", "#toasts")
    assert ("activity", "Publishing") in ingested.graph().links("c4")

    tab.press("Apply a file").fill(file=("mine.csv", "value,action\nmaps,rejekt\n")).press("Preview")
    tab.sees("mine.csv, row 2", "dialog:modal").fill(file=("mine.csv", "value,action\nmaps,reject\n"))
    tab.press("Preview").sees("Apply 1 row of mine.csv", "#dialogs dialog:modal").press("Apply")
    tab.sees("Waiting values: reject 1", "#toasts")
    assert "maps" not in ingested.awaiting()
