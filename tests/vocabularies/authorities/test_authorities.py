from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from kgportal.errors import ConflictError
from kgportal.models import Project
from mappings.history.log import undo
from mappings.history.proposals import approve
from mappings.suggestions import suggest
from mappings.suggestions.authorities import services_notice
from projects.folders.dump import dump_project
from tests.fixtures.catalogue import KEYWORDS
from tests.fixtures.decisions import map_to
from tests.fixtures.web import Answer as Reply
from vocabularies.actions import create_vocabulary, delete_vocabulary
from vocabularies.authorities.offers import offers_for
from vocabularies.authorities.protocol import Manifest
from vocabularies.authorities.services import add_authority, ask_again
from vocabularies.exports import export_skos
from vocabularies.models import Answer, Authority, Concept, Vocabulary

WD = "http://www.wikidata.org/entity/"


def offered(value, property="activity"):
    return [each.concept.uri for each in suggest(value, property) if each.concept.vocabulary.code == "wd"]


def asked(service):
    return [query["query"] for batch in service.batches for query in batch]


def test_answers_are_fetched_by_a_worker_once_and_only_suggest(connected, service, work, admin_client):
    assert offered("presenting") == offered("python", "keyword") == service.requests == []
    assert services_notice() == "wd has yet to answer for 1 value."
    work()
    assert service.batches == [[{"query": "presenting", "limit": 5, "type": "Q5"}]]
    best = suggest("presenting", "activity")[0]
    assert (best.concept.uri, best.definition, best.reason) == (WD + "Q1", "A talk", "wd is sure of it")
    assert best.strength in ("likely", "strong")
    work()
    assert (len(service.batches), services_notice()) == (1, "")

    connected.ingest()
    assert "presenting" in connected.awaiting()
    assert admin_client.get("/api/v1/concepts/", {"uri": WD + "Q1"}).json()["count"] == 0
    assert "presentation" not in admin_client.get("/vocabularies/wd/").text
    assert b"Q1" not in export_skos(Vocabulary.objects.get(code="wd"), "turtle", archive=True)


def test_the_decision_that_names_an_answer_copies_it_in(connected, service, work, admin):
    offered("presenting"), work()
    service.routes.clear()
    decision = map_to(admin, [KEYWORDS + "presenting"], [WD + "Q1"])
    assert sorted(decision.changes.values_list("kind", flat=True)) == ["concept", "rule"]
    assert connected.graph().nodes[WD + "Q1"]["name"] == "presentation"
    undo(admin, decision)
    assert not Vocabulary.objects.get(code="wd").concepts.listed()
    assert offered("presenting") == [WD + "Q1"]
    map_to(admin, [KEYWORDS + "presenting"], [WD + "Q1"])

    connected.edit("project.yaml", f"reconcile: {{url: '{service.url('/api')}', type: Q5}}", "closed: true")
    connected.load()
    assert not Authority.objects.exists()
    assert ("activity", "presentation") in connected.graph().links("c1")


def test_undoing_the_first_choice_of_an_answer_unlinks_no_later_one(connected, work, admin):
    offered("presenting"), work()
    first = map_to(admin, [KEYWORDS + "presenting"], [WD + "Q1"])
    map_to(admin, [KEYWORDS + "python"], [WD + "Q1"])
    with pytest.raises(ConflictError, match="Undo that one first"):
        undo(admin, first)
    assert ("activity", "presentation") in connected.graph().links("c4")


def test_a_dump_has_the_chosen_concepts_and_loads_without_the_service(
    connected, service, work, admin, portal, tmp_path
):
    offered("presenting"), offered("python"), work()
    undo(admin, map_to(admin, [KEYWORDS + "python"], [WD + "Q2"]))
    map_to(admin, [KEYWORDS + "presenting"], [WD + "Q1"])
    dump_project(tmp_path / "dump")
    service.requests.clear()
    portal.run("load", tmp_path / "dump")
    code = "from vocabularies.models import Authority; wd = Authority.objects.get(); "
    code += "print(wd.type, *wd.vocabulary.concepts.active())"
    assert (portal.python(code), service.requests) == ("Q5 presentation", [])


def test_a_curators_choice_is_copied_in_when_an_admin_approves_it(connected, work, admin, curator):
    offered("presenting"), work()
    Project.objects.update(needs_approval=True)
    proposal = map_to(curator, [KEYWORDS + "presenting"], [WD + "Q1"])
    assert Concept.objects.get(uri=WD + "Q1").status == "offered"
    approve(admin, proposal)
    assert ("activity", "presentation") in connected.graph().links("c1")


def test_an_answer_renews_the_recommendation_and_the_sheet_applies_it(connected, work, admin_client):
    def recommended():
        results = admin_client.get("/api/v1/recommendations/").json()["results"]
        return next(each for each in results if each["value"] == "presenting")

    assert WD + "Q1" not in recommended()["concepts"]
    assert "wd has yet to answer" in admin_client.get(reverse("curation:sheet", args=["queue"])).text
    work()
    assert (recommended()["action"], recommended()["concepts"]) == ("map", [WD + "Q1"])
    rows = [{"value": "presenting", "action": "map", "concepts": [WD + "Q1"]}]
    assert (
        admin_client.post("/api/v1/sheets/queue/", {"rows": rows}, "application/json").json()["applied"] == 1
    )
    assert ("activity", "presentation") in connected.graph().links("c1")


def test_a_service_that_no_property_names_hears_of_every_value(ingested, service, work):
    add_authority("wd", service.url("/api"))
    offered("python", "keyword"), work()
    assert offered("python", "keyword") == [WD + "Q2", WD + "Q3"]
    assert suggest("python", "keyword")[0].score < 0.9


def test_texts_go_in_batches_and_an_awkward_one_holds_up_no_other(connected, service, work):
    service.awkward.append("text 3")
    texts = [f"text {number}" for number in range(25)]
    offers_for(Authority.objects.get(), [*texts, "x" * 400, "?"])
    authority = work()
    assert max(map(len, service.batches)) == 10
    assert offers_for(authority, texts).keys() == set(texts) - {"text 3"}
    assert "did not answer as a Reconciliation service does" in services_notice()


@pytest.mark.parametrize(
    ("reply", "message"),
    [(Reply(status=500), "answered 500"), (Reply(status=401), "401"), (Reply("<html>"), "web page")],
)
def test_a_failing_service_is_spared_and_says_so_until_it_is_back(connected, service, work, reply, message):
    offered("python"), work()
    working, service.routes["/api"] = service.routes["/api"], reply
    offers_for(Authority.objects.get(), ["presenting", *(f"text {number}" for number in range(100))])
    assert message in work().error
    assert message in services_notice()
    assert len(service.requests) < 15
    assert len(offered("python")) == 2
    service.routes["/api"] = working
    ask_again(Authority.objects.get())
    assert (work().error, offered("presenting")) == ("", [WD + "Q1"])


def test_old_answers_are_renewed_if_in_use_and_else_forgotten(connected, service, work):
    offered("presenting"), offered("python"), work()
    Answer.objects.update(answered=timezone.now() - timedelta(days=100))
    assert offered("presenting") == [WD + "Q1"]
    work()
    assert asked(service).count("presenting") == 2
    assert [each.uri for each in Concept.objects.filter(status="offered")] == [WD + "Q1"]


def test_an_answer_keeps_no_file_from_having_its_uri(connected, work):
    offered("presenting"), work()
    vocabulary, _ = create_vocabulary("own", ("own.csv", f"uri,label\n{WD}Q1,Talk\n".encode()))
    assert suggest("presenting", "activity")[0].concept == vocabulary.concepts.active().get(label="Talk")


def test_through_the_api_and_the_guard(admin_client, service, work, settings, tmp_path):
    settings.KGPORTAL_PRIVATE_HOSTS = []
    body = {"code": "wd", "reconcile": {"url": service.url("/reconcile/v/key/s3cr3t")}}
    created = admin_client.post("/api/v1/vocabularies/", body, "application/json").json()
    assert (created["closed"], created["reconcile"]["url"]) == (True, service.url("/reconcile/v/key/***"))
    assert "private address" in work().error
    assert not service.requests
    assert "key" in dump_project(tmp_path / "dump")[0]
    shown = [admin_client.get(page).text for page in ("/api/v1/vocabularies/", "/vocabularies/wd/service/")]
    assert "s3cr3t" not in "".join([*shown, (tmp_path / "dump/project.yaml").read_text()])

    def patch(service):
        return admin_client.patch("/api/v1/vocabularies/wd/", {"reconcile": service}, "application/json")

    assert patch(created["reconcile"] | {"type": "Q5"}).json()["reconcile"]["type"] == "Q5"
    assert "s3cr3t" in Authority.objects.get().url
    assert [patch(each).status_code for each in ({"type": "Q5"}, {"url": "ftp://x"})] == [400, 400]
    assert patch(None).json()["reconcile"] is None
    delete_vocabulary(Vocabulary.objects.get(code="wd"))


@pytest.mark.parametrize(
    ("space", "view", "id", "uri"),
    [
        (WD, "https://www.wikidata.org/wiki/{{id}}", "Q42", WD + "Q42"),
        (
            "http://vocab.getty.edu/doc/#GVP_URLs_and_Prefixes",
            "http://vocab.getty.edu/page/{{id}}",
            "aat/300011914",
            "http://vocab.getty.edu/aat/300011914",
        ),
        (WD, "", "https://e.org/1", "https://e.org/1"),
        (
            "http://rdf.freebase.com/ns/type.object.id",
            "https://e.org/t/{{id}}",
            "a b",
            "https://e.org/t/a%20b",
        ),
        ("https://e.org/ids", "", "1", "https://e.org/ids/1"),
        ("http://localhost/csv_reconcile/ids", "", "1", "https://service.example/api/1"),
        ("", "{{id}}", "1", "https://service.example/api/1"),
    ],
)
def test_the_uri_of_an_id(space, view, id, uri):
    manifest = Manifest(name="x", identifierSpace=space, view={"url": view})
    assert manifest.uri_of(id, "https://service.example/api") == uri
