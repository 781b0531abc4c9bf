from tests.forms.support import submits


@submits("curation/edits/*", "curation/records/edge*.html", "curation/table/table.html")
def test_editing_records_and_edges(visit, ingested, curator, axe):
    tab = visit(curator)
    tab.page.set_viewport_size({"width": 375, "height": 800})
    tab.page.emulate_media(color_scheme="dark")
    tab.open("/records/?type=Course").press("Edit all").sees("Edit 4 records")
    tab.fill(property="activity").sees("The new concept").pick("Publishing").press("Preview").sees("4 of 4")
    axe(tab.page)
    tab.pick("Analysing").press("Apply to 4").sees("changed since the preview").press("Apply to 4").sees(
        "Undo"
    )
    assert {("activity", "Publishing"), ("activity", "Analysing")} <= ingested.graph().links("c3")

    tab.open("/records/new/").fill(type="Course", name="Hand made", id="c5").press("Create")
    tab.sees("Created by a curator").fill(relation=">follows").press("Add an edge").fill(q="finding")
    tab.tick("Finding names")
    axe(tab.page)
    tab.press("Add the edge").sees("Finding names", "#edges")
    assert ingested.graph().links("c5") == {("follows", "Finding names")}
    tab.open("/records/record/?id=c2").press("Remove: follows, Reading").sees("Removed edges")
    axe(tab.page)
    assert ("c2", "follows", "c1") not in ingested.graph().edges
    tab.press("Put back").misses("Removed edges")
