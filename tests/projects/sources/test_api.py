import json

import pytest

from ingest.models import Source
from tests.projects.wizard.support import file

SOURCES = "/api/v1/sources/"
COURSES = f"{SOURCES}courses/"
MAPPING = {"nodes": {"course": {"type": "Course", "id": "id"}}}


@pytest.fixture(autouse=True)
def loaded(catalogue):
    catalogue.load()


def test_a_source_from_upload_to_deletion(curator_api, catalogue):
    fetch = curator_api.post("/api/v1/uploads/", {"files": file("a.csv", "id\nk1\n")}, "multipart").json()
    body = {"name": "more.v2", "fetch": fetch, "mapping": MAPPING}
    assert curator_api.post(SOURCES, body, "json").status_code == 201
    assert curator_api.post(SOURCES, body, "json").status_code == 409
    address = f"{SOURCES}more.v2/"
    assert (
        curator_api.post(f"{address}upload/", {"files": file("b.csv", "id\nk2\n")}, "multipart").status_code
        == 200
    )
    catalogue.ingest("more.v2")
    assert catalogue.graph().records() == {"k2"}
    assert [each["name"] for each in curator_api.get(SOURCES).json()["results"]] == ["courses", "more.v2"]
    assert curator_api.delete(address).status_code == 204
    assert curator_api.get(address).status_code == 404


def test_what_was_read_can_be_put_back_until_someone_else_changes_it(curator_api):
    read = curator_api.get(COURSES).json()
    assert curator_api.put(COURSES, read, "json").json() == read
    assert curator_api.patch(COURSES, {"mapping": MAPPING}, "json").json()["version"] == 2
    assert curator_api.put(COURSES, read, "json").status_code == 409
    assert curator_api.post(f"{COURSES}versions/1/restore/").json()["mapping"] == read["mapping"]
    assert [each["number"] for each in curator_api.get(f"{COURSES}versions/").json()["results"]] == [3, 2, 1]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"fetch": {"file": "project.yaml"}}, ["not in a folder that sources may read"]),
        ({"mapping": {"nodes": {"c": {"type": "Curse", "id": "idd"}}}}, ["'Course'?", "no column 'idd'"]),
        ({"mapping": {"nodes": {"c": {"type": "Course", "id": {"constant": "\0"}}}}}, ["Null characters"]),
        ({"mapping": {"nodes": {"\ud800": {}}}}, ["Surrogate"]),
        ({"mapping": []}, ["Expected an object"]),
        ({"nodes": {}}, ["inside 'mapping'"]),
        ({"schedule": "often"}, ["cron line"]),
        ({"name": "other"}, ["cannot change"]),
        ([], ["Expected a dictionary"]),
    ],
)
def test_bad_input_changes_nothing(curator_api, body, words):
    before = curator_api.get(COURSES).json()
    response = curator_api.patch(COURSES, json.dumps(body), content_type="application/json")
    assert response.status_code == 400
    assert [word for word in words if word not in response.content.decode()] == []
    assert curator_api.get(COURSES).json() == before


def test_a_viewer_only_reads(viewer_api):
    assert viewer_api.get(COURSES).status_code == 200
    assert viewer_api.delete(COURSES).status_code == viewer_api.post("/api/v1/uploads/").status_code == 403
    assert Source.objects.exists()
