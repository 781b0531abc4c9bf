import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from tests.fixtures.catalogue import KEYWORDS, Catalogue
from tests.fixtures.portal import Portal, wait_for

DECIDE = f"""
from mappings.decisions.candidates import approve
from tests.fixtures.decisions import reject
from kgportal.models import User
approve(User.objects.get(), ["{KEYWORDS}python"], 'a "language"\\n\\\\N')
reject(User.objects.get(), ["{KEYWORDS}maps"])
"""
REPLACE_DURING_BACKUP = """
from pathlib import Path
from exchange.exports import stored_exports
from exchange.models.exports import Export
from kgportal.backups.backup import back_up
from kgportal.jobs import runner
from publishing.models import PublicCopy
from publishing.releases.making import PublicCopies

kept, deleted = (stored_exports.build(Export.objects.create(format="csv").pk) for _ in range(2))
PublicCopy.objects.update(status="running", attempt=1)

def replace(doing):
    if doing.startswith("File") and Export.objects.count() == 2:
        stored_exports.delete(deleted)
        PublicCopy.objects.update(status="queued", worker="")
        runner.run(PublicCopies(), PublicCopy.objects.get().pk)

back_up(Path(%r), tick=replace)
"""
DOWNLOAD_ALL = """
from exchange.exports.stored_exports import zip_download
from exchange.models.exports import Export
from kgportal.jobs import runner
from publishing.models import PublicCopy
from publishing.releases.making import PublicCopies
from publishing.releases.public_copies import public_download

for copy in PublicCopies().queued():
    runner.run(PublicCopies(), copy.pk)
answers = [*map(zip_download, Export.objects.all()), public_download("2026.1", "csv.zip")]
print(*(b"".join(each.streaming_content)[:2].decode() for each in answers))
"""


def contents(path):
    """Each table's rows in one order, and each file."""
    with zipfile.ZipFile(path) as archive:
        found = {name: archive.read(name) for name in archive.namelist() if name != "manifest.json"}
    return {
        name: sorted(json.dumps(json.loads(line), sort_keys=True) for line in data.splitlines())
        if name.startswith("tables/")
        else data
        for name, data in found.items()
    }


def rewritten(path, target, change):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(target, "w") as new:
        files = {name: old.read(name) for name in old.namelist()}
        change(files)
        for name, data in files.items():
            new.writestr(name, data)
    return target


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    """Of a portal on SQLite, whichever database the tests run on."""
    folder = tmp_path_factory.mktemp("original")
    portal = Portal(folder / "home")
    portal.run("load", Catalogue(folder / "project").folder)
    portal.run("ingest")
    portal.token("curator")
    portal.python(DECIDE)
    portal.run("export", "csv", folder / "graph")
    portal.python("from tests.fixtures.releases import make_release; make_release('2026.1')")
    portal.run("backup", folder / "portal.zip")
    assert "--force" in portal.run("backup", folder / "portal.zip", status=1).stderr
    return folder / "portal.zip"


def test_a_restored_portal_has_every_row_and_file_and_goes_on_working(backup, unused_portal, tmp_path):
    unused_portal.run("restore", backup)
    unused_portal.run("backup", tmp_path / "again.zip")
    assert contents(tmp_path / "again.zip") == contents(backup)
    assert backup.stat().st_mode & 0o077 == 0

    assert "nothing changed" in unused_portal.run("ingest").stdout
    unused_portal.run("export", "csv", tmp_path / "graph")
    for name in ("nodes.csv", "edges.csv"):
        assert (tmp_path / "graph" / name).read_text() == (backup.parent / "graph" / name).read_text()
    Catalogue(backup.parent / "project").edit("courses.csv", "python", "rust")
    assert "1 new candidate" in unused_portal.run("ingest").stdout
    assert any(name.endswith("/SHA256SUMS") for name in contents(backup))
    assert "since 2026.1: 0 added, 2 changed, 0 removed" in unused_portal.run("release", "2026.2").stdout


@pytest.mark.one_database
def test_what_is_replaced_during_a_backup_leaves_no_dead_download(backup, unused_portal, tmp_path):
    unused_portal.run("restore", backup)
    unused_portal.python(REPLACE_DURING_BACKUP % str(tmp_path / "busy.zip"))
    unused_portal.run("restore", tmp_path / "busy.zip", "--force")
    assert unused_portal.python(DOWNLOAD_ALL) == "PK PK"


def test_a_portal_in_use_is_replaced_only_by_force_and_only_by_a_sound_backup(backup, portal, tmp_path):
    def newer(files):
        manifest = json.loads(files["manifest.json"])
        manifest["migrations"].append(["ingest", "9999_future"])
        files["manifest.json"] = json.dumps(manifest)

    portal.token("admin")
    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-200])
    assert "has accounts" in portal.run("restore", backup, status=1).stderr
    for path, said in [
        (tmp_path / "cut.zip", "not a whole backup"),
        (rewritten(backup, tmp_path / "newer.zip", newer), "newer version"),
        (rewritten(backup, tmp_path / "out.zip", lambda f: f.update({"files/../x": ""})), "outside"),
        (
            rewritten(
                backup, tmp_path / "rows.zip", lambda f: f.update({"tables/ingest.run.jsonl": '["id"]'})
            ),
            "",
        ),
    ]:
        assert said in portal.run("restore", path, "--force", status=1).stderr
    portal.run("token", "admin")

    portal.run("restore", backup, "--force")
    portal.run("token", "admin", status=1)
    portal.run("token", "curator")


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one lock for all tables.")
def test_a_restore_lets_a_reader_finish_that_needs_more_tables(backup, portal):
    import psycopg

    awaited = "SELECT 1 FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
    with ThreadPoolExecutor() as pool, psycopg.connect(portal.env["DATABASE_URL"]) as reader:
        reader.execute("SELECT 1 FROM vocabularies_concept")
        restoring = pool.submit(portal.run, "restore", backup)
        wait_for(lambda: reader.execute(awaited).fetchall(), "the restore to wait for the reader")
        assert reader.execute("SELECT count(*) FROM ingest_run").fetchone() == (0,)
        reader.commit()

        restoring.result()
        assert reader.execute("SELECT count(*) FROM ingest_run").fetchone()[0] > 0


@pytest.mark.skipif(connection.vendor != "postgresql", reason="On SQLite, readers keep nobody waiting.")
def test_a_restore_names_an_idle_reader_and_gives_up(backup, portal):
    import psycopg

    impatient = f"""
from kgportal import cli
from kgportal.backups import restore
import sys
restore.LOCK_WAIT, sys.stderr = 1, sys.stdout
print(cli.main(["restore", {str(backup)!r}]))
"""
    with psycopg.connect(portal.env["DATABASE_URL"], application_name="a forgotten notebook") as reader:
        reader.execute("SELECT 1 FROM vocabularies_concept")
        said = portal.python(impatient)
        assert f"process {reader.info.backend_pid} (" in said
        assert "a forgotten notebook" in said
        assert said.endswith("idle in transaction).\n1")
        assert reader.execute("SELECT count(*) FROM ingest_run").fetchone() == (0,)
