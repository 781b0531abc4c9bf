import json
import re
from urllib.parse import quote, urlencode

import pytest
from django.test import Client
from jsonschema import Draft7Validator
from referencing import Registry
from referencing.jsonschema import DRAFT7

from exchange.reconciliation.access import key_for
from exchange.reconciliation.views import BATCH_SIZE
from kgportal.models import User
from mappings.decisions.approvals import approve_as_one
from mappings.decisions.choice import Choice, map_or_reject
from mappings.history.log import undo
from mappings.history.table_entries import TableEntry
from mappings.models import Field, Table
from mappings.tables.edits import edit
from tests.fixtures.catalogue import ACT, KEYWORDS
from tests.fixtures.decisions import map_to, reject

SERVICE = "/reconcile/activities"


@pytest.fixture
def public(settings):
    settings.KGPORTAL_PUBLIC = True


def post(queries, service=SERVICE, client=None):
    """As OpenRefine's server does: a plain form, with no cookie and no CSRF token."""
    body = urlencode({"queries": queries if isinstance(queries, str) else json.dumps(queries)})
    form = "application/x-www-form-urlencoded; charset=UTF-8"
    return (client or Client(enforce_csrf_checks=True)).post(service, body, content_type=form)


def offers(text):
    result = post({"q0": {"query": text}}).json()["q0"]["result"]
    return [(each["id"].removeprefix(ACT), each["match"]) for each in result]


def test_replies_follow_the_schemas(ingested, public, client, shared):
    files = (shared / "data/reconciliation-schemas").glob("*.json")
    schemas = {path.stem: json.loads(path.read_text()) for path in files}
    registry = Registry().with_resources(
        (schema.get("$id") or schema["id"], DRAFT7.create_resource(schema)) for schema in schemas.values()
    )

    def valid(name, data):
        Draft7Validator(schemas[name], registry=registry).validate(data)
        return data

    manifest = valid("manifest", client.get(SERVICE).json())
    queries = {
        "q0": {"query": "Mapping", "type": manifest["defaultTypes"][0]["id"], "type_strict": "should"},
        "q1": {"query": "Mapping", "type": [manifest["defaultTypes"][0]["id"]], "limit": 1},
        "q2": {"properties": [{"pid": "year", "v": 2021}]},
        "q3": {"query": ""},
    }
    batch = valid("reconciliation-result-batch", post(valid("reconciliation-query-batch", queries)).json())
    assert [len(each["result"]) for each in batch.values()] == [2, 1, 0, 0]
    assert client.get(SERVICE, {"queries": json.dumps(queries)}).json() == batch
    assert post(queries, f"{SERVICE}/").json() == batch
    suggest = "".join(manifest["suggest"]["entity"].values())
    found = valid("suggest-entities-response", client.get(suggest, {"prefix": "ana"}).json())
    assert [each["name"] for each in found["result"]] == ["Analysing"]


def test_only_what_is_unambiguous_matches(ingested, public):
    for text in ("Entity tagging", "ner", f"{ACT}ner"):
        assert offers(text)[0] == ("ner", True)
    assert set(offers("Mapping")) == {("cartography", False), ("alignment", False)}
    assert offers("publishng") == [("publishing", False)]
    assert offers("python") == []


def test_tables_and_decisions_answer(ingested, public, client):
    assert offers("Studying") == [("analysing", True)]
    assert client.get(f"{SERVICE}/suggest/entity?prefix=studying").json()["result"][0]["name"] == "Analysing"
    decision = map_to(None, [f"{KEYWORDS}presenting"], [f"{ACT}publishing"])
    assert offers("presenting") == [("publishing", True)]
    undo(None, decision)
    assert ("publishing", True) not in offers("presenting")

    map_to(None, [f"{KEYWORDS}topic+model"], [f"{ACT}analysing", f"{ACT}ner"])
    assert offers("Topic-Model") == [("analysing", False), ("ner", False)]
    map_or_reject(
        None, Choice([f"{KEYWORDS}python"]), [f"{ACT}ner"], field=Field.objects.get(name="course.keyword")
    )
    assert offers("python") == [("ner", False)]
    assert offers("maps")
    reject(None, [f"{KEYWORDS}maps"])
    assert offers("maps") == []

    rules = [
        TableEntry.of("Publishing", "key", [f"{ACT}ner"]),
        TableEntry.of(r"\d+ names", "pattern", [f"{ACT}ner"]),
    ]
    edit(None, Table.objects.get(name="activities"), rules)
    assert offers("Publishing") == [("ner", True), ("publishing", False)]
    assert offers("12 names")[0] == ("ner", True)


def test_suggest_pages(ingested, public, client):
    def names(**query):
        return [each["id"] for each in client.get(f"{SERVICE}/suggest/entity", query).json()["result"]]

    assert len(names(prefix="map")) == 2
    assert names(prefix="map", cursor=1) == names(prefix="map")[1:]
    assert names(prefix=f"{ACT}ner") == [f"{ACT}ner"]
    assert names() == []
    assert client.get(f"{SERVICE}/suggest/entity?prefix=a&cursor=-1").status_code == 400


@pytest.mark.parametrize(
    "queries",
    ["{", "[]", '{"q": 1}', '{"q": {}}', '{"q": {"query": []}}', '{"q": {"query": "", "limit": NaN}}'],
)
def test_a_malformed_batch_is_explained(ingested, public, queries):
    response = post(queries)
    assert (response.status_code, response["Access-Control-Allow-Origin"]) == (400, "*")
    assert "quer" in response.json()["detail"] or "limit" in response.json()["detail"]


def test_odd_cells_and_large_batches(ingested, public, django_assert_max_num_queries):
    odd = {str(n): {"query": text} for n, text in enumerate(["a\0b", "\ud800", 1999, None, "x" * 50_000])}
    assert post(odd).json().keys() == odd.keys()
    batch = {f"q{n}": {"query": f"analysing {n}"} for n in range(BATCH_SIZE)}
    with django_assert_max_num_queries(20):
        assert post(batch).status_code == 200
    assert post(batch | {"more": {"query": "a"}}).status_code == 413
    assert post({}, "/reconcile/absent").status_code == 404


def test_a_private_portal_takes_a_token_or_a_personal_address(
    ingested, client, viewer, viewer_client, viewer_api
):
    queries = {"q0": {"query": "ner"}}
    for path in ("", "/suggest/entity?prefix=a", f"/preview?id={ACT}ner", f"/view?id={ACT}ner"):
        assert client.get(SERVICE + path).status_code == 401
    assert post(queries).status_code == 401
    assert client.options(SERVICE)["Access-Control-Allow-Headers"].startswith("Authorization")
    assert post(queries, client=viewer_api).status_code == 200

    assert "/key/" not in viewer_api.get("/vocabularies/activities/").text
    page = viewer_client.get("/vocabularies/activities/").text
    address = re.search(r"http://testserver/reconcile/[^<]+", page)[0]
    assert post(queries, address).json()["q0"]["result"][0]["match"]
    preview = client.get(address).json()["preview"]["url"].replace("{{id}}", quote(f"{ACT}ner", safe=""))
    assert "Named entity recognition" in client.get(preview).text
    assert post(queries, address.replace("activities", "sshoc-keyword")).status_code == 401
    viewer.set_password("another long password")
    viewer.save()
    assert post(queries, address).status_code == 401


def test_a_preview_takes_ids_as_openrefine_writes_them(ingested, public, client, viewer_client):
    uri = f"{KEYWORDS}topic+model"
    assert client.get(f"/reconcile/sshoc-keyword/preview?id={uri}").status_code == 404
    approve_as_one(None, [uri], label="<b>Topics</b>")
    for id in (uri, quote(uri, safe="")):
        assert "&lt;b&gt;Topics" in client.get(f"/reconcile/sshoc-keyword/preview?id={id}").text
    assert client.get(f"{SERVICE}/view?id={ACT}ner").url == f"{ACT}ner"
    assert viewer_client.get(f"{SERVICE}/view?id={ACT}ner").url.startswith("/concepts/")


def test_another_origin_reads_the_manifest_and_frames_the_preview(
    page_as, catalogue, public, live_server, console_errors
):
    catalogue.edit("activities.ttl", ":publishing a", "<https://example.org/more#publishing> a")
    catalogue.load()
    page = page_as(None)
    page.goto(live_server.url.replace("localhost", "127.0.0.1") + "/static/exchange/preview.js")
    page.evaluate(
        """async (service) => {
            const manifest = await (await fetch(service)).json();
            const src = encodeURI(manifest.preview.url.replace("{{id}}", "https://example.org/more#publishing"));
            document.body.append(Object.assign(document.createElement("iframe"), {src}));
        }""",
        live_server.url + SERVICE,
    )
    page.frame_locator("iframe").get_by_role("heading", name="Publishing").wait_for()
    console_errors[:] = [error for error in console_errors if "404" not in error]


def test_a_key_is_the_same_as_release_0_1_0_gave(settings):
    settings.SECRET_KEY = "secret"
    assert key_for(User(pk=7, password="hash"), "activities") == "7-1f387d569bb7b2b9b55e0aec9e4e0e4e"
