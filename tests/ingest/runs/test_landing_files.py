"""Replay and retention."""

import io
import json
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.utils import timezone

from ingest import landing
from ingest.models import Run, Source
from kgportal.errors import PortalError
from projects.bronze.tables import ask_for
from projects.models.drafts import Draft
from projects.retention.tasks import prune


@pytest.fixture(autouse=True)
def own_storage(settings, tmp_path, monkeypatch):
    settings.MEDIA_ROOT = tmp_path / "files"
    monkeypatch.setattr(landing, "GRACE", timedelta(seconds=-60))


def replay(run, *options):
    output = io.StringIO()
    call_command("replay", run.pk, "--json", *options, stdout=output)
    return json.loads(output.getvalue())


def test_a_replay_needs_no_source_and_maps_as_now_or_as_then(ingested):
    first, before = Run.objects.get(), ingested.graph()
    ingested.edit("courses.csv", "First scripts", "Later scripts")
    ingested.edit("sources/courses.yaml", "      year: year\n", "")
    ingested.load()
    ingested.ingest()
    (ingested.folder / "courses.csv").unlink()

    assert replay(first)["status"] == "succeeded"
    assert ingested.graph().nodes["c4"] == {"name": "First scripts", "label": "Course"}
    replay(first, "--original-mapping")
    assert ingested.graph() == before


def test_only_what_nothing_needs_is_pruned(ingested, settings, curator):
    old = Run.objects.get()
    table = ask_for(old)
    ingested.edit("courses.csv", "2021", "2020")
    published = ingested.ingest()
    Run.objects.update(finished=timezone.now() - timedelta(days=31))
    ingested.write("courses.csv", "no,such\ncolumns,here\n")
    recent = ingested.ingest(status="failed")

    upload, drafted, submitted, stray = (landing.keep(n, io.BytesIO(n.encode())) for n in "abcd")
    Source.objects.update(fetch={"upload": [{"name": "a", "checksum": upload.checksum}]})
    definition = {"fetch": {"upload": [{"name": "b", "checksum": drafted.checksum}]}}
    Draft.objects.create(user=curator, name="new", text=json.dumps(definition))
    old.source.runs.create(kind="named_graph", status="succeeded", landing={"files": [vars(submitted)]})

    assert prune() == 0
    settings.KGPORTAL_LANDING_DAYS = 30
    assert prune() == 2
    kept = [upload, drafted, submitted, *published.fetched.files, *recent.fetched.files]
    assert all(landing.exists(file.checksum) for file in kept)
    assert not any(landing.exists(file.checksum) for file in [stray, *old.fetched.files])
    assert not type(table).objects.exists()
    with pytest.raises(PortalError, match="no longer kept"):
        replay(old)


def test_a_cleaned_table_s_file_goes_with_it(ingested, django_capture_on_commit_callbacks):
    table = ask_for(Run.objects.get())
    with django_capture_on_commit_callbacks(execute=True):
        table.delete()
    assert not default_storage.exists(table.file)
