import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from curation.cleaning import sheets
from curation.records import decisions, identity, override_changes
from ingest.graph.index.upkeep import catch_up
from ingest.graph.part import Part
from ingest.models import Distinction, Run
from ingest.runs.publication import roll_back
from kgportal.jobs import runner
from linkage import comparing, matching
from linkage.duplicates import search
from linkage.models import Comparison, DuplicateGroup
from mappings.history.log import decide, undo
from mappings.models import Decision
from mappings.schema.declarations import declarations
from tests.linkage.papers import PAIRS, PAPERS, PRESS, WEB, papers_in, row

API, SHEET = "/api/v1/records/duplicates/", "/api/v1/sheets/duplicates/"


@pytest.fixture
def papers(catalogue):
    return papers_in(catalogue)


@pytest.fixture
def calls(monkeypatch):
    """The records and answers of each call of the engine."""
    made, match = [], matching.match
    monkeypatch.setattr(matching, "match", lambda *given: made.append(given[:2]) or match(*given))
    return made


def groups(api, **query):
    response = api.get(API, {"least": 0.5, **query})
    assert response.status_code == 200, response.text
    return sorted(each["ids"] for each in response.json()["results"])


def answer(api, answers):
    """Apply the sheet's rows, by the number of their paper."""
    rows = [{"value": PAPERS[number][0], **said} for number, said in answers.items()]
    response = api.post(SHEET, {"rows": rows}, format="json")
    assert response.status_code == 201, response.text
    return Decision.objects.latest("pk")


def test_groups_come_with_confidence_and_reasons_and_nothing_merges(papers, viewer_api, viewer_client):
    assert groups(viewer_api) == PAIRS
    listed = viewer_api.get(API).json()["results"]
    assert [each["confidence"] for each in listed] == sorted((e["confidence"] for e in listed), reverse=True)
    assert all(each["size"] == len(each["ids"]) and each["reasons"] for each in listed)
    assert groups(viewer_api, id="w03") == [["p03", "w03"]]
    assert viewer_api.get(API, {"least": "2"}).status_code == 400
    assert not Part(["w03"]).node("w03").merged
    assert "?id=w03" in viewer_client.get("/records/record/?id=p03").text
    assert "Likely duplicates" not in viewer_client.get("/records/record/?id=p20").text
    assert "<strong>12</strong>" in viewer_client.get("/review/duplicates/count/").text


def test_a_run_brings_only_its_new_groups(papers, viewer_api, calls):
    papers.run("press", *PRESS, "p50,Alone,,,,,,ann", "p51,Apart,,,,,,bo")
    found = max(each["found"] for each in viewer_api.get(API).json()["results"])
    assert len(calls) == 2
    papers.run("web", *WEB[1:], row("w20", 20))
    assert groups(viewer_api, since=found) == [["p20", "w20"]]
    assert groups(viewer_api) == [*PAIRS[1:], ["p20", "w20"]]
    assert [each["value"] for each in viewer_api.get(SHEET, {"show": "new"}).json()["results"]] == [
        PAPERS[20][0]
    ]
    assert len(calls) == 3, "The people have not changed, and are not compared again."


def test_answers_are_one_decision_and_are_learnt_until_it_is_undone(papers, curator_api, calls):
    papers.run("web", *WEB, row("w99", 2))
    assert ["p02", "w02", "w99"] in (before := groups(curator_api))
    said = {
        0: {"action": "merge"},
        1: {"action": "different"},
        2: {"action": "only", "parts": ["p02", "w99"]},
    }
    decision = answer(curator_api, said)
    assert [Part([id]).node(id).ids for id in ("w00", "w01", "w99")] == [
        ("p00", "w00"),
        ("w01",),
        ("p02", "w99"),
    ]
    assert groups(curator_api) == PAIRS[3:]
    records, answers = calls[-1]
    assert answers.same == [("p00", "w00"), ("p02", "w99")]
    assert answers.different == [("p01", "w01"), ("p02", "w02"), ("w02", "w99")]
    assert {"id": "w00", "property": "name", "value": PAPERS[0][0].lower()[:-1]} in records.values.to_pylist()
    undo(None, decision)
    assert groups(curator_api) == before
    assert calls[-1][1] == matching.Answers([], [])


def test_a_row_with_an_id_of_another_group_is_left_out(papers, curator_api):
    papers.run("web", *WEB, row("w99", 2))
    rows = [{"value": PAPERS[2][0], "action": "only", "parts": ["p02", "w07"]}]
    refused = curator_api.post(SHEET, {"rows": rows}, format="json")
    assert (refused.status_code, "no id “w07”" in refused.text) == (409, True)


def test_a_row_that_would_tell_too_many_apart_is_left_out(papers, curator_api, monkeypatch):
    papers.run("web", *WEB, row("w99", 2))
    monkeypatch.setattr(identity, "MOST_PAIRS", 2)
    answer(curator_api, {1: {"action": "different"}, 2: {"action": "different"}})
    assert list(map(str, Distinction.objects.all())) == ["p01 is not w01"]


def test_a_full_sheet_hides_no_type_no_new_group_and_no_records_own(
    papers, curator_api, curator_client, monkeypatch
):
    def listed(**query):
        return curator_api.get(SHEET, query).json()["results"]

    monkeypatch.setattr(sheets, "MOST_ROWS", 4)
    groups(curator_api)
    papers.run("web", *WEB, row("w20", 20, PAPERS[20][0][2:-2]))
    assert [each["value"] for each in listed(show="new")] == [PAPERS[20][0]]
    DuplicateGroup.objects.filter(name=PAPERS[20][0]).update(type="Person", confidence=0.5)
    assert [each["property"] for each in listed()] == ["Work", "Work", "Work", "Person"]
    cut = curator_api.get(API, {"least": 0.5}).json()["results"][-2]
    assert cut["row"] not in [each["id"] for each in listed()]
    key = re.search(r"\?group=(\w+)", curator_client.get("/records/record/", {"id": cut["ids"][0]}).text)[1]
    rows = [{"id": cut["row"], "action": "merge"}]
    assert curator_api.post(f"{SHEET}?group={key}", {"rows": rows}, format="json").status_code == 201
    assert list(Part(cut["ids"]).nodes()[0].ids) == cut["ids"]
    assert curator_api.get(SHEET, {"group": "p01"}).status_code == 400


def test_a_rollback_after_a_broken_comparison_is_compared_anew(papers, viewer_api, monkeypatch):
    groups(viewer_api)
    run = papers.run("web", *WEB[2:], row("w20", 20))
    with monkeypatch.context() as patch:
        patch.setattr(search, "json", None)  # It has deleted groups by the time it needs that.
        assert viewer_api.get(API).status_code == 400
    roll_back(None, run)
    assert groups(viewer_api) == PAIRS


def test_the_flags_of_version_0_1_0_still_keep_namesakes_off_the_list(papers, viewer_api):
    def flag(*ids):
        states = {override_changes.subject_of(id, "distinct"): True for id in ids}
        return decide(None, "distinguish", "Keep them apart", {"record": states})

    papers.run("web", *WEB, row("w20", 20), row("w21", 21))
    together = flag("p00", "w00")
    flag("p20", "p21")
    flag("w20")
    assert groups(viewer_api) == [*PAIRS[1:], ["p21", "w21"]]
    undo(None, together)
    assert PAIRS[0] in groups(viewer_api)


def test_the_engine_gets_concepts_neighbours_and_what_identifies(ingested, viewer_api, calls, admin):
    ingested.edit("project.yaml", "Course: {is_a", "Course: {identified_by: [year], is_a")
    ingested.load()
    groups(viewer_api)
    [courses] = [records for records, _ in calls if "c1" in records.sources["id"].to_pylist()]
    values = {(each["property"], each["value"]) for each in courses.values.to_pylist() if each["id"] == "c1"}
    assert {("activity", "Analysing"), ("taught_by", "team:Text lab"), ("follows (incoming)", "c2")} <= values
    assert [courses.kinds[name] for name in ("activity", "taught_by", "year")] == [
        "concept",
        "neighbour",
        "integer",
    ]
    assert courses.identifying == declarations()["types"]["Course"]["identified_by"] == ["year"]


def test_a_worker_compares_a_large_graph_and_then_rests(papers, viewer_api, viewer_client, monkeypatch):
    for name, value in {
        "QUICK": 5,
        "WITHOUT_WORKER": 5,
        "QUIET": timedelta(0),
        "has_worker": lambda: True,
    }.items():
        monkeypatch.setattr(comparing, name, value)
    catch_up()
    comparing.compare_if_due()
    job = Comparison.objects.get(status="queued")
    waiting = viewer_api.get(API)
    assert (waiting.status_code, waiting["Retry-After"]) == (503, "2")
    run = Run.objects.create(dataset=Run.objects.first().dataset)
    assert runner.run(comparing.Comparisons(), job.pk).message == "It waits for a run."
    run.delete()
    runner.run(comparing.Comparisons(), job.pk)
    assert groups(viewer_api) == PAIRS
    with CaptureQueriesContext(connection) as queries:
        comparing.compare_if_due()
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}

    decisions.merge(None, PAIRS[0])
    decisions.tell_apart(None, PAIRS[1])
    decisions.tell_apart(None, ["p02", "w03"])
    decisions.hide(None, "w04")
    page = viewer_client.get("/sheet/duplicates/")
    assert (page.context["totals"]["rows"], bool(page.context["pending"])) == (len(PAIRS) - 3, True)


def test_a_failure_is_told_and_tried_again_after_a_change(papers, viewer_api, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(matching, "match", lambda *given: 1 / 0)
        assert "ZeroDivisionError" in viewer_api.get(API).text
    decisions.hide(None, "w00")
    assert groups(viewer_api) == PAIRS[1:]


def test_reviewing_in_a_browser(page, axe, papers):
    papers.run("web", *WEB, row("w99", 2))
    page.goto("/review/duplicates/")
    axe(page)
    page.get_by_role("button", name="Take out w02").click()
    expect(page.locator("#sheet-bar")).to_contain_text("1 changed by you")
    page.locator("#tick-all").check()
    expect(page.locator("#sheet-bar")).to_contain_text("12 of 12 ticked")
    page.get_by_role("button", name="Apply…").click()
    page.get_by_role("button", name="Apply", exact=True).click()
    page.get_by_text("No such duplicates wait").wait_for()
    assert (Part(["p02"]).node("p02").ids, Distinction.objects.count()) == (("p02", "w99"), 2)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("[data-row]")).to_have_count(12)
    page.set_viewport_size({"width": 375, "height": 700})
    axe(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
