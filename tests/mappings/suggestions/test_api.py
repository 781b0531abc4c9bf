import pytest

from tests.vocabularies.helpers import EX

pytestmark = pytest.mark.usefixtures("activities")
URL = "/api/v1/suggestions/"


def test_results_come_best_first(viewer_api):
    first, second = viewer_api.get(URL, {"value": "maps", "property": ""}).json()["results"]
    assert first.pop("confidence") > second["confidence"]
    assert first.pop("strength") in ("strong", "likely")
    assert first == {
        "uri": EX + "maps",
        "label": "Maps",
        "vocabulary": "genres",
        "score": 1,
        "reason": "Label “Maps”",
        "definition": "",
        "path": [],
    }
    assert second["label"] == "Mapping"
    assert 0 < second["score"] < 1


def test_the_property_and_the_limit_count(viewer_api):
    page = viewer_api.get(URL, {"value": "maps", "property": "activity", "limit": 1}).json()
    assert [result["vocabulary"] for result in page["results"]] == ["activities"]
    assert page["count"] == 1


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ({}, "value"),
        ({"value": " "}, "value"),
        ({"value": "maps", "property": "colour"}, "colour"),
        ({"value": "maps", "limit": 0}, "limit"),
    ],
)
def test_a_wrong_call_is_explained(viewer_api, query, named):
    response = viewer_api.get(URL, query)
    assert response.status_code == 400
    assert named in response.text


def test_it_needs_an_account(client):
    assert client.get(URL, {"value": "maps"}).status_code == 401
