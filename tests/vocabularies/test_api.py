import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.vocabularies.helpers import EX, add_candidate, concept, load, turtle

pytestmark = pytest.mark.django_db

URL = "/api/v1/vocabularies/"
A = ':prefLabel "Alpha"@en ; :altLabel "First"@en'


def send(api, url, said, **data):
    return api.post(url, {"file": SimpleUploadedFile("v.ttl", turtle(**said)), **data}, format="multipart")


def test_the_life_of_a_vocabulary(admin_api):
    created = send(admin_api, URL, {"a": A}, code="v.1")
    assert (created.status_code, created.data["closed"], created.data["concepts"]) == (201, True, 1)
    assert created.data["report"] == {"added": 1, "changed": 0, "removed": 0, "warnings": []}
    assert send(admin_api, URL, {"a": A}, code="v.1").status_code == 409
    for dry_run in (True, False):
        assert send(admin_api, URL + "v.1/versions/", {"b": A}, dry_run=dry_run).data["removed"] == 1
    assert admin_api.patch(URL + "v.1/", {"closed": False}).data["closed"] is False
    assert "v.1" in [each["code"] for each in admin_api.get(URL + "?closed=false").data["results"]]
    assert admin_api.delete(URL + "v.1/").status_code == 204
    assert admin_api.post(URL, {"code": "empty"}).data["closed"] is False


def test_refusals(admin_api, curator_api):
    assert send(curator_api, URL, {"a": A}, code="v").status_code == 403
    broken = send(admin_api, URL, {"a": "nonsense"}, code="v")
    assert (broken.status_code, broken.data["detail"][:14]) == (400, "v.ttl, line 4:")
    assert admin_api.patch(URL + "v/", {"closed": True}).status_code == 404


def test_export(viewer_api):
    add_candidate(load(a=A), "Waiting")
    response = viewer_api.get(URL + "v/export/", headers={"Accept": "text/turtle"})
    assert (response["Content-Type"], "Waiting" in response.text) == ("text/turtle", True)
    assert "Waiting" not in viewer_api.get(URL + "v/export/?format=jsonld&candidates=false").text
    assert viewer_api.get(URL + "v/export/?format=pdf").status_code == 400


def test_concepts(viewer_api, django_assert_max_num_queries):
    vocabulary = load(a=A, **{f"n{n}": ":broader ex:a" for n in range(9)})
    add_candidate(vocabulary, "First draft")
    add_candidate(vocabulary, "Unused", uses=0)

    def get(path):
        with django_assert_max_num_queries(8):
            return viewer_api.get("/api/v1/concepts/" + path).data

    queries = ["vocabulary=v", "vocabulary=none", "status=candidate", f"broader={EX}a", f"uri={EX}a"]
    assert [get("?" + query)["count"] for query in queries] == [11, 0, 2, 9, 1]
    assert get(f"{concept('n1').pk}/")["broader"] == [EX + "a"]
    found = get("search/?q=first&vocabulary=v")["results"]
    assert [(each["text"], each["concept"]["code"]) for each in found] == [
        ("First", "a"),
        ("First draft", "first+draft"),
    ]
    assert viewer_api.get("/api/v1/concepts/search/?q=a&vocabulary=none").status_code == 400
