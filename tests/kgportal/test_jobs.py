"""What every kind of job shares. Exports and Skosmos checks stand for them all."""

import sqlite3
import threading
import time
from contextlib import closing
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from exchange.exports import stored_exports
from exchange.models.exports import Export
from kgportal.celery import app
from kgportal.jobs import heartbeats, runner
from kgportal.jobs.cancellation import StoppedError
from kgportal.jobs.claims import Claim
from kgportal.jobs.kinds import JobKind, kind_for, labels
from kgportal.jobs.tasks import sweep
from mappings.models import Embedding, Scoring
from tests.fixtures.portal import wait_for
from vocabularies.models import Origin


class Doing(JobKind):
    model = Export

    def __init__(self, action):
        self.action = action

    def perform(self, claim):
        self.action(claim)


def test_each_kind_is_registered_under_its_model_and_each_periodic_task_exists(settings):
    assert [kind_for(label).model._meta.label_lower for label in labels()] == labels()
    app.loader.import_default_modules()
    assert {entry["task"] for entry in settings.CELERY_BEAT_SCHEDULE.values()} <= set(app.tasks)


def test_a_job_that_the_broker_refuses_says_so_and_the_sweep_sends_it(sent, monkeypatch):
    def refuse(*arguments, **options):
        raise ConnectionRefusedError

    with monkeypatch.context() as patch:
        patch.setattr(app, "send_task", refuse)
        export = stored_exports.start(None, "csv")
    assert "broker cannot be reached" in Export.objects.get().message
    sweep()
    [task] = sent
    task()
    export.refresh_from_db()
    assert export.status == "succeeded"


def test_the_sweep_leaves_a_job_to_the_process_that_holds_it_while_that_lives(sent):
    Export.objects.create(format="csv", **heartbeats.held_here())
    sweep()
    assert not sent
    Export.objects.update(heartbeat=timezone.now() - heartbeats.SILENCE)
    sweep()
    assert len(sent) == 1


def test_a_worker_that_was_given_up_writes_nothing_once_another_has_the_job(db):
    kind = kind_for("vocabularies.origin")
    origin = Origin.objects.create(code="v", status="queued")
    stray = Claim(runner.take(kind, origin.pk))
    runner.release(stray.job)
    assert runner.take(kind, origin.pk).attempt == 2
    with pytest.raises(StoppedError), stray.writing():
        Origin.objects.update(url="https://stray.example.org/")
    assert not stray.end("failed", "Too late.")
    assert Origin.objects.values_list("status", "url").get() == ("running", "")


def test_a_failure_is_kept_with_its_cause_and_is_not_retried_by_every_page(sent):
    export = runner.run(Doing(lambda claim: 1 / 0), Export.objects.create(format="csv").pk)
    assert (export.status, "ZeroDivisionError" in export.error) == ("failed", True)
    Scoring.objects.create(pk=1, status="failed", finished=timezone.now())
    assert (runner.request(Scoring, pk=1).status, sent) == ("failed", [])
    Scoring.objects.update(finished=timezone.now() - runner.FAILURE_KEPT)
    assert (runner.request(Scoring, pk=1).status, len(sent)) == ("queued", 1)


def test_a_job_can_be_requested_by_a_key_called_model(sent):
    job = runner.request(Embedding, model="small", machine="")
    assert (Embedding.objects.get(model="small"), job.status, len(sent)) == (job, "queued", 1)


def test_a_worker_that_waits_for_the_write_lock_is_not_given_up(transactional_db, monkeypatch):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite has one lock for all writers.")
    monkeypatch.setattr(heartbeats, "SECONDS_BETWEEN_BEATS", 0.02)
    monkeypatch.setattr(heartbeats, "SILENCE", timedelta(seconds=1))
    export, may_end = Export.objects.create(format="csv"), threading.Event()

    def work():
        runner.run(Doing(lambda claim: may_end.wait(60)), export.pk)
        connection.close()

    worker = threading.Thread(target=work)
    worker.start()
    try:
        wait_for(lambda: Export.objects.get().status == "running", "the claim")
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=60)) as long_transaction:
            long_transaction.execute("BEGIN IMMEDIATE")
            time.sleep(1.1)
            assert heartbeats.is_silent(Export.objects.get().heartbeat)
            wait_for(lambda: not heartbeats.is_abandoned(Export.objects.get()), "the beat to wait", 10)
            runner.recover(Export)
    finally:
        may_end.set()
        worker.join()
    assert Export.objects.get().status == "succeeded"


def test_the_status_page_and_the_metrics_show_jobs_of_every_kind(admin_client):
    Export.objects.create(format="csv", status="running", message="Packing", started=timezone.now())
    Origin.objects.create(code="v", url="https://skosmos.example.org/", status="queued")
    Scoring.objects.create()
    page = admin_client.get("/status/").text
    assert all(text in page for text in ("Packing", "skosmos.example.org", "Scoring the review queue"))
    metrics = admin_client.get("/metrics").text
    assert 'kgportal_jobs_running{kind="export"} 1.0' in metrics
    assert 'kgportal_jobs_queued{kind="version check"} 1.0' in metrics
