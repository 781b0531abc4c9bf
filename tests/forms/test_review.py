from ingest.models.search import IndexState
from mappings.models import Rule
from mappings.models.review import Nomination
from tests.fixtures.catalogue import KEYWORDS
from tests.forms.support import submits
from tests.ingest.graph.library import Library
from vocabularies.models import Concept


@submits("curation/review/*")
def test_the_queue(visit, ingested, curator):
    def showing(label):
        return tab.sees(label, "#item:not([inert]) h2")

    ingested.edit("courses.csv", ",maps,", ",,")
    ingested.ingest()
    tab = visit(curator).open("/review/")
    tab.press("Clear 1 unused").misses("Clear 1 unused")
    assert not Concept.objects.filter(uri=KEYWORDS + "maps").exists()
    tab.fill(q="pyth").page.keyboard.press("Enter")
    showing("python").press("Request a concept").sees("from a vocabulary’s owner").press(
        "Add the request"
    ).sees("requested", "#queue")
    assert Nomination.objects.get().value == "python"
    tab.open("/review/?q=presenting")
    showing("presenting").page.locator("#item").get_by_role("button", name="Reject").click()
    tab.sees("Reject “presenting”", "#toasts")
    assert "presenting" not in ingested.awaiting()

    tab.open("/review/owners/").fill(vocabulary="activities").page.wait_for_url("**vocabulary=activities")
    tab.press("Remove the request for python").misses("python")
    assert not Nomination.objects.exists()


@submits("curation/matches/*")
def test_automatic_matches(visit, ingested, curator):
    ingested.edit("courses.csv", "analysing|", "Analysieren|")  # An exact code needs no check.
    ingested.ingest()
    tab = visit(curator).open("/review/matches/")
    tab.fill(q="tagging").press("Search").sees("Entity tagging", "tbody").misses("Analysieren", "tbody")
    tab.press("Override").sees("In records such as", "dialog:modal").pick("Publishing").press("Save")
    tab.sees("Entity tagging", "#toasts")
    assert ("activity", "Publishing") in ingested.graph().links("c2")
    tab.open("/review/matches/").tick("Tick all").press("Confirm the ticked").sees("Confirm", "#toasts")
    rule = Rule.objects.get(table__name__startswith="@courses", value="Analysieren")
    assert rule.concept.label == "Analysing"


@submits(
    "curation/records/merges.html", "curation/records/conflicts.html", "curation/records/pick_for_edge.html"
)
def test_merges_and_the_conflicts_of_edges(visit, catalogue, curator, monkeypatch):
    library = Library(catalogue)
    catalogue.edit("sources/press.yaml", "to: author}", "to: author, properties: {year: year}}")
    catalogue.load()
    library.run("press", *(f"p{n:02},Annals,see website,,{2000 + n % 2},,,ada" for n in range(12)))
    monkeypatch.setattr("ingest.graph.index.totals.FEW_EDGES", 0)
    tab = visit(curator).open("/review/merges/").fill(q="elsewhere").press("Filter").sees("No value matches")
    tab.open("/review/merges/").press("Merge all 12").sees("No merge waits")
    assert catalogue.graph().records() == {"p00", "ada"}
    tab.open("/review/conflicts/").press("Compare them now")
    tab.page.locator("section", has_text="by →").get_by_role("button", name="Pick 2001").click()
    tab.misses("by →")
    assert catalogue.graph().edges["p00", "by", "ada"]["year"] == 2001


@submits(
    *(f"curation/records/{name}.html" for name in ("correct", "pick", "record", "values")),
    "curation/browser/*",
)
def test_records(visit, catalogue, curator, monkeypatch):
    def node(id):
        return catalogue.graph().nodes.get(id)

    library = Library(catalogue)
    library.run("press", "p1,Old maps,,,2001,12,,ann", "p2,Old maps,,,2002", "p3,New charts")
    library.run("web", "p1,Old maps,,,1999")
    monkeypatch.setattr("ingest.graph.index.totals.FEW_EDGES", 0)
    tab = visit(curator).open("/graph/").press("Count them now").misses("Count them now")
    assert IndexState.get().edge_counts == [["by", "Paper", "Person", 1]]
    tab.fill(q="charts").press("Search").sees("New charts", "main").misses("Old maps")
    tab.fill(q="maps").press("Search").sees("Old maps", "main").misses("New charts")

    tab.open("/records/record/?id=p1").press("Pick 1999").sees("Undo")
    assert node("p1")["year"] == 1999
    tab.press("Restore year").misses("Restore")
    assert node("p1")["year"] == 2001
    tab.fill(property="abstract").press("Add a value").fill(value="On maps.").press("Save").sees("On maps.")
    assert node("p1")["abstract"] == "On maps."
    tab.press("Hide…").press("Hide").sees("Show it again")
    assert node("p1") is None
    tab.press("Show it again").sees("Merge with…")

    tab.press("Merge with…").fill(q="charts").page.keyboard.press("Enter")
    tab.tick("New charts").press("Merge").sees("Merged from")
    assert node("p3") is None
    tab.press("Separate p3").misses("Merged from")
    assert node("p3")["name"] == "New charts"
