"""A run that two workers share. Threads stand for the workers, so that the test decides who takes what."""

import threading

import pytest
from django.db import connection
from django.utils import timezone

from ingest.models import Note, Run, Source
from ingest.runs import chunks, queue, tasks
from ingest.runs.execution import execute
from kgportal.jobs import heartbeats

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(
        connection.vendor != "postgresql", reason="SQLite has one writer, so runs are not shared."
    ),
]
ROWS = 40


@pytest.fixture
def large(catalogue, settings, monkeypatch):
    settings.KGPORTAL_SHARE_FROM = 5
    monkeypatch.setattr("ingest.readers.delimited.BLOCK_CHARACTERS", 100)
    monkeypatch.setattr("ingest.readers.files.BATCH_SIZE", 5)
    monkeypatch.setattr("ingest.readers.tables.BATCH_SIZE", 5)
    rows = [f"r{n},Row {n},{2000 + n if n % 10 else 'soon'},,everywhere|t{n // 20},Lab," for n in range(ROWS)]
    catalogue.write("courses.csv", "\n".join(["id,title,year,activities,topics,teams,after", *rows]))
    catalogue.load()
    return catalogue


def run_with(monkeypatch, helper):
    """The owner waits after its invitation until the helper has done what it does."""

    def invite(run, first_batch):
        def work():
            helper(run, first_batch)
            connection.close()

        thread = threading.Thread(target=work)
        thread.start()
        thread.join()

    monkeypatch.setattr(chunks, "invite", invite)
    run = queue.enqueue(None, Source.objects.get())
    execute(run.pk)
    return Run.objects.get(pk=run.pk)


def test_the_planner_learns_of_a_large_runs_rows_before_it_ends(large, monkeypatch):
    with connection.cursor() as cursor:
        cursor.execute("TRUNCATE ingest_statement")
        monkeypatch.setattr("ingest.runs.staging.ANALYSE_FROM", 20)
        assert run_with(monkeypatch, lambda run, first: None).status == "succeeded"
        cursor.execute("SELECT reltuples FROM pg_class WHERE relname = 'ingest_statement'")
        assert cursor.fetchone()[0] > 0


def test_what_a_helper_stores_counts_as_if_the_owner_had(large, monkeypatch):
    monkeypatch.setattr(tasks, "this_worker", lambda: "helper:1")
    run = run_with(monkeypatch, lambda run, first: tasks.help_with_run(run.pk, run.attempt, first))
    assert run.chunks.count() > 1
    assert (run.status, run.records, run.records_added, run.nodes, run.dropped) == (
        "succeeded",
        40,
        40,
        41,
        4,
    )
    assert sorted(Note.objects.filter(kind="value").values_list("row", flat=True)) == [2, 12, 22, 32]
    assert large.awaiting() == {"everywhere": 40, "t0": 20, "t1": 20}
    assert {(entry.value, entry.row) for entry in run.log.all()} == {("everywhere", 2), ("t0", 2), ("t1", 22)}
    assert len(large.graph().records()) == 41


def test_a_run_whose_helper_dies_starts_again(large, monkeypatch):
    def die(run, first):
        run.chunks.create(number=first, worker="gone:1", heartbeat=timezone.now() - heartbeats.SILENCE)

    run = run_with(monkeypatch, die)
    assert (run.status, large.graph().nodes) == ("queued", {})
    assert large.ingest() == run
    assert large.awaiting() == {"everywhere": 40, "t0": 20, "t1": 20}


def test_a_helpers_failure_fails_the_run(large, monkeypatch):
    def fail(run, first):
        run.chunks.create(number=first, worker="other:1", heartbeat=timezone.now(), error="The disk is full.")

    run = run_with(monkeypatch, fail)
    assert (run.status, run.error, large.graph().nodes) == ("failed", "The disk is full.", {})


@pytest.mark.parametrize("refused", [False, True])
def test_batches_stored_in_the_background_count_and_their_errors_fail_the_run(large, monkeypatch, refused):
    monkeypatch.setattr("ingest.runs.writer.ROWS_PER_TRANSACTION", 2)
    rule = "CHECK (node <> 'r39')" if refused else "CHECK (true)"
    with connection.cursor() as cursor:
        cursor.execute(f"ALTER TABLE ingest_statement ADD CONSTRAINT picky {rule}")
        try:
            run = large.ingest(status="failed" if refused else "succeeded")
        finally:
            cursor.execute("ALTER TABLE ingest_statement DROP CONSTRAINT picky")
    assert ("picky" in run.error, len(large.graph().records())) == (refused, 0 if refused else 41)
