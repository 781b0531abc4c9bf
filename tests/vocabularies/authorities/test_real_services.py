"""Whole portals, with their workers, against services that these tests did not write."""

import json
import os
import sqlite3
import subprocess
import threading
from contextlib import closing
from urllib.parse import urlencode

import pytest

from tests.conftest import missing
from tests.fixtures.catalogue import ACT, Catalogue
from tests.fixtures.portal import Server, wait_for
from tests.fixtures.web import Answer
from tests.vocabularies.authorities.conftest import MANIFEST
from vocabularies.authorities.offers import offers_for
from vocabularies.authorities.services import add_authority

pytestmark = [pytest.mark.slow, pytest.mark.one_database]


@pytest.fixture
def datasette(tmp_path):
    if not (command := os.environ.get("KGPORTAL_TEST_DATASETTE")):
        missing("KGPORTAL_TEST_DATASETTE names no datasette that has the plug-in datasette-reconcile.")
    with closing(sqlite3.connect(tmp_path / "places.db")) as database, database:
        database.execute("CREATE TABLE towns (id INTEGER PRIMARY KEY, name TEXT)")
        database.execute("INSERT INTO towns VALUES (1, 'Köln'), (2, 'Köln & Deutz'), (3, 'Bonn')")
    table = {"plugins": {"datasette-reconcile": {"id_field": "id", "name_field": "name"}}}
    (tmp_path / "metadata.json").write_text(
        json.dumps({"databases": {"places": {"tables": {"towns": table}}}})
    )
    with (log := tmp_path / "log").open("w") as file:
        arguments = [command, "places.db", "-m", "metadata.json", "--host", "127.0.0.1", "--port", "0"]
        server = Server(subprocess.Popen(arguments, cwd=tmp_path, stdout=file, stderr=file), log)
    try:
        yield server.wait_for_output(r"running on (http://\S+)")[1] + "/places/towns"
    finally:
        server.stop()


def test_datasette_reconcile(datasette, work, settings):
    settings.KGPORTAL_PRIVATE_HOSTS = ["127.0.0.1"]
    texts = ["Köln", "n & D", "Paris"]
    offers_for(add_authority("towns", f"{datasette}/-/reconcile").authority, texts)
    found = offers_for(work(), texts)
    assert [[(each.concept.uri, each.match) for each in found[text]] for text in texts] == [
        [(f"{datasette}/1", True), (f"{datasette}/2", False)],
        [(f"{datasette}/2", False)],
        [],
    ]


def test_another_kgportal_answers_and_a_run_goes_on_while_a_service_hangs(
    transactional_db, catalogue, live_server, settings, portal, web_server, tmp_path
):
    settings.KGPORTAL_PUBLIC = True
    catalogue.load()
    released = threading.Event()
    web_server.routes["/api"] = lambda request: Answer(MANIFEST) if released.wait(200) else None
    project = Catalogue(tmp_path / "asking")
    services = {"activities": f"{live_server.url}/reconcile/activities"}
    services |= {f"slow{number}": web_server.url("/api") for number in range(2)}
    entries = "\n  ".join(f"{code}: {{reconcile: {{url: '{url}'}}}}" for code, url in services.items())
    project.edit("project.yaml", "activities: {file: activities.ttl}", entries)
    project.write("tables/activities.csv", "value,concept,action\nmisc,,ignore\n")
    portal.env |= {"KGPORTAL_WORKERS": "1", "KGPORTAL_HTTP_TIMEOUT": "200"}
    portal.run("load", project.folder)
    token, server = portal.token(), portal.serve()

    def get(route, **query):
        return server.request("GET", f"/api/v1/{route}?{urlencode(query)}", token)[1]

    def suggested():
        return [
            each["uri"]
            for each in get("suggestions/", value="Entity tagging", property="activity")["results"]
        ]

    try:
        wait_for(lambda: len(web_server.requests) == 2, "both slow services to be asked")
        run = server.request("POST", "/api/v1/sources/courses/runs/", token, {})[1]
        wait_for(lambda: get(f"runs/{run['id']}/")["status"] == "succeeded", "the run")
        assert wait_for(suggested, "the other portal's answer")[0] == ACT + "ner"
        assert "slow0 has yet to answer" in get("suggestions/", value="Entity tagging")["notice"]
    finally:
        released.set()
