"""Reading while files and the schema change: what the nightly sweep must spare, above all."""

import os
from datetime import timedelta
from pathlib import Path

from django.core.files.storage import default_storage
from django.utils import timezone

from ingest.graph.fusion import Fusion
from ingest.graph.votes import Votes
from ingest.models import Run
from ingest.runs.fill import fill_of
from ingest.runs.publication import roll_back
from ingest.store.reading import Store
from kgportal.columnar import engine
from projects.retention.tasks import prune


def test_a_worker_that_was_idle_for_days_can_spill_again(settings, tmp_path, monkeypatch):
    settings.KGPORTAL_HOME = tmp_path
    monkeypatch.setattr(engine, "_engines", {})
    monkeypatch.setattr(engine, "MEMORY", 10 << 20)

    def large_query():
        db = engine.Session()
        table = db.keep("SELECT hash(range) FROM range(2000000)")
        return db.value(f"SELECT count(*) FROM {table}"), len(list(tmp_path.glob("spill/*/*"))) > 1

    assert large_query() == (2_000_000, True)
    (left := tmp_path / "spill/killed/storage.tmp").parent.mkdir()
    left.touch()
    for path in tmp_path.glob("spill/**/*"):
        os.utime(path, (0, 0))
    engine.clear_spills(60)
    assert not left.exists()
    assert large_query() == (2_000_000, True)


def test_a_reader_outlasts_the_rollback_and_pruning_of_an_old_run(ingested, settings):
    settings.KGPORTAL_LANDING_DAYS = 30
    ingested.edit("courses.csv", "c4,First", "c5,First")
    run = ingested.ingest()
    Run.objects.update(finished=timezone.now() - timedelta(days=31))
    reading = Store.live()
    roll_back(None, run)
    prune()
    assert "c5" in reading.node_ids()


def test_counts_that_were_asked_for_while_a_part_was_away_are_not_stored_as_none(ingested):
    Run.objects.update(fill=None)
    path = Path(default_storage.path(Store.live().parts[0].files["statements"].name))
    away = path.rename(path.with_suffix(".away"))
    fill_of(Run.objects.get())
    away.rename(path)
    assert fill_of(Run.objects.get())["course"] == 4


def test_a_property_that_is_added_during_a_read_is_left_out(ingested):
    fusion = Fusion()
    fusion.votes = Votes(fusion.store.db, fusion.fields | {999: ("added", 0)}, fusion.schema.properties)
    assert fusion.nodes(["c1"])[0].name == "Reading at a distance"
