from dataclasses import replace

import pytest

from curation.recommendations.hiding import hiding
from curation.review.sheet import QueueSheet
from curation.sheet.applying import apply_rows
from curation.sheet.kinds import Answer
from ingest.models import Run
from mappings.history.log import undo
from mappings.models import Decision, Field
from tests.curation.sheet.conftest import ADDRESS, Shelf
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to


@pytest.fixture
def with_old_keywords(catalogue):
    """`Entity taggings` is an old keyword, and two courses have it as their activity."""
    catalogue.write("keywords.csv", "label\nEntity taggings\nKnitting\n")
    catalogue.edit(
        "project.yaml", "vocabularies:\n", "vocabularies:\n  sshoc-keyword: {file: keywords.csv}\n"
    )
    catalogue.edit("courses.csv", "studying", "studying|Entity taggings|Knitting|Weaving")
    catalogue.load()
    catalogue.ingest()
    return catalogue


def test_a_value_hides_behind_a_keyword_that_nobody_chose_for_it(with_old_keywords, curator):
    map_to(curator, [KEYWORDS + "weaving"], [KEYWORDS + "concept/knitting"])
    assert sorted(hiding().values_list("text", flat=True)) == ["Entity taggings", "Knitting"]


def test_coverage_in_the_intended_vocabulary_is_shown_apart(with_old_keywords, viewer_client, viewer_api):
    run = Run.objects.get(dataset__name="courses")
    fields = {each["property"]: each for each in viewer_api.get(f"/api/v1/runs/{run.pk}/").data["coverage"]}
    assert fields["activity"]["intended"] == fields["activity"]["matched"] - 2
    assert fields["keyword"]["intended"] == fields["keyword"]["matched"]
    share = f"{fields['activity']['intended'] / fields['activity']['values']:.0%}"
    for page in ("/", "/sources/courses/", "/tables/"):
        assert f"{share}&nbsp;intended" in viewer_client.get(page).text
    assert "2 matched outside the intended vocabulary" in viewer_client.get(run.get_absolute_url()).text
    field = Field.objects.get(property__name="activity", mapping__name="courses")
    assert f"{share} in the intended vocabulary" in viewer_client.get(f"/tables/-/fields/{field.pk}/").text


def test_its_recommendation_is_carried_out_through_the_api(with_old_keywords, curator_api):
    def listed():
        return curator_api.get("/api/v1/recommendations/?q=taggings").json()["results"]

    (advice,) = listed()
    values = [{"property": advice["property"], "value": advice["value"]}]
    verdict = {"action": advice["action"], "concepts": advice["concepts"], "values": values}
    done = curator_api.post("/api/v1/decisions/", verdict, format="json")
    assert (done.status_code, listed()) == (201, [])
    assert ("c4", "activity", ACT + "ner") in with_old_keywords.graph().edges
    assert curator_api.post("/api/v1/decisions/", verdict, format="json").status_code == 409
    curator_api.post(f"/api/v1/decisions/{done.json()['id']}/undo/")
    assert [each["concepts"] for each in listed()] == [advice["concepts"]]


def test_it_is_ticked_and_applied_on_the_page(with_old_keywords, curator):
    shelf = Shelf(with_old_keywords, curator)
    assert "now “Entity taggings” of sshoc-keyword" in shelf.client.get(ADDRESS).text
    shelf.mark("tick", "Entity taggings")
    shelf.apply()
    assert ("c4", "activity", ACT + "ner") in with_old_keywords.graph().edges
    assert "Entity taggings" not in shelf.client.get(ADDRESS).text
    undo(curator, Decision.objects.first())
    assert "1 of" in shelf.client.get(ADDRESS).text
    assert shelf.ticked() == {"Entity taggings": "map"}


def test_it_comes_onto_the_sheet_and_an_undo_brings_it_back(with_old_keywords, curator, viewer_client):
    def rows():
        assert not QueueSheet().pending()
        return {row.subject: row for row in QueueSheet().rows()}

    def linked():
        return with_old_keywords.graph().links("c4")

    row = rows()["Entity taggings"]
    assert row.answer == Answer("map", (ACT + "ner",))
    assert "Knitting" not in rows()
    assert viewer_client.get("/").context["remaining"].rows == len(rows())
    before = linked()

    decision = apply_rows(curator, QueueSheet(), [row], "").decision
    assert before - linked() == {("keyword", "Entity taggings")}
    assert "Entity taggings" not in rows()
    undo(curator, decision)
    assert linked() == before

    apply_rows(curator, QueueSheet(), [replace(rows()["Entity taggings"], answer=Answer("approve"))], "")
    assert "Entity taggings" not in rows()
    assert linked() == before
