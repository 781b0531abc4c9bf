"""Compaction, retention, and parts that are lost."""

import os
import resource
from datetime import timedelta
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.utils import timezone

from ingest.graph.index.upkeep import catch_up
from ingest.models import Run, Source
from ingest.runs import changes
from ingest.runs.deletion import delete_source
from ingest.runs.execution import execute
from ingest.runs.publication import confirm, roll_back
from ingest.runs.queue import cancel
from ingest.runs.tasks import rebuild_damaged
from ingest.store.damage import DamagedPartError
from ingest.store.parts import names_in
from ingest.store.reading import Store
from kgportal.backups import backup
from kgportal.columnar import files
from kgportal.columnar.engine import Session
from kgportal.errors import ConflictError, PortalError
from kgportal.files import stored_files
from projects.retention.tasks import prune
from tests.fixtures.index import stored_records

REST = '"activities": "", "topics": "", "teams": "", "after": ""'
HEADER = "id,title,year,activities,topics,teams,after"


@pytest.fixture(autouse=True)
def _no_broker(monkeypatch):
    monkeypatch.setattr("ingest.store.damage.send_task", lambda *task: None)


def edition(catalogue, number):
    """Thirty rows, of which each edition replaces the oldest."""
    rows = [f"c{n},Course {n},,,t{n % 2},," for n in range(number, number + 30)]
    catalogue.write("courses.csv", "\n".join([HEADER, *rows]))
    return catalogue.ingest()


def records(first):
    return {f"c{n}" for n in range(first, first + 30)}


def test_many_runs_leave_few_parts_and_each_can_be_rolled_back(catalogue):
    catalogue.load()
    runs = [edition(catalogue, number) for number in range(12)]
    assert max(len(run.parts) for run in runs) <= 3
    assert Store.live().size("rows") <= 30 / 0.8
    for run in runs[1:]:
        assert [each.node for each in changes.changes(run, "withdrawn", 0, 9)] == [
            f"c{run.pk - runs[0].pk - 1}"
        ]
    for number in (11, 8, 1):
        roll_back(None, runs[number])
        catch_up()
        assert catalogue.graph().records() == records(number - 1)
        assert set(stored_records()) == records(number - 1)
        assert catalogue.awaiting() == {"t0": 15, "t1": 15}


def test_a_first_part_is_half_full_and_is_not_written_again(catalogue, settings, monkeypatch):
    settings.KGPORTAL_PART_ROWS = 30
    monkeypatch.setattr("ingest.readers.delimited.BLOCK_CHARACTERS", 1)
    for module in ("files", "tables"):
        monkeypatch.setattr(f"ingest.readers.{module}.BATCH_SIZE", 1)
    monkeypatch.delattr("ingest.store.compaction.write_part")
    catalogue.load()
    run = edition(catalogue, 0)
    assert [part.standing for part in Store.after(run).parts] == [16, 14]
    assert (catalogue.graph().records(), catalogue.awaiting()) == (records(0), {"t0": 15, "t1": 15})


def test_retention_frees_the_parts_of_old_runs(catalogue, settings):
    settings.KGPORTAL_LANDING_DAYS = 30
    catalogue.load()
    runs = [edition(catalogue, number) for number in range(4)]
    before = set(stored_files("parts/"))
    prune()
    assert set(stored_files("parts/")) == before

    Run.objects.update(finished=timezone.now() - timedelta(days=31))
    prune()
    needed = names_in(part for run in runs[-2:] for part in Store.after(run).parts)
    assert set(stored_files("parts/")) == needed < before
    roll_back(None, runs[-1])
    assert catalogue.graph().records() == records(2)
    with pytest.raises(ConflictError, match="have been pruned"):
        roll_back(None, runs[-2])


def test_a_deleted_sources_parts_outlast_its_readers_by_a_day(ingested):
    reading = Store.live()
    delete_source(None, Source.objects.get())
    prune()
    assert "c1" in reading.node_ids()
    for name in stored_files("parts/"):
        os.utime(default_storage.path(name), (0, 0))
    prune()
    assert not list(stored_files("parts/"))


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("harm", [Path.unlink, flip_a_bit])
def test_a_damaged_part_is_a_clear_error_and_is_rebuilt_from_the_landing_files(ingested, harm):
    before = ingested.graph(), ingested.awaiting()
    catch_up()
    name = Store.live().parts[0].files["statements"].name
    harm(Path(default_storage.path(name)))
    (ingested.folder / "courses.csv").unlink()
    with pytest.raises(DamagedPartError, match=f"missing or damaged: .*{name}. The next run of Courses"):
        ingested.graph()

    rebuild_damaged()
    rebuild_damaged()
    run = execute(Run.objects.get(status="queued").pk)
    assert (run.status, run.difference, run.nodes) == (
        "succeeded",
        {"added": 0, "changed": 4, "withdrawn": 0},
        6,
    )
    assert (ingested.graph(), ingested.awaiting()) == before
    assert catch_up()
    assert len(stored_records()) == 6
    with pytest.raises(ConflictError, match="are damaged"):
        roll_back(None, run)


def lose_a_part(run):
    default_storage.delete(Store.after(run).parts[-1].files["rows"].name)


def test_the_status_page_tells_of_a_lost_part(ingested, admin_client):
    assert "missing or damaged" not in admin_client.get("/status/").text
    lose_a_part(Run.objects.get())
    assert "The next run of Courses rebuilds it" in admin_client.get("/status/").text


def test_no_rebuild_is_promised_without_landing_files(catalogue, settings):
    settings.KGPORTAL_LANDING_DAYS = 30
    catalogue.load()
    first, second = (edition(catalogue, number) for number in range(2))
    Run.objects.update(finished=timezone.now() - timedelta(days=31))
    for name in stored_files("landing/"):
        os.utime(default_storage.path(name), (0, 0))
    prune()
    roll_back(None, second)
    lose_a_part(first)
    with pytest.raises(DamagedPartError, match="no longer kept, so run Courses again"):
        _ = Store.live().rows
    catalogue.ingest()
    assert catalogue.graph().records() == records(1)


@pytest.fixture
def held(catalogue, monkeypatch):
    monkeypatch.setattr("ingest.runs.holds.HOLD_FROM_NODES", 1)
    catalogue.load()
    edition(catalogue, 0)
    catalogue.write("courses.csv", f"{HEADER}\nc0,,,,,,")
    return catalogue.ingest(status="held")


def test_a_held_run_whose_part_is_damaged_is_not_published(catalogue, held):
    lose_a_part(held)
    with pytest.raises(ConflictError, match=r"missing or damaged\. Discard it"):
        confirm(None, held)
    assert catalogue.graph().records() == records(0)


def test_the_error_names_the_held_run_for_which_a_rebuild_waits(held):
    lose_a_part(held.previous)
    with pytest.raises(DamagedPartError, match=f"while run {held.pk} of Courses waits"):
        _ = Store.live().rows
    cancel(None, held)
    rebuild_damaged()
    execute(Run.objects.get(status="queued").pk)
    assert Store.live().is_whole()


@pytest.mark.parametrize("harm", [Path.unlink, flip_a_bit])
def test_a_backup_tells_of_damage_and_replaces_no_other(ingested, tmp_path, harm):
    call_command("backup", good := tmp_path / "good.zip")
    whole = good.read_bytes()
    harm(Path(default_storage.path(Store.live().parts[0].files["uses"].name)))
    with pytest.raises(PortalError, match=r"(?s)missing or damaged.*was not replaced"):
        call_command("backup", good, "--force")
    assert good.read_bytes() == whole
    with pytest.raises(PortalError, match=r"(?s)missing or damaged.*Wrote the backup"):
        call_command("backup", tmp_path / "new.zip")
    assert is_zipfile(tmp_path / "new.zip")


def test_retention_waits_for_a_backup(catalogue, settings, tmp_path, monkeypatch):
    settings.KGPORTAL_LANDING_DAYS = 30
    catalogue.load()
    edition(catalogue, 0)
    named, write_files, later = set(stored_files()), backup._write_files, []
    monkeypatch.setattr(prune, "apply_async", lambda countdown: later.append(countdown))

    def overtaken(*arguments):
        edition(catalogue, 30)
        edition(catalogue, 60)
        Run.objects.update(finished=timezone.now() - timedelta(days=31))
        prune()
        write_files(*arguments)

    monkeypatch.setattr(backup, "_write_files", overtaken)
    call_command("backup", tmp_path / "portal.zip")
    assert len(later) == 1
    prune()
    assert named - set(stored_files())
    assert {f"files/{name}" for name in named} <= set(ZipFile(tmp_path / "portal.zip").namelist())


def test_a_home_folder_with_the_signs_of_a_pattern_in_its_name(catalogue, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "it's [a] run=1*"
    catalogue.load()
    edition(catalogue, 0)
    assert catalogue.graph().records() == records(0)


def test_a_file_that_the_disk_cannot_take_is_an_error_of_the_system_and_is_deleted():
    db, usual = Session(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, usual[1]))
    try:
        with pytest.raises(OSError, match=r"^[^{]*File too large$"):
            files.write(db, "SELECT hash(range) FROM range(100000)", "parts/1/large.parquet")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert not list(stored_files("parts/"))


def test_a_rebuild_waits_if_the_landing_files_lack_rows_that_the_source_had_kept(catalogue):
    catalogue.edit("sources/courses.yaml", "file: courses.csv", "file: rows")
    for name in "ab":
        catalogue.write(f"rows/{name}.json", f'[{{"id": "{name}", "title": "", "year": "", {REST}}}]')
    catalogue.load()
    catalogue.ingest()
    catalogue.write("rows/b.json", "[{")
    run = catalogue.ingest()
    default_storage.delete(Store.after(run).parts[0].files["rows"].name)
    assert "which lack 1 row" in catalogue.ingest(status="held").error


def test_the_sweep_spares_the_files_of_another_database(ingested):
    before = set(stored_files("parts/"))
    Run.objects.update(parts=[], created=timezone.now())
    prune()
    assert set(stored_files("parts/")) == before


def test_a_query_that_needs_more_memory_gets_it_for_its_own_time():
    db, limit = Session(), "SELECT current_setting('memory_limit')"
    usual = db.value(limit)
    db.run("SET GLOBAL memory_limit = '1MB'")
    assert db.value("SELECT len(list(range)) FROM range(1000000)") == 1_000_000
    assert db.value(limit) == usual
