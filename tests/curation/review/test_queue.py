from urllib.parse import urlencode

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from curation.recommendations import upkeep
from curation.review.facets import FacetCounts
from curation.review.filters import Filter
from ingest.models import Run
from kgportal.models import Project
from mappings.history.log import undo
from mappings.models import Decision, Nomination
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import reject
from vocabularies.models import Concept

HTMX = {"HX-Request": "true"}


def listed(client, **query):
    return [(item.label, item.uses) for item in client.get("/review/", query).context["items"]]


def key(text):
    return f"c{Concept.objects.get(key=text).pk}"


def confirm(client, preview, **more):
    data = {"action": preview["action"], "fingerprint": preview["fingerprint"], **more}
    for name, value in preview["passed_on"]:
        data.setdefault(name, []).append(value)
    return client.post("/review/decide/", data, headers=HTMX)


def test_candidates_and_values_are_one_queue_with_the_most_used_first(backlog, viewer_client):
    found = listed(viewer_client)
    assert [uses for _, uses in found] == [3, 3, 2, 2, 2, 1, 1, 1, 1]
    assert ("Mapping", 2) in found
    assert listed(viewer_client, order="label")[0] == ("Mapping", 2)
    assert [label for label, _ in listed(viewer_client, order="score")[:2]] == ["publishing", "Mapping"]


def test_filters(backlog, viewer_client):
    cases = [
        ({"q": "Topic-M"}, {"Topic Model"}),
        ({"source": "tools"}, {"python", "tokenised", "Mapping"}),
        ({"source": "tools", "property": "activity"}, {"Mapping"}),
        ({"run": Run.objects.get(dataset__name="tools").pk}, {"python", "tokenised", "Mapping"}),
        ({"use": "2", "property": "activity"}, {"presenting", "Mapping"}),
        ({"kind": "variants"}, {"tokenised", "tokenization"}),
        ({"kind": "exact"}, {"publishing"}),
        ({"kind": "ambiguous", "score": "possible"}, {"Mapping"}),
        ({"source": "gone"}, set()),
    ]
    for query, labels in cases:
        assert {label for label, _ in listed(viewer_client, **query)} == labels, query


def test_values_that_differ_by_a_number_are_found_together(backlog, viewer_client):
    backlog.edit("courses.csv", "OCR, HTR", "3 languages|ca. 1,200 languages|many languages|C# (2)")
    backlog.ingest()
    family = viewer_client.get("/review/", {"q": "3 lang"}).context["detail"].family
    assert listed(viewer_client, q=family) == [("3 languages", 1), ("ca. 1,200 languages", 1)]
    assert listed(viewer_client, q="c# (") == [("C# (2)", 1)]


@pytest.mark.parametrize("query", [{}, {"source": "tools"}, {"property": "keyword", "use": "2"}, {"q": "p"}])
def test_each_count_of_a_facet_is_what_choosing_it_finds(backlog, query):
    upkeep.keep_up()
    options = [
        (facet.name, each) for facet in FacetCounts(Filter.read(query)).facets() for each in facet.options
    ]
    assert len(options) > 6
    for name, option in options:
        found = Filter.read(query | {name: option.value})
        assert found.candidates().count() + found.values().count() == option.items, (name, option)


def test_an_item_shows_its_origins_examples_variants_and_suggestions(backlog, curator_client, curator):
    detail = curator_client.get("/review/", {"at": key("tokenised")}).context["detail"]
    assert {origin.term.field.mapping.name for origin in detail.origins} == {"courses", "tools"}
    assert {example.id for example in detail.examples} == {"c5", "t1"}
    assert [variant.label for variant in detail.variants] == ["tokenization"]
    choices = curator_client.get("/review/", {"kind": "ambiguous"}).context["detail"].suggestions
    assert {each.concept.uri for each in choices[:2]} == {ACT + "cartography", ACT + "alignment"}
    reject(curator, [KEYWORDS + "maps"])
    assert "no longer awaits review" in curator_client.get(f"/review/items/{key('maps')}/").text


def test_a_whole_filter_shows_the_exact_count_and_is_undone_as_one(backlog, curator_client, curator):
    before = backlog.graph()
    preview = curator_client.get("/review/preview/", {"action": "reject", "filter": "source=tools"}).context
    # Their uses add up to 7.
    assert (preview["size"], preview["reach"]) == (3, "5 records")
    assert confirm(curator_client, preview).status_code == 200
    assert listed(curator_client, source="tools") == []
    undo(curator, Decision.objects.get(author="curator"))
    assert backlog.graph() == before


def test_a_preview_counts_a_record_once_however_many_of_the_values_it_has(backlog, curator_client):
    preview = curator_client.get("/review/preview/", {"action": "reject", "filter": "source=tools"})
    assert "<strong>5 records" in preview.text


def test_a_preview_that_the_queue_has_overtaken_is_refused(backlog, curator_client, admin):
    preview = curator_client.get("/review/preview/", {"action": "approve", "filter": ""}).context
    assert (preview["size"], preview["left_out"]) == (8, 1)
    reject(admin, [KEYWORDS + "maps"])
    assert confirm(curator_client, preview).status_code == 409
    assert len(backlog.awaiting()) == 7


def test_exact_matches_are_accepted_at_once(backlog, curator_client):
    assert "Accept 1 exact match" in curator_client.get("/review/facets/").text
    preview = curator_client.get("/review/preview/", {"action": "exact", "filter": ""}).context
    confirm(curator_client, preview)
    assert ("activity", "Publishing") in backlog.graph().links("c5")


def test_a_proposal_leaves_the_item_in_the_queue_and_says_so(backlog, curator_client):
    Project.objects.update(needs_approval=True)
    answer = curator_client.post("/review/decide/", {"action": "reject", "item": key("maps")}, headers=HTMX)
    assert "Proposed to the admins" in answer.text
    page = curator_client.get("/review/", {"q": "maps"}).text
    assert "Your decisions are proposals" in page
    assert "curator has proposed: Reject" in page


def test_notes_for_an_owner_are_listed_exported_and_removed(backlog, curator_client):
    data = {"action": "nominate", "item": key("presenting"), "vocabulary": "activities", "note": "=talks"}
    curator_client.post("/review/decide/", data)
    assert "=talks" in curator_client.get("/review/owners/").text
    export = b"".join(curator_client.get("/review/owners/export/?vocabulary=activities")).decode()
    assert "activities,presenting,'=talks,3,courses,curator," in export
    curator_client.post(f"/review/owners/{Nomination.objects.get().pk}/remove/")
    assert not Nomination.objects.exists()


def test_unused_candidates_are_not_cleared_under_a_run(backlog, curator_client):
    backlog.edit("courses.csv", ",maps,", ",,")
    run = backlog.ingest()
    assert "Clear 1 unused" in curator_client.get("/review/").text
    Run.objects.filter(pk=run.pk).update(status="held")
    assert curator_client.post("/review/clear/", headers=HTMX).status_code == 409
    Run.objects.filter(pk=run.pk).update(status="succeeded")
    curator_client.post("/review/clear/")
    assert not Concept.objects.filter(key="maps").exists()


def test_bad_requests_and_viewers_are_refused(backlog, curator_client, viewer_client):
    body = {"action": "reject", "item": key("maps")}
    assert viewer_client.post("/review/decide/", body).status_code == 403
    assert "data-bulk" not in viewer_client.get("/review/").text
    for path in ("?run=x", "?use=3", "items/x1/", "preview/?action=keep", "preview/?action=reject"):
        assert curator_client.get(f"/review/{path}").status_code == 400, path
    for wrong in ({"field": "0"}, {"action": "map"}, {"action": "map", "concepts_text": "nothing"}):
        assert curator_client.post("/review/decide/", body | wrong, headers=HTMX).status_code == 400
    unseen = {"action": "reject", "filter": urlencode({"q": "maps"})}
    assert curator_client.post("/review/decide/", unseen, headers=HTMX).status_code == 409
    assert "maps" in backlog.awaiting()


def test_a_longer_queue_takes_no_more_queries(backlog, curator_client):
    def queries(path):
        curator_client.get(path)
        with CaptureQueriesContext(connection) as captured:
            curator_client.get(path)
        return len(captured)

    paths = [f"/review/?at={key('maps')}", "/review/facets/", "/api/v1/candidates/"]
    few = list(map(queries, paths))
    backlog.edit("courses.csv", "OCR, HTR", "|".join(f"topic {n}" for n in range(20)))
    backlog.ingest()
    assert list(map(queries, paths)) == few


def test_a_long_queue_is_scored_by_a_task_in_slices(sent, backlog, viewer_client, monkeypatch):
    monkeypatch.setattr(upkeep, "AT_ONCE", 3)
    for _ in range(2):
        assert "10 values have yet to be scored" in viewer_client.get("/review/").text
    assert len(sent) == 1
    while sent:
        sent.pop()()
    assert "yet to be scored" not in viewer_client.get("/review/").text
    assert len(listed(viewer_client, kind="variants")) == 2


def test_the_api_lists_candidates_and_waiting_values(backlog, viewer_api):
    found = viewer_api.get("/api/v1/candidates/").json()
    assert [each["occurrences"] for each in found["results"]] == [3, 3, 2, 2, 1, 1, 1, 1]
    origin = {"source": "courses", "field": "course.activity", "property": "activity", "value": "presenting"}
    place = {"occurrences": 3, "run": Run.objects.get(dataset__name="courses").pk, "record": "courses.csv:2"}
    assert viewer_api.get("/api/v1/candidates/?q=PRESENT").json()["results"] == [
        {
            "uri": KEYWORDS + "presenting",
            "label": "presenting",
            "vocabulary": "sshoc-keyword",
            "occurrences": 3,
            "origins": [origin | place],
        }
    ]
    (value,) = viewer_api.get("/api/v1/waiting-values/").json()["results"]
    assert (value["value"], value["state"], value["occurrences"]) == ("Mapping", "ambiguous", 2)
    assert set(value["choices"]) == {ACT + "cartography", ACT + "alignment"}
    assert viewer_api.get("/api/v1/candidates/?run=x").status_code == 400


def test_the_api_has_a_recommendation_for_each_item(backlog, viewer_api):
    found = viewer_api.get("/api/v1/recommendations/").json()["results"]
    items = [each["label"] for each in viewer_api.get("/api/v1/candidates/").json()["results"]]
    assert sorted(each["value"] for each in found) == sorted([*items, "Mapping"])
    (value,) = viewer_api.get("/api/v1/recommendations/?kind=ambiguous").json()["results"]
    assert (value["candidate"], value["action"], value["occurrences"]) == (None, "map", 2)
