"""A column reconciled by OpenRefine itself, as Debian packages it."""

import json
import re
import shutil
import socket
import subprocess
from pathlib import Path

import httpx
import pytest

from tests.conftest import missing
from tests.fixtures.catalogue import ACT
from tests.fixtures.portal import wait_for

pytestmark = pytest.mark.one_database

INSTALLED = Path("/usr/share/openrefine")


class OpenRefine:
    """Its server, through the commands that its own pages send."""

    def __init__(self, http):
        self.http = http

    def get(self, command, **query):
        return self.http.get(command, params=query).raise_for_status().json()

    def post(self, command, project="", files=None, **form):
        query = {"csrf_token": self.get("get-csrf-token")["token"]} | (
            {"project": project} if project else {}
        )
        return self.http.post(command, params=query, data=form, files=files)

    def create_project(self, text):
        options = json.dumps({"separator": ",", "encoding": "UTF-8"})
        created = self.post(
            "create-project-from-upload",
            files={"project-file": ("cells.csv", text.encode())},
            format="text/line-based/*sv",
            options=options,
        )
        return httpx.URL(created.headers["Location"]).params["project"]

    def reconcile(self, project, column, service):
        """Each cell's reconciliation, by its value."""
        manifest = httpx.get(service, trust_env=False).json()
        guessed = self.post("guess-types-of-column", project, columnName=column, service=service).json()
        config = {
            "mode": "standard-service",
            "service": service,
            "identifierSpace": manifest["identifierSpace"],
            "schemaSpace": manifest["schemaSpace"],
            "type": {name: guessed["types"][0][name] for name in ("id", "name")},
            "autoMatch": True,
            "columnDetails": [],
        }
        engine = json.dumps({"facets": [], "mode": "row-based"})
        started = self.post("reconcile", project, columnName=column, config=json.dumps(config), engine=engine)
        assert started.json()["code"] == "pending", started.text
        wait_for(lambda: not self.get("get-processes", project=project)["processes"], "the reconciliation")
        table = self.get("get-rows", project=project, limit=100)
        cells = [row["cells"][0] for row in table["rows"]]
        return {cell["v"]: table["pool"]["recons"][str(cell["r"])] for cell in cells}


@pytest.fixture(scope="module")
def openrefine(tmp_path_factory):
    if not (INSTALLED.is_dir() and shutil.which("java")):
        missing("Debian's package openrefine is not installed.")
    folder = tmp_path_factory.mktemp("openrefine")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    properties = {
        "user.home": folder,
        "java.io.tmpdir": folder,
        "refine.data_dir": folder,
        "refine.webapp": "webapp",
        "refine.headless": "true",
        # It would ask GitHub for the latest release. The wrapper script does not pass this on.
        "refine.display.new.version.notice": "false",
        "refine.interface": "127.0.0.1",
        "refine.host": "127.0.0.1",
        "refine.port": port,
    }
    options = [f"-D{name}={value}" for name, value in properties.items()]
    command = ["java", "-cp", "server/*", "-Xmx512M", *options, "com.google.refine.Refine"]
    address = f"http://127.0.0.1:{port}/command/core/"
    with (
        httpx.Client(base_url=address, timeout=90, trust_env=False) as http,
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=INSTALLED, stdout=log, stderr=log) as process,
    ):

        def answers():
            assert process.poll() is None, (folder / "log").read_text()
            try:
                return http.get("get-version").is_success
            except httpx.TransportError:
                return False

        try:
            wait_for(answers, "OpenRefine", 180)
            assert OpenRefine(http).get("get-version")["display_new_version_notice"] == "false"
            yield OpenRefine(http)
        finally:
            process.kill()


@pytest.mark.parametrize("access", ["public", "private"])
def test_a_column_is_reconciled(
    openrefine, live_server, transactional_db, ingested, viewer_client, settings, access
):
    settings.KGPORTAL_PUBLIC = access == "public"
    page = viewer_client.get("/vocabularies/activities/").text
    path = re.search(r"http://testserver(/reconcile/[^<]+)", page)[1]
    assert ("/key/" in path) == (access == "private")
    cells = [
        "PUBLISHING",
        "Analysieren",
        "entity-tagging",
        "studying",
        "Mapping",
        "misc",
        'Café & "100%" + ?',
    ]
    quoted = ['"{}"'.format(cell.replace('"', '""')) for cell in cells]
    project = openrefine.create_project("\n".join(["activity", *quoted]))

    found = openrefine.reconcile(project, "activity", live_server.url + path)

    matches = [(found[cell].get("m") or {}).get("id", "").removeprefix(ACT) for cell in cells]
    assert matches == ["publishing", "analysing", "ner", "analysing", "", "", ""]
    assert {each["id"] for each in found["Mapping"]["c"]} == {ACT + "alignment", ACT + "cartography"}
    assert found["misc"]["c"] == []
