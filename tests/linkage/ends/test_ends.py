"""Missing ends: listing them, suggestions, and decisions on them."""

import csv
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from playwright.sync_api import expect

from curation.records import decisions
from ingest.graph.index.upkeep import catch_up
from ingest.models import EndOverride, Source
from mappings.history import log
from mappings.models import Decision
from projects.folders.dump import dump_project
from projects.folders.load import load_project
from tests.fixtures.genes import BINDINGS
from tests.ingest.graph.library import read


@pytest.fixture
def decide(bindings, curator_api, django_capture_on_commit_callbacks):
    """`decide(BCRP="ABCG2", NR="")` points one end at a record and ignores another."""

    def post(show="missing", status=201, **ends):
        actions = {"": "ignore", None: "reopen"}
        rows = [
            {"value": end, "action": actions.get(id, "point"), "record": id or ""} for end, id in ends.items()
        ]
        with django_capture_on_commit_callbacks(execute=True):
            response = curator_api.post(f"/api/v1/sheets/ends/?show={show}", {"rows": rows}, format="json")
        assert response.status_code == status, response.content
        return response.json()

    return post


def listed(api, query=""):
    return {each["value"]: each for each in api.get(f"/api/v1/edges/missing-ends/?{query}").json()["results"]}


def bound():
    return {(start, end) for start, relation, end in read()[1] if relation == "binds"}


def waiting():
    return Source.objects.get(name="bindings").published.waiting_edges


def test_each_end_is_listed_once_with_what_it_may_mean(bindings, viewer_api, viewer_client):
    ends = listed(viewer_api)
    assert {text: (each["edges"], each["action"], each["record"]) for text, each in ends.items()} == {
        "NR": (3, "ignore", ""),
        "BCRP": (2, "point", "ABCG2"),
        "hgnc:slc2a9": (1, "point", "SLC2A9"),
        "Urate carier": (1, "point", "SLC2A9"),
        "IFITM2": (1, "ignore", ""),
    }
    assert next(iter(ends)) == "NR"
    assert (ends["BCRP"]["reason"], ends["Urate carier"]["by"]) == ("Its alias is “BCRP”", "match")
    assert [each["id"] for each in ends["IFITM2"]["suggestions"]] == ["IFITM3"]
    assert ends["IFITM2"]["confidence"] < ends["Urate carier"]["confidence"] < ends["BCRP"]["confidence"]
    assert listed(viewer_api, "source=studies") == {}
    run = Source.objects.get(name="bindings").published
    for address in (
        run.get_absolute_url(),
        reverse("projects:dashboard-graph"),
        "/records/record/?id=IFITM3",
    ):
        assert "/sheet/ends/" in viewer_client.get(address).text
    assert "2 values in the queue" in viewer_client.get("/sheet/ends/").text


def test_a_decision_takes_effect_at_once_lasts_and_can_be_undone(bindings, decide, curator_api, tmp_path):
    assert (bound(), waiting()) == (set(), 7)
    decide(BCRP="ABCG2", NR="", **{"Urate carier": "SLC2A9"})
    decision, pointed = Decision.objects.latest("id"), {("IFITM3", "ABCG2"), ("ABCG2", "SLC2A9")}
    assert (bound(), waiting()) == (pointed, 2)
    assert listed(curator_api).keys() == {"hgnc:slc2a9", "IFITM2"}

    # A later row follows the decision, and a record that arrives with the id does not end it.
    bindings.write("bindings.csv", f"{BINDINGS}SLC2A9,BCRP,\n")
    bindings.edit("genes.csv", "IFITM3,", "NR,Nitrate reductase,\nIFITM3,")
    bindings.ingest("genes")
    assert bindings.ingest("bindings").waiting_edges == 2
    assert bound() == pointed | {("SLC2A9", "ABCG2")}

    dump_project(tmp_path / "dump")
    stored = set(EndOverride.objects.values_list("by", "type", "text", "node"))
    log.undo(None, decision)
    assert bound() == {("IFITM3", "NR"), ("NR", "SLC2A9")}
    Decision.objects.filter(undoes=decision).delete()
    Decision.objects.all().delete()
    load_project(tmp_path / "dump")
    assert set(EndOverride.objects.values_list("by", "type", "text", "node")) == stored


def test_an_end_follows_its_record_and_is_missing_again_without_it(bindings, decide, curator_api):
    decide(BCRP="SLC2A9")
    merge = decisions.merge(None, ["ABCG2", "SLC2A9"])
    assert bound() == {("IFITM3", "ABCG2")}
    log.undo(None, merge)
    decisions.hide(None, "SLC2A9")
    assert bound() == set()
    assert "A curator pointed it at SLC2A9. A curator has hidden" in listed(curator_api)["BCRP"]["obstacle"]
    decide(BCRP="ABCG2")
    assert listed(curator_api, "show=decided")["BCRP"]["record"] == "ABCG2"
    decide("decided", BCRP=None)
    assert not EndOverride.objects.exists()


def test_an_end_cannot_point_at_nothing_or_at_another_type(bindings, decide):
    bindings.write(
        "sources/known.yaml", "fetch: {file: known.csv}\nnodes: {disease: {type: Disease, id: id}}"
    )
    bindings.write("known.csv", "id\nd1\n")
    bindings.load()
    bindings.ingest("known")
    refusal = str(decide(status=409, BCRP="d1", NR="nobody"))
    assert "has the type Disease, not Gene" in refusal
    assert "No record has the id 'nobody'" in refusal


def test_the_sheet_goes_to_a_spreadsheet_and_back(bindings, curator_client):
    catch_up()
    text = curator_client.get("/sheet/ends/download/csv/").getvalue().decode("utf-8-sig")
    rows = {row["value"]: row for row in csv.DictReader(io.StringIO(text))}
    assert (rows["BCRP"]["record"], "concepts" in rows["BCRP"]) == ("ABCG2", False)
    edited = text.replace("point,ABCG2", "point,SLC2A9")
    file = SimpleUploadedFile("ends.csv", edited.encode())
    preview = curator_client.post("/sheet/ends/upload/", {"file": file})
    curator_client.post("/sheet/ends/apply/", {"version": preview.context["version"], "file": "1"})
    assert bound() == {("IFITM3", "SLC2A9")}


def test_a_curator_points_an_end_at_a_record_found_by_search(page, bindings, axe):
    page.goto("/sheet/ends/")
    row = page.get_by_role("row").filter(has=page.get_by_role("link", name="IFITM2", exact=True))
    row.get_by_role("checkbox").focus()
    page.keyboard.press("m")
    page.get_by_label("Record", exact=True).fill("mxr")
    expect(page.get_by_role("option", name="Urate exporter")).to_be_visible()
    axe(page)
    page.keyboard.press("Enter")
    expect(row.get_by_role("checkbox")).to_be_checked()
    page.locator("#apply").click()
    page.get_by_role("dialog").get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Point the end “IFITM2” at ABCG2")).to_be_visible()
    assert bound() == {("IFITM3", "ABCG2")}
