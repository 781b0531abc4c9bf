"""URIs and cross-origin requests on the routes that the portal serves as a Marketplace."""

from urllib.parse import quote

import pytest

from tests.fixtures.catalogue import ACT, KEYWORDS

CONCEPTS = "/api/vocabularies/sshoc-keyword/concepts"


def test_a_concept_from_elsewhere_does_not_change_the_namespace(catalogue, viewer_api):
    stray = '<http://example.com/terms#x> a skos:Concept ; skos:prefLabel "Stray"@en .\n:publishing a'
    catalogue.edit("activities.ttl", ":publishing a", stray)
    catalogue.load()
    said = viewer_api.get("/api/vocabularies/activities").json()
    strays = [
        each["code"] for each in said["conceptResults"]["concepts"] if ACT + each["code"] != each["uri"]
    ]
    assert (said["namespace"], strays) == (ACT, ["x"])
    assert viewer_api.get("/api/vocabularies/activities/concepts/x").json()["label"] == "Stray"


@pytest.mark.parametrize(
    ("code", "given", "stored"),
    [
        ("word list", "word list", "word%20list"),
        ("word list", "word+list", "word%20list"),
        ("word+list", "word+list", "word%2Blist"),
        ("a* ~b", "a*+%7Eb", "a%2A%20~b"),
        ("word%20list", "word%20list", "word%20list"),
        ("caf%c3%a9", "caf%c3%a9", "caf%25c3%25a9"),
    ],
)
def test_a_posted_concept_gets_the_uri_that_a_marketplace_gives(ingested, curator_api, code, given, stored):
    body = {"code": code, "label": "Word list", "uri": KEYWORDS + given}
    assert curator_api.post(CONCEPTS, body).json()["uri"] == KEYWORDS + stored
    assert curator_api.put(f"{CONCEPTS}/{quote(code, safe='')}", body).json()["uri"] == KEYWORDS + stored
    listed = curator_api.get("/api/vocabularies/sshoc-keyword").json()["conceptResults"]["concepts"]
    assert code in [each["code"] for each in listed]


@pytest.mark.parametrize("path", ["/api/auth/sign-in", "/api/vocabularies", f"{CONCEPTS}/maps/commit"])
def test_another_sites_script_may_use_a_token_but_no_session(db, client, path):
    asked = client.options(path, headers={"Origin": "https://example.com"})
    assert (asked.status_code, asked["Access-Control-Allow-Origin"]) == (204, "*")
    assert "PUT" in asked["Access-Control-Allow-Methods"]
    assert "Authorization" in asked["Access-Control-Allow-Headers"]
    assert "Access-Control-Allow-Credentials" not in asked
    assert "Authorization" in client.get(path)["Access-Control-Expose-Headers"]
