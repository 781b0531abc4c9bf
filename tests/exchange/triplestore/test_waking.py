"""Changes wake their consumers, an idle portal sends and writes nothing, and the sweep finds the rest."""

from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from curation.records import decisions
from exchange.triplestore import lag, store
from ingest.graph.change_log import SPARQL
from ingest.graph.stamps import is_current
from ingest.models import Consumer, GraphChange
from kgportal.celery import QUICK, app
from kgportal.jobs import waking
from kgportal.models import Process
from mappings.models import Property
from projects.dashboard import measurements
from projects.models.measurements import Measurement
from projects.tasks import sweep
from tests.fixtures.catalogue import KEYWORDS
from tests.fixtures.decisions import reject

YEAR = "<https://example.org/test/c2> kg:year ?x"


@pytest.fixture
def work(sent, index, ingested, settings):
    """A running portal that has caught up. The function runs the tasks that have been sent."""
    settings.KGPORTAL_EMBEDDING_MODEL = ""
    Process.objects.create(kind="quick", pid=1, started=timezone.now(), seen=timezone.now())

    def run():
        while sent:
            sent.pop(0)()

    sweep()
    run()
    return run


def test_a_change_reaches_both_indexes_without_the_sweep(work, index, ingested, curator):
    decisions.correct(curator, "c2", "year", ["1999"])
    assert not is_current()
    work()
    assert (index.values(YEAR), is_current()) == (["1999"], True)
    year = Property.objects.get(name="year")
    year.iri = "https://example.com/year"
    year.save()
    work()
    assert index.values(YEAR) == []
    ingested.edit("courses.csv", "Old maps", "New charts")
    ingested.ingest()
    work()
    assert index.values("<https://example.org/test/c3> rdfs:label ?x") == ["New charts online"]


def test_an_idle_portal_only_reads(work, sent, curator, monkeypatch):
    reject(curator, [f"{KEYWORDS}python"])
    work()
    before = Measurement.objects.count()
    monkeypatch.setattr(measurements, "MEASURE_AFTER", timedelta(0))
    sweep()
    assert (Measurement.objects.count(), GraphChange.objects.count()) == (before + 1, 0)
    with CaptureQueriesContext(connection) as queries:
        sweep()
    assert ({query["sql"].split()[0] for query in queries}, sent) == ({"SELECT"}, [])


def test_the_sweep_recovers_a_lost_message_and_a_wiped_store(work, sent, index, curator):
    decisions.correct(curator, "c2", "year", ["1999"])
    for lose in (sent.clear, store.clear):
        lose()
        sweep()
        work()
        assert (index.values(YEAR), lag.measure().state) == (["1999"], "current")


def test_readers_of_a_wiped_store_send_one_message(work, sent, monkeypatch):
    monkeypatch.setattr(lag, "_woken", float("-inf"))
    store.clear()
    assert ([lag.measure().state for _ in range(3)], len(sent)) == (["building"] * 3, 1)


def test_a_task_is_sent_once_after_the_commit_and_the_response(work, sent):
    waking.hold_tasks()
    with transaction.atomic():
        for _ in range(3):
            waking.wake(SPARQL)
    assert not sent
    waking.send_held_tasks()
    assert len(sent) == 1


def test_sparql_waits_behind_no_run_whichever_process_wakes_it():
    assert app.amqp.router.route({}, SPARQL)["queue"].name == QUICK


def test_a_change_that_commits_after_a_later_one_is_still_due(db):
    GraphChange.objects.all().delete()
    GraphChange.objects.create(id=9002, kind="nodes", search=True, sparql=True)
    GraphChange.objects.taken(Consumer.SEARCH, [9002])
    GraphChange.objects.create(id=9001, kind="nodes", search=True)
    due = [[each.pk for each in GraphChange.objects.due(consumer)] for consumer in Consumer]
    assert due == [[9001], [9002], []]
