import socket
import subprocess
from urllib.parse import urlencode

import pytest

from exchange.models.rdf import SparqlState
from exchange.named_graphs import graphs
from exchange.sparql import upkeep
from exchange.triplestore import lag, store
from ingest.models import Run
from kgportal.jobs.tasks import run_line
from kgportal.serving import oxigraph
from tests.exchange.support import GRAPH, PREFIXES
from tests.fixtures.portal import wait_for


@pytest.fixture(scope="session")
def oxigraph_url():
    """A store in memory. Each test's database has no generation for it, and so starts by emptying it."""
    host, port = oxigraph.free_address().split(":")

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex((host, int(port))) == 0

    command = oxigraph.command("serve", f"--bind={host}:{port}", "--timeout-s=3")
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(listens, "Oxigraph")
            yield f"http://{host}:{port}"
        finally:
            server.terminate()


class Index:
    """The store, and what the workers would do."""

    def __init__(self, api):
        self.api = api

    def work(self):
        for _ in range(2):
            for run in Run.objects.filter(kind="named_graph", status="queued").order_by("id"):
                run_line("ingest.run", run.pk)
            upkeep.keep_up()
        assert not SparqlState.get().error
        assert lag.measure().state == "current"

    def post(self, body, content_type="text/turtle", graph=GRAPH):
        address = f"/api/v1/submissions/?{urlencode({'graph': graph})}"
        return self.api.generic("POST", address, body, content_type=content_type)

    def submit(self, turtle, graph=GRAPH):
        """The id of a submission that has been loaded."""
        response = self.post(PREFIXES + turtle, graph=graph)
        assert response.status_code == 202, response.content
        self.work()
        run = Run.objects.get(pk=response.json()["runs"][0]["id"])
        assert run.status == "succeeded", run.error
        return response.json()["submissions"][0]["id"]

    def withdraw(self, submission):
        response = self.api.post(f"/api/v1/submissions/{submission}/withdraw/")
        assert response.status_code == 202, response.content
        self.work()
        run = Run.objects.get(pk=response.json()["id"])
        assert run.status == "succeeded", run.error

    def values(self, pattern):
        """Each ?x, as often as it is found."""
        return sorted(store.column(f"{PREFIXES} SELECT ?x {{ {pattern} }}"))

    def everything(self):
        quads = '{ ?s ?p ?o BIND ("default" AS ?g) } UNION { GRAPH ?g { ?s ?p ?o } }'
        parts = ', " ", '.join(f'IF(isBlank(?{each}), "_", STR(?{each}))' for each in "gspo")
        return self.values(f"{quads} BIND (CONCAT({parts}) AS ?x)")

    def check(self):
        """Catch up by delta, and require what a rebuild gives."""
        self.work()
        followed = self.everything()
        upkeep.rebuild()
        assert followed == self.everything()


@pytest.fixture
def index(oxigraph_url, settings, curator_api):
    settings.KGPORTAL_OXIGRAPH_URL = oxigraph_url
    return Index(curator_api)


@pytest.fixture
def graph(db):
    return graphs.register(GRAPH, "People and their work")
