import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from curation.records import decisions
from ingest.graph.index.upkeep import catch_up
from ingest.models.overrides import NodeOverride
from tests.fixtures.catalogue import ACT
from vocabularies.models import Concept

API = "/api/v1/records/"
PAGES = [
    "/records/",
    "/records/?q=2023",
    "/records/record/?id=c1",
    "/review/conflicts/",
    "/sheet/duplicates/",
    "/graph/",
    "/graph/node/?id=c1",
]


def add(catalogue, rows):
    catalogue.edit("courses.csv", "c4,First", f"{rows}\nc4,First")
    catalogue.ingest()


@pytest.fixture
def doubtful(ingested):
    add(ingested, 'c1,Reading at a distance,1999,misc,,,gone\nc5,"Names, finding",2022,,,,')
    return ingested


def test_pages_of_an_empty_portal(viewer_client):
    for url in PAGES:
        assert viewer_client.get(url).status_code == (404 if "id=" in url else 200)


def test_a_record_traces_each_value(doubtful, viewer_api, viewer_client):
    record = viewer_api.get(API + "record/", {"id": "c1"}).json()
    values = {(p["name"], v["value"]): v for p in record["properties"] for v in p["values"]}
    assert {key: value["status"] for key, value in values.items() if key[0] in ("year", "activity")} == {
        ("year", "1999"): "shown",
        ("year", "2021"): "outvoted",
        ("activity", ACT + "analysing"): "shown",
        ("activity", "misc"): "ignored",
    }
    [origin] = values["activity", "misc"]["origins"]
    assert origin["rule"] == "Key rule “misc” in table activities"
    assert (origin["place"]["source"], origin["place"]["row"]) == ("courses", 5)
    assert [(edge["relation"], edge["outgoing"], edge["id"]) for edge in record["edges"]] == [
        ("taught_by", True, "team:Text lab"),
        ("follows", False, "c2"),
        ("follows", False, "c4"),
    ]
    assert [edge["end"] for edge in record["waiting_edges"]] == ["gone"]
    page = viewer_client.get("/records/record/?id=c1").text
    for text in ("No Course has this id yet.", "Topic Model", "row 5", "outvoted", "Finding names"):
        assert text in page
    assert "Correct" not in page


def test_text_from_a_source_stays_text(ingested, curator_client):
    add(ingested, "javascript:alert(1),<b>x</b>,,,,,c1\nc8,javascript:alert(2),,,,,\nc9,<b>x</b>,,,,,")
    decisions.correct(None, "c9", "summary", ["<b>y</b>"])
    for url in [*PAGES, "/records/record/?id=javascript:alert(1)", "/records/record/?id=c8"]:
        page = curator_client.get(url).text
        assert 'href="javascript' not in page
        assert "<b>" not in page


def test_queries_do_not_grow_with_the_records(doubtful, curator_client):
    def counts():
        for url in PAGES:
            curator_client.get(url)
            with CaptureQueriesContext(connection) as queries:
                assert curator_client.get(url).status_code == 200
            yield len(queries)

    few = list(counts())
    add(doubtful, "\n".join(f"e{n // 2},Twin {n // 4},{2020 + n % 4},ner,k{n},T{n},c1" for n in range(12)))
    assert all(now <= before for now, before in zip(counts(), few, strict=True))


def test_a_concepts_page_lists_its_records(ingested, viewer_client):
    concept = Concept.objects.get(uri=ACT + "analysing")
    page = viewer_client.get(f"/records/of-concept/{concept.pk}/").text
    assert "First scripts" in page
    assert "Finding names" not in page


def test_a_page_shows_progress_while_it_indexes(ingested, viewer_client, viewer_api, monkeypatch):
    monkeypatch.setattr("curation.records.views.index_progress.PATIENCE", -1)
    monkeypatch.setattr("curation.records.api.PATIENCE", -1)
    assert "Indexing the latest changes" in viewer_client.get("/records/").text
    assert viewer_api.get(API).status_code == 503
    assert "Text lab" in viewer_client.get("/records/record/?id=c1").text
    catch_up()
    assert viewer_client.get("/records/indexing/", headers={"HX-Request": "true"})["HX-Refresh"] == "true"


def test_viewers_cannot_decide(ingested, viewer_client, viewer_api):
    assert viewer_client.post("/records/decide/", {"action": "hide", "id": "c1"}).status_code == 403
    assert viewer_client.post("/records/correct/?id=c1&property=year", {"value": "1"}).status_code == 403
    assert viewer_api.post(API + "decisions/", {"action": "hide", "ids": ["c1"]}).status_code == 403
    assert not NodeOverride.objects.exists()


def test_reviewing_through_the_api(doubtful, curator_api):
    [conflict] = curator_api.get(API + "conflicts/").json()["results"]
    assert [value["value"] for value in conflict["property"]["values"]] == ["1999", "2021"]
    [group] = curator_api.get(API + "duplicates/").json()["results"]
    assert (group["size"], group["ids"]) == (2, ["c2", "c5"])
    for body, status in [
        ({"action": "correct", "ids": ["c1"], "property": "year", "values": ["2021"]}, 201),
        ({"action": "distinguish", "ids": ["c2", "c5"]}, 201),
        ({"action": "distinguish", "ids": ["c2", "c5"]}, 409),
        ({"action": "hide", "ids": []}, 400),
        ({"action": "merge", "ids": ["c2"]}, 400),
        ({"action": "burn", "ids": ["c2"]}, 400),
        ([], 400),
    ]:
        assert curator_api.post(API + "decisions/", body).status_code == status, body
    assert curator_api.get(API + "conflicts/").json()["count"] == 0
    assert curator_api.get(API + "duplicates/").json()["count"] == 0
    assert curator_api.get(API + "counts/").json()["types"] == {"Course": 5, "Team": 2}
    assert curator_api.get(API, {"q": "old", "source": "courses"}).json()["results"] == [
        {"id": "c3", "name": "Old maps online", "type": "Course", "sources": ["courses"]}
    ]
    assert curator_api.get(API, {"concept": "nothing"}).status_code == 400


def test_curating_records_in_a_browser(page, axe, doubtful):
    page.goto("/review/conflicts/")
    axe(page)
    page.get_by_role("button", name="Pick 2021").click()
    page.get_by_text("No conflicts").wait_for()
    page.get_by_role("link", name="Duplicates").click()
    axe(page)
    page.get_by_role("checkbox", name="Finding names").check()
    page.get_by_role("button", name="Apply…").click()
    page.get_by_role("button", name="Apply", exact=True).click()
    page.get_by_text("No such duplicates wait").wait_for()

    page.goto("/graph/")
    axe(page)
    page.locator("svg.picture a", has_text="Course").click()
    axe(page)
    page.get_by_role("link", name="Reading at a distance").click()
    page.get_by_role("link", name="Correct activity").click()
    page.get_by_role("combobox").fill("Publishing")
    page.get_by_role("option", name="Publishing").click()
    page.get_by_role("button", name="Save").click()
    page.get_by_text("set by a curator").wait_for()
    page.get_by_role("button", name="Merge with…").click()
    page.get_by_label("Find the other record").fill("old maps")
    page.get_by_role("checkbox", name="Old maps online").check()
    page.get_by_role("button", name="Merge", exact=True).click()
    page.get_by_role("button", name="Separate c3").wait_for()
    page.set_viewport_size({"width": 375, "height": 700})
    axe(page)
    page.get_by_role("link", name="Neighbourhood").click()
    axe(page)
    page.locator("svg.picture a", has_text="Text lab").click()
    page.get_by_role("heading", name="Text lab").wait_for()
    graph = doubtful.graph()
    assert graph.records() == {"c1", "c2", "c4", "team:Text lab", "team:Map room"}
    assert (graph.nodes["c1"]["year"], ("activity", "Publishing") in graph.links("c1")) == (2021, True)
