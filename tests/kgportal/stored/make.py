"""Stores a small portal of this version, which every later one must open.

    python -m tests.kgportal.stored.make

It writes a folder named after the version: the portal as a backup and as a home folder, and its export.
"""

import shutil
import sqlite3
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import httpx

from kgportal import __version__
from tests.fixtures.portal import ROOT, Portal, wait_for

GRAPH = "https://example.org/graphs/people"
TURTLE = '<https://example.org/people/1> <https://schema.org/jobTitle> "Archivist"@en .'

UPLOAD = """
from io import BytesIO
from pathlib import Path
from ingest import landing
from ingest.models import Source
from ingest.runs.execution import run_here

def upload(source, name, data):
    source.fetch = {"upload": [{"name": name, "checksum": landing.keep(name, BytesIO(data)).checksum}]}
    source.folder, source.trusted = "", False
    source.save()
    assert run_here(source).status == "succeeded"

for source in Source.objects.all():
    file = Path(source.folder, source.fetch["file"])
    if source.name == "courses":
        upload(source, file.name, b"".join(file.read_bytes().splitlines(keepends=True)[:-2]))
    upload(source, file.name, file.read_bytes())
"""

CURATE = """
from ingest.store.reading import Store
from curation.records.decisions import correct
from kgportal.models import User
from mappings.decisions.candidates import approve
from tests.fixtures.decisions import map_to, reject
from mappings.history.log import undo
from mappings.tables.edits import edit
from mappings.history.table_entries import TableEntry, table_named
from vocabularies.models import Concept

user = User.objects.get(username="curator")
first, second, third, fourth, *_ = Concept.objects.awaiting().order_by("uri").values_list("uri", flat=True)
approve(user, [first], "Widely used – “as is”")
map_to(user, [second], [first])
reject(user, [third])
undo(user, reject(user, [fourth]))
edit(user, table_named("activities"), put=[TableEntry.of("other.*", "pattern", [])])
correct(user, Store.live().node_ids()[0], "name", ["A corrected name"])
"""


def submit(portal, token):
    server = portal.serve()
    try:
        server.request("POST", "/api/v1/graphs/", token, {"iri": GRAPH, "description": "People"})
        headers = {"Authorization": f"Token {token}", "Content-Type": "text/turtle"}
        address = f"{server.url}/api/v1/submissions/?graph={GRAPH}"
        reply = httpx.post(address, content=TURTLE, headers=headers, timeout=60, trust_env=False)
        run = f"/api/v1/runs/{reply.json()['runs'][0]['id']}/"
        wait_for(lambda: server.request("GET", run, token)[1]["status"] == "succeeded", "the submission")
    finally:
        server.stop()


def without_owner(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def make(target, home):
    portal = Portal(home)
    portal.run("load", ROOT / "ingest/demo")
    portal.python(UPLOAD)
    for role in ("viewer", "curator"):
        portal.run("user", role, "--role", role, "--no-input")
    portal.python(CURATE)
    submit(portal, portal.token("admin"))
    with closing(sqlite3.connect(home / "portal.sqlite3", isolation_level=None)) as database:
        database.executescript("UPDATE ingest_run SET worker = 'host:1'; VACUUM")

    shutil.rmtree(target, ignore_errors=True)
    portal.run("backup", target / "backup.zip")
    portal.run("export", "csv", home / "export")
    for name in ("nodes.csv", "edges.csv"):
        shutil.copy(home / "export" / name, target)
    with tarfile.open(target / "home.tar.xz", "w:xz") as archive:
        for name in ("portal.sqlite3", "files"):
            archive.add(home / name, name, filter=without_owner)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make(Path(__file__).parent / __version__, Path(folder, "home"))
