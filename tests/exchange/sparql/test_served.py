"""A whole portal: its server, workers, broker and store."""

import os
import signal
from collections import Counter
from contextlib import closing
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

import httpx
import pytest
from kombu import Connection
from rdflib.plugins.stores.sparqlstore import SPARQLStore

from tests.conftest import missing
from tests.exchange.support import EX, GRAPH, PREFIXES
from tests.fixtures.catalogue import Exported
from tests.fixtures.portal import wait_for

pytestmark = pytest.mark.one_database

AMQP_URL = os.environ.get("KGPORTAL_TEST_AMQP_URL", "amqp://guest:guest@127.0.0.1:5672//")


class Session:
    def __init__(self, portal, broker=""):
        self.token = portal.token()
        self.server = portal.serve(broker)
        self.headers = {"Authorization": f"Token {self.token}"}

    def api(self, method, path, json=None):
        status, body = self.server.request(method, f"/api/v1/{path}", self.token, json)
        assert status < 300, body
        return body

    def submit(self, turtle):
        self.server.request("POST", "/api/v1/graphs/", self.token, {"iri": GRAPH})
        address = f"{self.server.url}/api/v1/submissions/?graph={quote(GRAPH)}"
        headers = self.headers | {"Content-Type": "text/turtle"}
        response = httpx.post(address, content=turtle, headers=headers, timeout=90, trust_env=False)
        assert response.status_code == 202, response.text
        return response.json()["runs"][0]["id"]

    def finish(self, run):
        wait_for(
            lambda: self.api("GET", f"runs/{run}/")["status"] not in ("queued", "running"), "the run", 180
        )
        assert self.api("GET", f"runs/{run}/")["status"] == "succeeded"

    def catch_up(self):
        wait_for(lambda: self.api("GET", "sparql/status/")["state"] == "current", "the index")

    def select(self, query):
        client = SPARQLStore(f"{self.server.url}/sparql", headers=self.headers)
        return [[term.toPython() for term in row] for row in client.query(PREFIXES + query)]

    def count(self, pattern):
        return self.select(f"SELECT (COUNT(*) AS ?n) {{ {pattern} }}")[0][0]

    def child(self, word):
        """The processes that this server started whose command has a word."""
        pid = self.server.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return next(int(each) for each in children if word in Path(f"/proc/{each}/cmdline").read_text())


@pytest.fixture
def rabbitmq():
    """The environment of a portal with queues of its own. Ask for it first, so it outlasts the portal."""
    prefix = f"kgportal-test-{uuid4().hex}"
    with closing(Connection(AMQP_URL)) as connection:
        try:
            connection.connect()
        except OSError:
            missing("RabbitMQ does not answer; KGPORTAL_TEST_AMQP_URL names another.")
    yield {"TEST_QUEUE_PREFIX": prefix, "KGPORTAL_SETTINGS": "tests.exchange.sparql.own_queues"}
    with closing(Connection(AMQP_URL)) as connection:
        for name in (f"{prefix}-long", f"{prefix}-quick"):
            connection.default_channel.queue_delete(name)
            connection.default_channel.exchange_delete(name)


def test_a_submitted_vocabulary_answers_rdflib_and_outlasts_the_store(redis_url, portal, shared):
    session = Session(portal, redis_url)
    session.finish(session.submit((shared / "data/vocabularies/discipline.ttl").read_bytes()))
    informed = "?concept a skos:Concept ; prov:wasInformedBy [ a prov:Entity ]"
    assert session.count("?concept a skos:Concept") == session.count(informed) == 1449

    os.kill(session.child("--location"), signal.SIGKILL)
    session.finish(session.submit(iter([PREFIXES.encode(), b":sent_in_chunks a skos:Concept ."])))
    assert session.count(informed) == 1450
    assert session.server.stop() == 0
    assert "rebuilt" in portal.run("reindex").stdout


def test_counts_agree_with_the_export_through_a_decision_and_its_undo(portal, shared, tmp_path):
    portal.run("load", shared / "projects/ssh-catalogue")
    portal.run("ingest")
    iris = portal.python(
        "from exchange.triples.translator import Translator; from mappings.models.schema import Schema\n"
        "rdf = Translator()\n"
        "for name, iri in {**rdf.properties, **rdf.relations}.items(): print(name, iri)\n"
        "for name, iri in rdf.types.items(): print(rdf.schema.types[name].label, iri)"
    )
    iris, session = dict(line.split() for line in iris.splitlines()), Session(portal)

    def agreed_counts():
        portal.run("export", "csv", tmp_path / "csv", "--force")
        exported = Exported.read(tmp_path / "csv")
        nodes = Counter(node["label"] for node in exported.nodes.values() if node["label"] != "Concept")
        edges = Counter(relation for _, relation, _ in exported.edges)
        session.catch_up()
        assert {label: session.count(f"?s a {iris[label]}") for label in nodes} == nodes
        assert {name: session.count(f"?s {iris[name]} ?o") for name in edges} == edges
        assert session.count("?s <urn:kgportal:skos:candidate> true") == len(exported.candidates())
        return nodes, edges

    before = agreed_counts()
    candidate = session.api("GET", "candidates/")["results"][0]["uri"]
    decision = session.api("POST", "decisions/", {"action": "reject", "candidates": [candidate]})
    assert agreed_counts() != before
    session.api("POST", f"decisions/{decision['id']}/undo/")
    assert agreed_counts() == before


@pytest.mark.parametrize("on", ["rabbitmq", "the default broker"])
def test_a_killed_worker_loses_and_doubles_nothing(request, on):
    environment = request.getfixturevalue("rabbitmq") if on == "rabbitmq" else {}
    portal = request.getfixturevalue("portal")
    portal.env |= environment
    session, people = Session(portal, AMQP_URL if environment else ""), 15_000
    session.catch_up()
    run = session.submit(
        PREFIXES + "".join(f':p{n} :name "{n}" ; :home [ :number {n} ] .\n' for n in range(people))
    )

    # The store has the triples without blank nodes by now, and is taking the others.
    wait_for(
        lambda: session.select(f"SELECT ?n {{ GRAPH <{GRAPH}> {{ <{EX}p1> :name ?n }} }}"), "the first part"
    )
    pool = session.child("--queues=long")
    for worker in Path(f"/proc/{pool}/task/{pool}/children").read_text().split():
        os.kill(int(worker), signal.SIGKILL)
    session.finish(run)

    assert portal.python("from ingest.models import Run; print(Run.objects.get().attempt)") == "2"
    for pattern in ("?s :name ?o", "?s :home/:number ?o", "?s :number ?o", "?s prov:wasInformedBy ?o"):
        assert session.count(pattern) == session.count(f"GRAPH <{GRAPH}> {{ {pattern} }}") == people
    assert session.count("?s a prov:Activity") == 1


def test_a_query_that_the_store_cannot_stop_gets_it_restarted(portal):
    portal.env["KGPORTAL_SPARQL_TIMEOUT"] = "1"
    headers, server = {"Authorization": f"Token {portal.token()}"}, portal.serve("", "--demo")

    def ask(query):
        return httpx.get(
            f"{server.url}/sparql", params={"query": query}, headers=headers, timeout=60, trust_env=False
        )

    def answers():
        reply = ask("ASK { ?s <http://www.w3.org/2004/02/skos/core#prefLabel> ?o }")
        return reply.is_success and reply.json()["boolean"]

    wait_for(answers, "the index")
    endless = " ".join(f"?s{n} ?p{n} ?o{n} ." for n in range(9))
    reply = ask(f"SELECT (COUNT(*) AS ?n) {{ {endless} }}")
    assert (reply.status_code, "time limit" in reply.text) == (503, True)
    server.wait_for_output("SPARQL store was killed")
    wait_for(answers, "the new store")
