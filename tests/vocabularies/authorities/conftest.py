import json
from urllib.parse import parse_qs

import pytest

from kgportal.jobs import runner
from kgportal.jobs.kinds import kind_for
from tests.fixtures.web import Answer
from vocabularies.models import Authority

# As Wikidata's service gives it: version 0.1, which has no `versions` and no `batchSize`.
MANIFEST = {
    "name": "Wikidata (en)",
    "view": {"url": "https://www.wikidata.org/wiki/{{id}}"},
    "identifierSpace": "http://www.wikidata.org/entity/",
    "schemaSpace": "http://www.wikidata.org/prop/direct/",
    "defaultTypes": [{"id": "Q35120", "name": "entity"}],
}
ENTITIES = {
    "presenting": [
        {"id": "Q1", "name": "presentation", "score": 100, "match": True, "description": "A talk"}
    ],
    "python": [
        {"name": "An entity without an id"},
        {"id": "Q2", "name": "Python", "score": 100.0, "match": False, "description": None},
        {"id": "Q3", "name": "Python", "score": 100.0, "match": False},
    ],
}


@pytest.fixture
def service(web_server, settings):
    """A stand-in at `/api`. `batches` has the queries that it got; it chokes on those in `awkward`."""
    settings.KGPORTAL_PRIVATE_HOSTS = ["127.0.0.1"]

    def answer(request):
        if request.method == "GET":
            return Answer(MANIFEST)
        queries = json.loads(parse_qs(request.body.decode())["queries"][0])
        web_server.batches.append(list(queries.values()))
        if any(each["query"] in web_server.awkward for each in queries.values()):
            return Answer({"status": "error", "message": "invalid query"})
        return Answer({key: {"result": ENTITIES.get(each["query"], [])} for key, each in queries.items()})

    web_server.batches, web_server.awkward, web_server.routes["/api"] = [], [], answer
    return web_server


@pytest.fixture
def work(db):
    """Does what a worker would."""

    def work():
        for authority in Authority.objects.all():
            runner.run(kind_for("vocabularies.authority"), authority.pk)
        return Authority.objects.first()

    return work


@pytest.fixture
def connected(catalogue, service):
    """The catalogue, ingested, with a service for its activities."""
    entry = f"vocabularies:\n  wd: {{reconcile: {{url: '{service.url('/api')}', type: Q5}}}}\n"
    catalogue.edit("project.yaml", "vocabularies:\n", entry)
    catalogue.edit("project.yaml", "[activities]", "[activities, wd]")
    catalogue.load()
    catalogue.ingest()
    return catalogue
