import json

import pytest
from django.contrib.messages import get_messages
from django.contrib.messages.storage.cookie import CookieStorage

from mappings.history.comments import about_concept, comment_counts
from mappings.history.messages import announce
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to, reject

HTMX = {"HX-Request": "true"}


@pytest.fixture
def mapped(ingested, curator):
    return map_to(curator, [KEYWORDS + "presenting"], [ACT + "publishing"], "the same thing")


def test_a_plain_form_undoes_and_returns_to_its_page(ingested, mapped, curator_client):
    response = curator_client.post(f"/history/{mapped.pk}/undo/", headers={"Referer": "/review/?q=p"})
    assert response.url == "/review/?q=p"
    assert ingested.awaiting()["presenting"] == 3


def test_htmx_gets_a_toast_and_an_event_then_a_conflict(mapped, curator_client, viewer_client):
    url = f"/history/{mapped.pk}/undo/"
    assert viewer_client.post(url).status_code == 403
    response = curator_client.post(url, headers=HTMX)
    assert "Undone: Map “presenting”" in response.text
    assert json.loads(response["HX-Trigger"])["history-changed"]["decision"] == mapped.pk
    again = curator_client.post(url, headers=HTMX)
    assert again.status_code == 409
    assert "already undone by curator" in again.text


def test_the_toast_keeps_a_summary_as_text(mapped, rf):
    request = rf.get("/")
    request._messages = CookieStorage(request)
    mapped.summary = "Reject “<b>”"
    announce(request, mapped)
    [toast] = map(str, get_messages(request))
    assert "&lt;b&gt;" in toast
    assert f'action="/history/{mapped.pk}/undo/"' in toast


def test_the_api_lists_shows_and_undoes(ingested, mapped, admin, curator_api, viewer_api):
    rejected = reject(admin, [KEYWORDS + "maps"])

    def listed(query):
        return [each["id"] for each in viewer_api.get(f"/api/v1/decisions/?{query}").json()["results"]]

    assert listed("author=admin") == listed("action=reject") == [rejected.pk]
    assert listed("q=same thing") == [mapped.pk]
    [change] = viewer_api.get(f"/api/v1/decisions/{mapped.pk}/").json()["changes"]
    assert change["after"]["rows"][0]["concept"] == ACT + "publishing"
    url = f"/api/v1/decisions/{mapped.pk}/undo/"
    assert [api.post(url).status_code for api in (viewer_api, curator_api, curator_api)] == [403, 200, 409]
    assert listed("standing=true") == [rejected.pk]


def test_curators_comment_and_everyone_reads(curator_client, viewer_client):
    subject = about_concept(KEYWORDS + "topic+model")
    thread = {"path": "/history/comments/", "query_params": {"subject": subject}, "headers": HTMX}
    assert curator_client.post(data={"text": "A <method>?"}, **thread).status_code == 200
    assert curator_client.post(data={"text": " "}, **thread).status_code == 400
    assert viewer_client.post(data={"text": "No"}, **thread).status_code == 403
    assert "A &lt;method&gt;?" in viewer_client.get(**thread).text
    assert comment_counts([subject, about_concept("other")]) == {subject: 1}
