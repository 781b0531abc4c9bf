"""Every version opens what earlier ones stored, and leaves alone what later ones did. See stored/make.py."""

import json
import sqlite3
import subprocess
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.fixtures.catalogue import Exported
from tests.fixtures.portal import ROOT, Portal

STORED = sorted(each.parent for each in Path(__file__).parent.glob("stored/*/backup.zip"))
RELEASES = {"0.1.0": "12d426c"}
KEPT = [
    *("kgportal.user", "kgportal.token", "vocabularies.concept", "ingest.source", "ingest.run"),
    *("mappings.decision", "mappings.change", "mappings.rule", "mappings.term", "mappings.mappingversion"),
    *("ingest.logentry", "ingest.namedgraph", "ingest.submission", "ingest.record"),
]
RENAMED = {
    "ingest.source": "ingest.dataset",
    "ingest.namedgraph": "exchange.namedgraph",
    "ingest.submission": "exchange.submission",
}

INSPECT = f"""
import json
from django.apps import apps
from ingest import landing
from ingest.models import Dataset, Run
from ingest.store.reading import Store

rows = {{label: apps.get_model({RENAMED}.get(label, label))._base_manager.count() for label in {KEPT[:-1]}}}
rows["ingest.record"] = Store.live().size("rows")
files = [landing.exists(file.checksum) for run in Run.objects.all() for file in run.fetched.files]
assert {{*Dataset.objects.filter(source=None)}} == {{*Dataset.objects.exclude(named_graph=None)}}
assert {{*Run.objects.filter(kind="named_graph")}} == {{*Run.objects.filter(dataset__source=None)}}
print(json.dumps([rows, all(files)]))
"""

UNDO = """
from mappings.history.log import undo_all
from mappings.models import Decision

undo_all(None, Decision.objects.standing().exclude(user=None))
"""


def unpacked(stored, home):
    with tarfile.open(stored / "home.tar.xz") as archive:
        archive.extractall(home)
    return Portal(home)


@pytest.mark.parametrize("form", ["backup", "home folder"])
@pytest.mark.parametrize("stored", STORED, ids=lambda folder: folder.name)
def test_a_stored_portal_opens_whole_and_goes_on_working(stored, form, unused_portal, tmp_path):
    portal = unused_portal
    if form == "backup":
        portal.run("restore", stored / "backup.zip")
    elif portal.env["DATABASE_URL"]:
        unpacked(stored, tmp_path / "old").run("backup", tmp_path / "moved.zip")
        portal.run("restore", tmp_path / "moved.zip")
    else:
        unpacked(stored, portal.home)

    def graph():
        portal.run("export", "csv", tmp_path / "graph", "--force")
        return Exported.read(tmp_path / "graph")

    assert graph() == Exported.read(stored)
    with zipfile.ZipFile(stored / "backup.zip") as archive:
        rows = json.loads(archive.read("manifest.json"))["rows"]
    assert all(rows[label] for label in KEPT)
    assert json.loads(portal.python(INSPECT)) == [{label: rows[label] for label in KEPT}, True]

    portal.run("ingest")
    assert graph() == Exported.read(stored)
    portal.python(UNDO)
    undone = graph()
    assert len(undone.candidates() - Exported.read(stored).candidates()) == 3
    assert "A corrected name" not in [node["name"] for node in undone.nodes.values()]


WITHDRAW = """
CREATE TEMP TABLE next AS SELECT * FROM ingest_run WHERE id = 2;
UPDATE next SET id = 9, previous_id = 2, records_added = 0, records_withdrawn = 1;
INSERT INTO ingest_run SELECT * FROM next;
UPDATE ingest_source SET published_id = 9 WHERE published_id = 2;
UPDATE ingest_record SET withdrawn_id = 9 WHERE id = (SELECT min(id) FROM ingest_record WHERE run_id = 2);
"""
DIE_HALF_WAY = """
import importlib, os, signal
from kgportal.db.upgrade import migrate_if_needed

moving = importlib.import_module("ingest.migrations.0023_parts")
move_part = moving.move_part
moving.move_part = lambda *arguments: (move_part(*arguments), os.kill(os.getpid(), signal.SIGKILL))
migrate_if_needed()
"""
ROLL_BACK = """
from ingest.models import Run
from ingest.runs.publication import roll_back
from ingest.store.sweeping import sweep_all

roll_back(None, Run.objects.get(pk=9))
sweep_all()
"""


@pytest.mark.one_database
def test_moving_rows_to_parts_survives_a_kill_and_keeps_rollbacks(tmp_path):
    portal = unpacked(STORED[0], tmp_path / "home")
    with closing(sqlite3.connect(portal.home / "portal.sqlite3", isolation_level=None)) as database:
        database.executescript(WITHDRAW)
    with pytest.raises(subprocess.CalledProcessError, match="SIGKILL"):
        portal.python(DIE_HALF_WAY)
    orphans = list(portal.home.glob("files/parts/*/*"))

    def graph():
        portal.run("export", "csv", tmp_path / "graph", "--force")
        return Exported.read(tmp_path / "graph")

    whole = Exported.read(STORED[0])
    assert len(whole.records() - graph().records()) == 1
    portal.python(ROLL_BACK)
    assert graph() == whole
    assert orphans
    assert not any(map(Path.exists, orphans))


def test_a_portal_from_a_newer_version_is_refused_untouched(tmp_path):
    portal = unpacked(STORED[0], tmp_path / "home")
    with closing(sqlite3.connect(portal.home / "portal.sqlite3", isolation_level=None)) as database:
        database.execute("INSERT INTO django_migrations VALUES (NULL, 'ingest', '9999_future', '2100-01-01')")

    def contents():
        paths = [*portal.home.glob("portal.sqlite3*"), *portal.home.glob("files/**/*")]
        return {path: path.read_bytes() for path in paths if path.is_file()}

    before = contents()
    for command in (["ingest"], ["serve", "--port", "0"], ["restore", STORED[0] / "backup.zip"]):
        assert "newer version" in portal.run(*command, status=1).stderr
    assert contents() == before


@pytest.mark.parametrize("commit", RELEASES.values(), ids=RELEASES)
def test_no_released_migration_has_changed(commit):
    command = [
        "git",
        "diff",
        "--name-only",
        "--no-renames",
        "--diff-filter=MD",
        commit,
        "--",
        "*/migrations/0*",
    ]
    changed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if changed.returncode:
        pytest.skip(f"This copy lacks the history of releases: {changed.stderr}")
    assert changed.stdout.split() == []


@pytest.mark.one_database
def test_errors_that_an_earlier_release_stored_lose_their_keys(tmp_path):
    portal = unpacked(STORED[0], tmp_path / "home")
    fetch = json.dumps({"url": "https://example.org/teams", "query": {"access_token": "K3Y-two-2"}})
    with closing(sqlite3.connect(portal.home / "portal.sqlite3", isolation_level=None)) as database:
        changes = (fetch, "It said: K3Y-two-2 has expired")
        database.execute("UPDATE ingest_run SET fetch = ?, error = ? WHERE id = 1", changes)
    portal.token()
    error = portal.python("from ingest.models import Run; print(Run.objects.get(pk=1).error)")
    assert error == "It said: $access_token has expired"
