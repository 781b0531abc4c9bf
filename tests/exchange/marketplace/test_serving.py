from urllib.parse import quote

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

from kgportal.models import Project
from mappings.decisions.unused import unused_candidates
from mappings.history.log import undo
from mappings.models import Decision
from projects.folders.dump import dump_project
from projects.folders.load import load_project
from tests.fixtures.accounts import PASSWORD
from tests.fixtures.catalogue import ACT, FILES, KEYWORDS
from vocabularies.models import Concept, Posting

CONCEPTS = "/api/vocabularies/sshoc-keyword/concepts"


def post(api, code, label=None, query="", **more):
    return api.post(CONCEPTS + query, {"code": code, "label": label or code, **more})


def sign_in(name, password=PASSWORD):
    return APIClient().post("/api/auth/sign-in", {"username": name, "password": password})


def test_the_token_comes_and_goes_in_a_header(curator):
    api = APIClient(enforce_csrf_checks=True)
    api.credentials(HTTP_AUTHORIZATION=sign_in("Curator")["Authorization"])
    assert api.get("/api/auth/me").json()["role"] == "moderator"
    assert post(api, "ocr").status_code == 200
    assert curator.tokens.get().expires


def test_failed_sign_ins_lock_both_doors(curator, client):
    assert [sign_in("curator", "wrong").status_code for _ in range(5)] == [401] * 4 + [429]
    assert sign_in("CURATOR").json()["status"] == 429
    assert client.post("/accounts/login/", {"username": "curator", "password": PASSWORD}).status_code == 429


def test_roles_hold_and_public_opens_only_reading(
    ingested, viewer_api, curator_api, curator_client, settings
):
    stranger = APIClient()
    stranger.credentials(HTTP_AUTHORIZATION="Bearer expired")
    reads = ["/api/vocabularies", f"{CONCEPTS}/maps", "/api/concept-search", "/api/property-types"]
    assert {stranger.get(path).status_code for path in reads} == {401}
    settings.KGPORTAL_PUBLIC = True
    assert {stranger.get(path).status_code for path in reads} == {200}
    for api in (stranger, viewer_api, curator_client):
        assert api.put(f"{CONCEPTS}/maps/commit").json()["error"] == "Forbidden"
    assert curator_api.put("/api/vocabularies/activities/open").status_code == 403
    assert curator_api.delete("/api/property-types/year").status_code == 403


def test_shapes_and_paging(ingested, viewer_api, django_assert_max_num_queries):
    with django_assert_max_num_queries(10):
        body = viewer_api.get("/api/vocabularies/activities?perpage=2&page=3").json()
    results = body["conceptResults"]
    assert len(results.pop("concepts")) == 1
    assert (body["namespace"], results) == (ACT, {"hits": 5, "count": 1, "page": 3, "perpage": 2, "pages": 3})
    ner = viewer_api.get("/api/vocabularies/activities/concepts/ner").json()
    [parent] = ner.pop("relatedConcepts")
    assert (parent["code"], parent["relation"]["code"]) == ("analysing", "broader")
    assert ner.pop("vocabulary")["closed"]
    assert ner == {
        "code": "ner",
        "label": "Named entity recognition",
        "notation": "",
        "uri": ACT + "ner",
        "candidate": False,
    }
    missing = viewer_api.get("/api/vocabularies/activities/concepts/NER")
    assert (missing.status_code, missing.content) == (404, b"")
    assert (
        viewer_api.get("/api/vocabularies?perpage=101").json()["error"]
        == "Page size must not be greater than 100!"
    )
    assert viewer_api.get("/api/vocabularies?page=0").status_code == 400


@pytest.mark.parametrize("code", ["10+languages", "two words", "100%", "a/commit", "caf%C3%A9", "Ünï"])
def test_a_code_comes_back_as_it_was_posted(curator_api, code):
    assert post(curator_api, code, "Some label").json()["candidate"]
    assert curator_api.get(f"{CONCEPTS}/{quote(code, safe='')}").json()["code"] == code
    assert (
        curator_api.get("/api/vocabularies/sshoc-keyword").json()["conceptResults"]["concepts"][0]["code"]
        == code
    )
    assert (
        post(curator_api, code, "Other")
        .json()["error"]
        .startswith(f"Concept with code = '{code}' already exists")
    )


def test_a_posted_candidate_is_reviewed_like_any_other(ingested, curator_api, curator_client):
    uri = post(curator_api, "ocr", "OCR", definition="Reading print.").json()["uri"]
    assert uri in [each["uri"] for each in curator_api.get("/api/v1/candidates/").json()["results"]]
    assert not unused_candidates().exists()
    item = f"c{Concept.objects.get(uri=uri).pk}"
    assert "posted by curator" in curator_client.get("/review/?q=ocr").text
    curator_client.post("/review/decide/", {"item": item, "action": "reject"})
    assert "ocr" not in ingested.awaiting()
    assert curator_api.get(f"{CONCEPTS}/ocr").status_code == 404
    for query in ("", "?candidate=false"):
        assert "It was rejected" in post(curator_api, "Ocr", query=query).json()["error"]
    undo(None, Decision.objects.first())
    assert ingested.awaiting()["ocr"] == 0
    undo(None, Decision.objects.get(action="post"))
    assert not Concept.objects.filter(uri=uri).exists()


def test_records_and_further_spellings_share_the_posted_candidate(ingested, curator_api):
    uri = post(curator_api, "gis-1", "GIS").json()["uri"]
    assert (uri, post(curator_api, "gis-2", "gis").json()["uri"]) == (KEYWORDS + "gis-1", uri)
    assert curator_api.post(f"{CONCEPTS}/gis-1/merge?with=gis-2").status_code == 200
    ingested.edit("courses.csv", ",maps,", ",Gis,")
    ingested.ingest()
    assert ("c3", "keyword", uri) in ingested.graph().edges
    for decision in Decision.objects.filter(action="post"):
        undo(None, decision)
    assert ingested.awaiting()["gis"] == 1


def test_commit_merge_and_delete_are_undoable_decisions(ingested, curator_api):
    before = ingested.graph()
    for code in ("maps", "maps", "python"):
        assert curator_api.put(f"{CONCEPTS}/{code}/commit").json()["candidate"] is False
    assert curator_api.post(f"{CONCEPTS}/maps/merge?with=python,nothing").status_code == 404
    assert curator_api.post(f"{CONCEPTS}/maps/merge?with=python,topic%2Bmodel").json()["code"] == "maps"
    assert curator_api.delete(f"{CONCEPTS}/presenting").status_code == 400
    assert curator_api.delete(f"{CONCEPTS}/presenting?force=true").content == b""
    assert {name for relation, name in ingested.graph().links("c1") if relation == "keyword"} == {"maps"}
    assert (ingested.awaiting(), curator_api.get(f"{CONCEPTS}/python").status_code) == ({}, 404)
    decisions = list(Decision.objects.filter(author="curator"))
    assert [each.action for each in decisions] == ["reject", "merge", "approve", "approve"]
    for decision in decisions:
        undo(None, decision)
    assert ingested.graph() == before


def test_an_update_replaces_texts_and_relations(ingested, curator_api):
    related = [
        {"uri": ACT + "ner", "relation": {"code": "sameAs"}},
        {"code": "maps", "vocabulary": {"code": "sshoc-keyword"}, "relation": {"code": "narrower"}},
    ]
    made = post(curator_api, "geo", query="?candidate=false", relatedConcepts=related, notation="G").json()
    assert {(each["relation"]["code"], each["code"]) for each in made["relatedConcepts"]} == {
        ("sameAs", "ner"),
        ("narrower", "maps"),
    }
    new = curator_api.put(f"{CONCEPTS}/geo", {"code": "geo", "label": "Geography"}).json()
    assert (new["label"], new["notation"], new["relatedConcepts"], new["candidate"]) == (
        "Geography",
        "",
        [],
        False,
    )


def test_a_closed_vocabulary_gains_nothing(ingested, admin_api):
    base = "/api/vocabularies/activities/concepts"
    for query in ("", "?candidate=false", "/ner/merge?with=publishing"):
        assert (
            "is closed to changes"
            in admin_api.post(base + query, {"code": "x", "label": "X"}).json()["error"]
        )
    assert admin_api.delete(f"{base}/publishing").status_code == 400


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"code": " ", "label": "x"}, "code"),
        ({"code": "x", "label": ["x"]}, "label"),
        ({"code": "x", "label": "a\0"}, "label"),
        ({"code": "x" * 256, "label": "x"}, "code"),
        ({"code": "x", "label": "x", "uri": "https://example.org/y"}, "uri"),
        ({"code": "x", "label": "x", "relatedConcepts": [3]}, "relatedConcepts[0].relation.code"),
    ],
)
def test_bad_fields_are_named(curator_api, body, field):
    assert curator_api.post(CONCEPTS, body).json()["errors"][0]["field"] == field


def test_where_admins_approve_a_commit_is_a_proposal(ingested, curator_api):
    Project.objects.update(needs_approval=True)
    assert post(curator_api, "ocr").status_code == 200
    reply = curator_api.put(f"{CONCEPTS}/ocr/commit")
    assert (reply.status_code, reply.json()["candidate"]) == (202, True)


def test_postings_survive_dump_and_load(ingested, curator_api, tmp_path):
    post(curator_api, "o c r", "OCR")
    dump_project(tmp_path / "dump")
    Posting.objects.all().delete()
    Decision.objects.filter(action="post").delete()
    Concept.objects.filter(label="OCR").delete()
    load_project(tmp_path / "dump", force=True)
    assert (ingested.awaiting()["ocr"], curator_api.get(f"{CONCEPTS}/o c r").status_code) == (0, 200)


def test_search_filters_and_counts(ingested, viewer_api):
    def search(query):
        return viewer_api.get(f"/api/concept-search?{query}").json()

    assert search("q=map")["concepts"][0]["code"] == "maps"
    found = search("q=map&types=keyword&f.candidate=true")
    assert (found["hits"], found["concepts"][0]["types"]) == (1, [{"code": "keyword"}])
    assert found["facets"] == {"candidate": {"true": {"count": 1, "checked": True}}}
    assert search("q=map")["types"]["activity"]["count"] == 2
    assert [search(f"q={text}")["concepts"][0]["code"] for text in ("tagging", "structure")] == [
        "ner",
        "analysing",
    ]


def test_an_admin_writes_vocabularies_and_property_types(ingested, admin_api):
    def upload(method, path, name, text):
        return method(path, {"ttl": SimpleUploadedFile(name, text.encode())}, format="multipart")

    turtle = FILES["activities.ttl"]
    assert upload(admin_api.post, "/api/vocabularies", "activities.ttl", turtle).status_code == 400
    other = turtle.replace("/activities/", "/other/")
    assert upload(admin_api.post, "/api/vocabularies?closed=true", "other.ttl", other).json()["closed"]
    assert admin_api.get("/api/vocabularies/other/export").text.startswith(
        "@prefix : <https://example.org/other/> ."
    )
    path, fewer = "/api/vocabularies/activities?closed=true", turtle.replace(":ner", ":renamed")
    assert "is in use" in upload(admin_api.put, path, "activities.ttl", fewer).json()["error"]
    assert upload(admin_api.put, path + "&force=true", "activities.ttl", fewer).status_code == 200

    made = admin_api.post(
        "/api/property-types", {"code": "task", "type": "concept", "allowedVocabularies": ["other"]}
    )
    assert made.json()["allowedVocabularies"][0]["code"] == "other"
    assert admin_api.delete("/api/vocabularies/other").status_code == 400
    assert admin_api.put("/api/property-types/task", {"type": "string"}).json()["type"] == "string"
    assert admin_api.get("/api/property-types?q=YEA").json()["propertyTypes"][0]["type"] == "int"
    assert [
        admin_api.delete(f"/api/{each}").status_code for each in ("property-types/task", "vocabularies/other")
    ] == [200, 200]
