import json
import sys
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from pyoxigraph import parse

from exchange.models.rdf import CachedContext, Submission
from exchange.named_graphs import graphs, loader
from exchange.sparql import upkeep
from exchange.triplestore import updates
from ingest.models import Run
from ingest.runs import queue
from ingest.runs.attempts import MOST_ATTEMPTS
from kgportal.formats.rdf.syntaxes import FORMATS
from kgportal.jobs.tasks import run_line
from tests.exchange.support import EX, GRAPH, PREFIXES
from tests.fixtures.web import Answer

RDF_XML = f"""<?xml version="1.0"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="{EX}">
<rdf:Description rdf:about="{EX}ann"><name>Änn</name></rdf:Description>
</rdf:RDF>"""
SAYS = f'<{EX}ann> <{EX}name> "Änn"'
SHAPES = ":S a sh:NodeShape ; sh:targetClass :Person ; sh:property [ sh:path :name ; sh:minCount 1 ] ."


@pytest.fixture(params=["in one transaction", "in bulk"])
def either_way(request, monkeypatch):
    if request.param == "in bulk":
        monkeypatch.setattr(updates, "BULK_FROM", 1)


def upload(api, **files):
    sent = [SimpleUploadedFile(name.replace("_", "."), text.encode()) for name, text in files.items()]
    return api.post(f"/api/v1/submissions/?graph={GRAPH}", {"files": sent}, format="multipart")


def test_a_graph_is_registered_once_and_is_no_source(curator_api, viewer_api):
    body = {"iri": GRAPH, "description": "People"}
    assert viewer_api.post("/api/v1/graphs/", body).status_code == 403
    assert curator_api.post("/api/v1/graphs/", body).status_code == 201
    assert curator_api.post("/api/v1/graphs/", body).status_code == 409
    for iri in ("people", "https://example.com/a> <b", "urn:kgportal:curated", "", None):
        assert curator_api.post("/api/v1/graphs/", {"iri": iri}).status_code == 400
    [listed] = viewer_api.get("/api/v1/graphs/").json()["results"]
    assert listed.items() >= body.items()
    assert viewer_api.get("/api/v1/sources/").json()["count"] == 0


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (f"{SAYS} .", "text/turtle; charset=utf-8"),
        (f"\ufeff{SAYS} .\r\n", "text/turtle"),
        (f"{SAYS} .".encode("utf-16"), "text/turtle"),
        (f"{SAYS} .", "application/x-www-form-urlencoded"),
        (f"{SAYS} .", "application/n-triples"),
        (f"{SAYS} <{GRAPH}> .", "application/n-quads"),
        (f"<{GRAPH}> {{ {SAYS} }}", "application/trig"),
        (RDF_XML, "application/rdf+xml"),
        (json.dumps({"@context": {"@vocab": EX}, "@id": f"{EX}ann", "name": "Änn"}), "application/ld+json"),
        (json.dumps([{"@id": f"{EX}ann", f"{EX}name": "Änn"}]), "text/plain"),
    ],
)
def test_every_format_is_loaded(index, graph, body, content_type):
    response = index.post(body, content_type)
    assert response.status_code == 202, response.content
    index.work()
    run = index.api.get(f"/api/v1/runs/{response.json()['runs'][0]['id']}/").json()
    assert (run["status"], run["records"]) == ("succeeded", 1)
    assert index.values(":ann :name ?x") == index.values(f"GRAPH <{GRAPH}> {{ :ann :name ?x }}") == ["Änn"]


@pytest.mark.parametrize(
    ("body", "content_type", "message"),
    [
        (f"{SAYS} .\n\n<a> <b> .", "text/turtle", "body.ttl, line 3"),
        (f"\n{SAYS} .".encode("latin-1"), "text/turtle", "body.ttl, line 2"),
        (f"{SAYS} .\n{SAYS} <{EX}other> .", "application/n-quads", "line 2: it writes to the graph"),
        (f"\n<{EX}other> {{ {SAYS} }}", "application/trig", "line 2: it writes to the graph"),
        (json.dumps({"@id": EX, "@graph": {"@id": EX, EX: 1}}), "application/ld+json", "writes to the graph"),
        ('{\n"@id": }', "application/ld+json", "body.jsonld, line 2"),
        ('{\n"@id": 5}', "application/ld+json", "body.jsonld, line 2"),
        ('{"name": "Ann"}', "application/ld+json", "no triples"),
        ("[" * 500 + "]" * 500, "application/ld+json", "levels deep"),
        (RDF_XML[:-12], "application/rdf+xml", "body.rdf, line 3"),
        ("a,b", "text/csv", "not an RDF format"),
        ("", "text/turtle", "nothing to submit"),
    ],
)
def test_invalid_data_is_located_and_not_queued(index, graph, body, content_type, message):
    response = index.post(body, content_type)
    assert response.status_code == 400
    assert message in response.json()["detail"]
    assert not Run.objects.exists()


def test_a_graph_must_be_registered(index, graph):
    response = index.post(f"{SAYS} .", graph=f"{GRAPH}/")
    assert response.status_code == 400
    assert f"Did you mean '{GRAPH}'" in response.json()["detail"]


def test_a_batch_is_queued_whole_or_not_at_all(index, graph):
    refused = upload(index.api, a_ttl=f"{SAYS} .", b_ttl="\nbroken", c_docx="")
    assert [line[:14] for line in refused.json()["detail"].splitlines()] == [
        "b.ttl, line 2:",
        "c.docx: the na",
    ]
    assert not Run.objects.exists()
    runs = upload(index.api, a_ttl=f"{SAYS} .", b_owl=RDF_XML).json()["runs"]
    run_line("ingest.run", runs[1]["id"])
    assert [run.status for run in Run.objects.all()] == ["succeeded", "succeeded"]
    assert index.values(":ann :name ?x") == ["Änn"]


def test_each_iri_subject_traces_to_the_account(index, graph, either_way):
    index.submit(':ann :knows [ :name "B" ] . :cy :name "C" .')
    traced = """?x prov:wasInformedBy ?entity . ?entity a prov:Entity ; prov:generatedAtTime ?time ;
        prov:wasGeneratedBy [ a prov:Activity ; prov:wasAssociatedWith/rdfs:label "curator" ]"""
    assert index.values(traced) == [f"{EX}ann", f"{EX}cy"]
    assert index.values(f":ann :knows ?b FILTER isBlank(?b) GRAPH <{GRAPH}> {{ ?b :name ?x }}") == ["B"]
    graph.refresh_from_db()
    assert graph.size == len(index.values(f"GRAPH <{GRAPH}> {{ ?x ?p ?o }}"))


@pytest.mark.parametrize("then", ["delivered again", "cancelled"])
def test_a_worker_that_dies_after_loading_doubles_nothing(index, graph, either_way, monkeypatch, then):
    index.submit(':ann :knows [ :name "earlier" ] .')
    index.post(PREFIXES + ':ann :age 5 ; :knows [ :name "later" ] .')
    run = Run.objects.get(status="queued")
    with monkeypatch.context() as patch:
        patch.setattr(loader, "publish", lambda *arguments: sys.exit())
        with pytest.raises(SystemExit):
            run_line("ingest.run", run.pk)
    Run.objects.filter(pk=run.pk).update(heartbeat=timezone.now() - timedelta(hours=1))
    if then == "cancelled":
        queue.cancel(None, run)
    run_line("ingest.run", run.pk)
    run_line("ingest.run", run.pk)
    index.check()
    assert index.values(":ann :knows/:name ?x") == ["earlier", "later"][: 1 if then == "cancelled" else 2]


def test_submissions_wait_for_the_store(index, graph, settings, closed_port, oxigraph_url, curator_client):
    settings.KGPORTAL_OXIGRAPH_URL = f"http://127.0.0.1:{closed_port}"
    run = index.post(f"{SAYS} .").json()["runs"][0]["id"]
    for _ in range(MOST_ATTEMPTS + 1):
        run_line("ingest.run", run)
        upkeep.keep_up()
    assert index.api.get(f"/api/v1/runs/{run}/").json()["status"] == "queued"
    assert index.api.get("/sparql", {"query": "ASK {}"}).status_code == 503
    assert "Store not answering" in curator_client.get("/graphs/").text
    settings.KGPORTAL_OXIGRAPH_URL = oxigraph_url
    index.work()
    assert index.values(":ann :name ?x") == ["Änn"]


def test_a_withdrawal_leaves_what_others_state(index, graph, either_way):
    other = graphs.register(f"{EX}other").iri
    first = index.submit(':ann :name "own", "shared", "elsewhere" ; :age 07 ; :knows [ :name "B" ] .')
    second = index.submit(':ann :name "shared" ; :age 7 ; :knows [ :name "C" ] .')
    index.submit(':ann :name "elsewhere" .', other)
    assert index.values(":ann :name ?x") == ["elsewhere", "own", "shared"]
    index.withdraw(first)
    assert index.values(":ann :name|:age|(:knows/:name) ?x") == ["7", "C", "elsewhere", "shared"]
    assert len(index.values(f"GRAPH <{GRAPH}> {{ :ann prov:wasInformedBy ?x }}")) == 1
    assert index.api.post(f"/api/v1/submissions/{first}/withdraw/").status_code == 409
    index.check()
    index.withdraw(second)
    assert index.values(f"GRAPH <{GRAPH}> {{ ?x ?p ?o }}") == []
    index.check()


def test_a_graph_downloads_as_of_any_submission(index, graph):
    def names(format="turtle", **parameters):
        response = index.api.get(f"/api/v1/graphs/{graph.pk}/download/", {"format": format, **parameters})
        quads = parse(response.getvalue(), FORMATS[format].syntax)
        return sorted(quad.object.value for quad in quads if quad.predicate.value == f"{EX}name")

    first, second = index.submit(':a :name "1", "both" .'), index.submit(':a :name "2", "both" .')
    index.withdraw(first)
    third = index.submit('[] :name "3" .')
    assert names(as_of=first) == ["1", "both"]
    assert names(as_of=second) == ["1", "2", "both"]
    assert all(names(format, as_of=third) == names(format) == ["2", "3", "both"] for format in FORMATS)
    assert index.api.get(f"/api/v1/graphs/{graph.pk}/download/?as_of=x").status_code == 400


def test_shapes_are_checked(index, graph):
    def put(turtle):
        return index.api.put(
            f"/api/v1/graphs/{graph.pk}/shapes/", PREFIXES + turtle, content_type="text/turtle"
        )

    assert "no SHACL shapes" in put(":a :b :c .").json()["detail"]
    assert "only shacl core" in put(':S sh:sparql [ sh:select "SELECT $this {}" ] .').json()["detail"].lower()
    assert put(SHAPES).json()["has_shapes"]
    refused = index.post(f'{PREFIXES}\n:ann a :Person ; :name "A" .\n:bo a :Person .\n')
    assert refused.json()["detail"].startswith(f"body.ttl, line 3: <{EX}bo>, <{EX}name>: Less than 1")
    assert not Submission.objects.exists()
    assert upload(index.api, a_ttl=f"{PREFIXES} :ann a :Person .", b_ttl=f"{SAYS} .").status_code == 202
    assert index.api.delete(f"/api/v1/graphs/{graph.pk}/shapes/").status_code == 204
    index.submit(":bo a :Person .")


def test_a_remote_context_is_guarded_and_cached(index, graph, web_server, settings):
    link = '</context.jsonld>; rel="alternate"; type="application/ld+json"'
    web_server.routes["/"] = Answer("<html>", headers={"Content-Type": "text/html", "Link": link})
    web_server.routes["/context.jsonld"] = Answer({"@context": ["more.jsonld", {"id": "@id"}]})
    web_server.routes["/more.jsonld"] = Answer({"@context": {"@vocab": EX}})
    body = json.dumps({"@context": web_server.url("/"), "id": f"{EX}ann", "name": "Ann"}, indent=1)
    assert "line 2: The context" in index.post(body, "application/ld+json").json()["detail"]
    assert not web_server.requests

    settings.KGPORTAL_PRIVATE_HOSTS = ["127.0.0.1"]
    assert [index.post(body, "application/ld+json").status_code for _ in range(2)] == [202, 202]
    assert len(web_server.requests) == 3
    web_server.routes.update(dict.fromkeys(web_server.routes, Answer(status=404)))
    CachedContext.objects.update(fetched=timezone.now() - timedelta(days=30))
    assert index.post(body, "application/ld+json").status_code == 202
    index.check()
    assert index.values(":ann :name ?x") == ["Ann"]
