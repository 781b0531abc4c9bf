"""Fetching and reading through whole runs."""

import json
import re
from collections import Counter

import pytest
from django.apps import apps
from django.core.files.storage import default_storage

from ingest.models import Run, Source
from ingest.runs.execution import execute
from ingest.runs.tasks import rebuild_damaged
from ingest.store.reading import Store
from projects.folders.load import load_project
from tests.fixtures.oai_pmh import LATER, error, identify, page, record
from tests.fixtures.web import Answer

HARVEST = """
    fetch: {{oai_pmh: {{url: "{url}", metadata_prefix: oai_dc}}}}
    read:
      namespaces: {{oai: "http://www.openarchives.org/OAI/2.0/"}}
    nodes:
      deposit: {{type: Item, id: oai:header/oai:identifier, name: ".//*[local-name()='title']"}}
    """


@pytest.fixture
def harvest(catalogue, web_server):
    """Runs against a repository that gives these answers in turn. `harvest.asked` has the list requests."""
    catalogue.write("sources/courses.yaml", HARVEST.format(url=web_server.url("/oai")))
    catalogue.load()

    def run(*answers, status="succeeded"):
        left, run.asked = list(answers), []

        def repository(request):
            if request.query["verb"] == "Identify":
                return identify()
            run.asked.append(request.query)
            return left.pop(0) if len(left) > 1 else left[0]

        web_server.routes["/oai"] = repository
        return catalogue.ingest(status=status)

    return run


def names(catalogue):
    return {id: node.get("name") for id, node in catalogue.graph().nodes.items()}


def test_the_zenodo_project(shared, catalogue):
    folder = shared / "projects/zenodo"
    expected = json.loads((folder / "expected.json").read_text())
    load_project(folder)
    run, graph = catalogue.ingest("zenodo"), catalogue.graph()
    assert Counter(graph.nodes[id]["label"] for id in graph.records()) == expected["nodes"]
    assert Counter(relation for _, relation, _ in graph.edges) == expected["edges"]
    assert run.new_candidates == len(graph.candidates()) == expected["candidates"]
    assert not any(field["waiting"] for field in run.coverage)


def test_zenodo_s_chain_of_three_pages(shared, harvest, catalogue):
    pages = [(shared / f"data/zenodo-oai-pmh/chain-page{n}.xml").read_text() for n in (1, 2, 3)]
    run = harvest(*map(Answer, pages))
    tokens = [re.search(">([^<]+)</resumptionToken>", text)[1] for text in pages[:2]]
    assert [query.get("resumptionToken") for query in harvest.asked] == [None, *tokens]
    assert (len(run.fetched.files), len(catalogue.graph().records())) == (3, 8)


def test_a_damaged_harvest_is_rebuilt_from_its_pages_and_goes_on(harvest, catalogue):
    harvest(page(record("r1"), record("r2"), record("r3")))
    run = harvest(page(record("r1", status="deleted"), record("r2", title="Charts"), date=LATER))
    default_storage.delete(Store.after(run).parts[0].files["statements"].name)
    harvest.asked.clear()
    rebuild_damaged()
    assert execute(Run.objects.get(status="queued").pk).status == "succeeded"
    assert (names(catalogue), harvest.asked) == ({"r2": "Charts", "r3": "Maps"}, [])
    harvest(page(record("r4"), date=LATER))
    assert ("from" in harvest.asked[0], set(names(catalogue))) == (True, {"r2", "r3", "r4"})


def test_an_increment_adds_changes_and_deletes(harvest, catalogue):
    harvest(page(record("r1"), record("r2"), token="t"), page(record("r3"), token=""))
    assert len(harvest.asked) == 2
    run = harvest(
        page(record("r1", status="deleted"), record("r2", title="Charts"), record("r4"), date=LATER)
    )
    assert "from" in harvest.asked[0]
    assert names(catalogue) == {"r2": "Charts", "r3": "Maps", "r4": "Maps"}
    assert run.difference == {"added": 1, "changed": 1, "withdrawn": 1}
    assert harvest(error("noRecordsMatch", LATER)).same_as == run


@pytest.mark.parametrize(
    "second",
    [Answer(page(record("r5")).body.partition("ps</title>")[0]), Answer(status=500)],
    ids=["half a page", "server error"],
)
def test_a_harvest_that_is_cut_off_names_the_page_and_withdraws_nothing(harvest, catalogue, second):
    harvest(page(record("r1"), record("r2")))
    run = harvest(page(record("r1", status="deleted"), token="t", date=LATER), second, status="failed")
    since = harvest.asked[0]["from"]
    assert "page 2" in run.error.lower()
    assert names(catalogue) == {"r1": "Maps", "r2": "Maps"}
    harvest(error("noRecordsMatch"))
    assert harvest.asked[0]["from"] == since


def test_an_expired_token_duplicates_nothing(harvest):
    first = page(record("r1"), token="t")
    assert harvest(first, error("badResumptionToken"), first, page(record("r2"))).records == 2


def test_a_pinned_checksum(ingested):
    before, checksum = ingested.graph(), Source.objects.get().published.fetched.files[0].checksum
    ingested.edit("sources/courses.yaml", "courses.csv", f"courses.csv, checksum: '{checksum}'")
    ingested.load()
    assert ingested.ingest().same_as
    ingested.edit("courses.csv", "2021", "2020")
    assert f"pinned to {checksum}" in ingested.ingest(status="failed").error
    assert ingested.graph() == before


def test_a_credential_is_needed_and_stored_nowhere(catalogue, web_server, monkeypatch, caplog):
    fetch = f"url: '{web_server.url('/c.csv')}', auth: {{token_env: TOKEN}}, query: {{key_env: KEY}}"
    catalogue.edit("sources/courses.yaml", "file: courses.csv", fetch)
    catalogue.load()
    monkeypatch.setenv("TOKEN", "hunter2-token")
    monkeypatch.delenv("KEY", raising=False)
    assert "The variable KEY" in catalogue.ingest(status="failed").error
    assert not web_server.requests

    monkeypatch.setenv("KEY", "hunter2-key")
    web_server.routes["/c.csv"] = [
        Answer({"error": "hunter2-token and hunter2-key are wrong"}, 403),
        Answer((catalogue.folder / "courses.csv").read_bytes(), headers={"ETag": '"hunter2-key"'}),
    ]
    assert "403" in catalogue.ingest(status="failed").error
    run = catalogue.ingest()
    assert web_server.requests[-1].headers["Authorization"] == "Bearer hunter2-token"
    stored = [list(model._base_manager.values()) for model in apps.get_models()]
    assert "hunter2" not in repr(stored) + caplog.text
    with default_storage.open(f"logs/run-{run.pk}-candidates.csv") as log:
        assert b"hunter2" not in log.read()


def test_the_front_matter_samples(shared, catalogue):
    catalogue.write(
        "sources/courses.yaml",
        f"""
        fetch: {{file: "{shared}/data/programming-historian/front-matter/*.md"}}
        nodes:
          lesson: {{type: Course, id: _stem, name: title, properties: {{keyword: topics}}}}
        """,
    )
    catalogue.load()
    run, graph = catalogue.ingest(), catalogue.graph()
    assert (run.records, run.rejected, len(graph.records())) == (6, 0, 6)
    assert graph.links("en-corpus-analysis-with-antconc") == {("keyword", "distant-reading")}


def test_a_broken_file_is_named_and_keeps_its_records(catalogue):
    catalogue.write("sources/courses.yaml", "fetch: {file: in}\nnodes: {c: {type: Course, id: id}}")
    catalogue.write("in/a.json", '[{"id": "a"}]')
    catalogue.write("in/b.json", '[{"id": "b"}]')
    catalogue.load()
    catalogue.ingest()
    catalogue.write("in/a.json", '[{"id": "a2"}]')
    catalogue.write("in/b.json", '[{"id": "b2"}, {"i')
    assert [(note.kind, note.file) for note in catalogue.ingest().notes.all()] == [("file", "b.json")]
    assert catalogue.graph().records() == {"a2", "b"}


@pytest.mark.parametrize(
    ("name", "text", "column", "expected"),
    [
        ("a.json", '[{"id": "k1", "owner": null}]', "owner", {"k1": None}),
        (
            "a.json",
            '[{"id":"a","m":{"x":"1"}},{"id":"b","m":{"x":"2","y":"3"}}]',
            "m.x",
            {"a": "1", "b": "2"},
        ),
        ("a.csv", "id,name\n", "name", {}),
        ("a.csv", "id,name\n1,ash\n\n2,elm\n", "name", {"1": "ash", "2": "elm"}),
        ("a.csv", "id,name\nsalt;pepper,NaN\n", "name", {"salt;pepper": "NaN"}),
        ("a.csv", "id,name\n1,baker's cyst\n2,3\" probe\n", "name", {"1": "baker's cyst", "2": '3" probe'}),
        ("a.csv", "id,name\n1,Cafe\u0301\n", "name", {"1": "Caf\u00e9"}),
        ("a.ttl", '\ufeff<urn:a> a <urn:T>; <urn:x#id> "a"; <urn:x#name> "A" .', "name", {"a": "A"}),
    ],
    ids=["null", "uneven keys", "no rows", "blank line", "delimiter", "quotes", "accents", "Turtle mark"],
)
def test_faults_of_other_tools(catalogue, name, text, column, expected):
    catalogue.write(name, text)
    source = f"fetch: {{file: {name}}}\nnodes: {{c: {{type: Course, id: id, name: {column}}}}}"
    catalogue.write("sources/courses.yaml", source)
    catalogue.load()
    assert catalogue.ingest().rejected == 0
    assert names(catalogue) == expected
