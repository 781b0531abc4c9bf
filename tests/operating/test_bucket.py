"""A portal whose files are in a bucket, on a real S3 server."""

import gzip
import io
import json
import math
import os
import random
import shutil
import threading
import zipfile
from datetime import timedelta

import pandas as pd
import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command

from curation.records import decisions
from ingest import landing
from ingest.models import Run
from ingest.runs.tasks import rebuild_damaged
from ingest.store import damage
from kgportal.backups.backup import stored_files
from kgportal.columnar import files
from kgportal.columnar.engine import Session
from kgportal.environment import storage
from kgportal.errors import PortalError
from kgportal.files import bucket as buckets
from kgportal.jobs import runner
from mappings.models import Embedding
from mappings.suggestions import embedding_jobs, embeddings
from mappings.tables import drafts
from projects.status.report import StatusReport
from publishing.releases.actions import change_public_copy
from publishing.releases.making import PublicCopies
from publishing.releases.public_copies import offered, public_download
from tests.fixtures.portal import wait_for
from tests.fixtures.releases import make_release, unzipped

pytestmark = pytest.mark.one_database


def test_a_stored_file_reads_and_seeks_as_a_local_one(in_bucket, monkeypatch):
    monkeypatch.setattr(buckets, "RANGE_BYTES", 1000)
    chance = random.Random(1)
    local = io.BytesIO(chance.randbytes(50_000))
    with landing.open_landed(landing.keep("a", local).checksum) as stored:
        for _ in range(20):
            place, count = chance.randrange(51_000), chance.choice([-1, 0, 1, 20_000])
            assert stored.seek(place) == local.seek(place)
            assert (stored.read(count), stored.tell()) == (local.read(count), local.tell())
        assert stored.seek(-5, io.SEEK_END) == 49_995
    with landing.open_landed(landing.keep("empty", io.BytesIO()).checksum) as stored:
        assert stored.read() == b""


def test_landing_files_are_pruned_and_drafts_kept(in_bucket, monkeypatch):
    kept, unused = (landing.keep("a", io.BytesIO(data)).checksum for data in (b"kept", b"unused"))
    assert landing.prune({kept}) == 0
    monkeypatch.setattr(landing, "GRACE", timedelta(seconds=-5))
    assert landing.prune({kept}) == 1
    assert (landing.exists(kept), landing.exists(unused)) == (True, False)
    assert drafts.read(drafts.keep(b"value,concept")) == b"value,concept"
    with pytest.raises(FileNotFoundError):
        default_storage.open("absent")


@pytest.mark.parametrize("name", ["courses.csv.gz", "courses.xlsx", "courses.parquet", "courses.jsonl"])
def test_each_way_of_reading_gives_the_same_graph(in_bucket, ingested, name):
    before, original, path = ingested.graph(), ingested.folder / "courses.csv", ingested.folder / name
    frame = pd.read_csv(original, dtype=str)
    {
        ".gz": lambda: path.write_bytes(gzip.compress(original.read_bytes())),
        ".xlsx": lambda: frame.to_excel(path, index=False),
        ".parquet": lambda: frame.to_parquet(path),
        ".jsonl": lambda: frame.to_json(path, orient="records", lines=True),
    }[path.suffix]()
    ingested.edit("sources/courses.yaml", "courses.csv", name)
    ingested.load()
    assert ingested.ingest().records == 4
    assert ingested.graph() == before


def test_commands_name_stored_files_and_a_backup_moves_them(bucket, portal, unused_portal, tmp_path):
    portal.run("demo")
    portal.run("backup", tmp_path / "local.zip")
    unused_portal.env |= bucket
    unused_portal.run("restore", tmp_path / "local.zip")
    root = f"s3://{bucket['KGPORTAL_S3_BUCKET']}/"
    assert json.loads(unused_portal.run("replay", 1, "--json").stdout)["log"].startswith(f"{root}logs/")
    steps = json.loads(unused_portal.run("run", "--to-nodes", "gold.csv", "--json").stdout)
    assert steps[-1]["file"].startswith(f"{root}exports/")

    unused_portal.run("backup", tmp_path / "bucket.zip")
    with zipfile.ZipFile(tmp_path / "local.zip") as old, zipfile.ZipFile(tmp_path / "bucket.zip") as new:
        files = [name for name in old.namelist() if name.startswith("files/")]
        assert len(files) > 2
        assert [new.read(name) for name in files] == [old.read(name) for name in files]
    assert not (unused_portal.home / "files").exists()


def test_a_portal_sees_only_its_own_prefix(in_bucket, ingested, s3_server, capsys):
    s3_server.put_object(Bucket=default_storage.bucket_name, Key="portal-2/other", Body=b"")
    assert {name.partition("/")[0] for name in stored_files()} <= {"index", "landing", "logs", "parts"}
    call_command("ingest", "--json")
    assert json.loads(capsys.readouterr().out)[0]["log"].startswith(default_storage.address("logs/"))


def test_a_bucket_that_refuses_is_named_wherever_it_matters(
    in_bucket, catalogue, portal, settings, monkeypatch
):
    catalogue.load()
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "a-mistyped-secret")
    settings.STORAGES = settings.STORAGES | {"default": storage()}
    assert "KGPORTAL_S3_BUCKET" in catalogue.ingest(status="failed").error
    assert any(problem.startswith("Files: The portal cannot use") for problem in StatusReport.now().problems)
    refusal = portal.run("worker", env=in_bucket | {"AWS_SECRET_ACCESS_KEY": "a-mistyped-secret"}, status=1)
    assert "cannot use its bucket" in refusal.stderr


def test_each_machine_computes_its_own_embeddings(in_bucket, sent, settings, tmp_path, monkeypatch):
    settings.KGPORTAL_HOME, settings.KGPORTAL_EMBEDDING_MODEL = tmp_path, "a/model"
    computed = threading.Event()
    monkeypatch.setattr(embedding_jobs, "compute", lambda report: computed.set())
    embeddings._have_computed("No vectors.")
    assert computed.wait(30)
    wait_for(lambda: Embedding.objects.get().status == "succeeded", "the job to end")
    assert not sent


def test_a_machine_drops_its_copies_of_parts_that_another_has_deleted(in_bucket, settings, tmp_path):
    settings.KGPORTAL_HOME = tmp_path
    names = [f"parts/1/{name}.parquet" for name in ("deleted", "kept", "not-yet-uploaded", "new")]
    stored = [files.write(Session(), "SELECT 1", name) for name in names]
    copies = [tmp_path / files.COPIES / name for name in names]
    for old in copies[:2]:
        os.utime(old, (0, 0))
    for name in names[::2]:
        default_storage.delete(name)
    copies[-1].unlink()
    files._clear_copies_of_deleted.cache_clear()

    assert files.is_whole(stored[-1])
    assert [copy.exists() for copy in copies] == [False, True, True, True]


@pytest.mark.parametrize("altered", [False, True])
def test_what_a_bucket_has_lost_fails_a_backup_and_is_put_back_from_a_copy(
    in_bucket, ingested, tmp_path, monkeypatch, altered
):
    tasks = []
    monkeypatch.setattr(damage, "send_task", lambda task, *arguments: tasks.append(arguments))
    monkeypatch.setattr(damage.DamagedPartError, "_reported", -math.inf)
    default_storage.delete(name := damage.published_files()[0].name)
    if altered:
        default_storage.save(name, io.BytesIO(b"other"))
    with pytest.raises(PortalError, match=name):
        call_command("backup", tmp_path / "portal.zip")
    rebuild_damaged(*tasks.pop())
    call_command("backup", tmp_path / "portal.zip", "--force")
    assert Run.objects.count() == 1


def test_a_release_is_kept_compared_and_remade_in_a_bucket(in_bucket, ingested, settings, viewer_api):
    first = make_release("1")
    decisions.hide(None, "c4")
    make_release("2")
    shutil.rmtree(settings.KGPORTAL_HOME / files.COPIES / "releases")  # As on another machine.
    assert viewer_api.get("/api/v1/releases/2/changes/").json()["removed"] == 1
    assert [each.name for each in offered()] == ["2"]
    change_public_copy(first, "remake")
    copy = runner.run(PublicCopies(), first.copy.pk)
    assert all(name.startswith(copy.folder) for name in stored_files(f"{first.folder}public/"))
    for download, count in (
        (viewer_api.get("/api/v1/releases/1/files/csv.zip"), 1),
        (public_download("1", "csv.zip"), 0),
    ):
        assert unzipped(b"".join(download.streaming_content))["nodes.csv"].count(b"First scripts") == count
