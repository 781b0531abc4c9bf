from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from uuid import uuid4

import pytest
from django.db import connection
from django.utils import timezone

from ingest.graph.index import upkeep
from ingest.graph.index.tasks import index_and_count, index_changes
from ingest.graph.index.totals import totals
from ingest.graph.stamps import is_current
from ingest.models import SearchEntry
from kgportal.jobs import heartbeats
from kgportal.jobs.leases import lease
from kgportal.models import Lease
from kgportal.snapshots import snapshot


def test_one_process_indexes_at_a_time(ingested):
    with lease(upkeep.JOB):
        index_changes()
        assert not upkeep.catch_up(0.1)
        assert not SearchEntry.objects.exists()
    assert upkeep.catch_up(60)


def test_one_worker_counts_the_edges(ingested, monkeypatch):
    monkeypatch.setattr("ingest.graph.index.totals.FEW_EDGES", 0)
    upkeep.catch_up()
    with lease("edges"):
        index_and_count()
    assert not totals().edges_current


def test_the_lease_of_a_silent_process_passes_on(ingested):
    Lease.objects.create(
        name=upkeep.JOB, token=uuid4(), worker="elsewhere:1", heartbeat=timezone.now() - heartbeats.SILENCE
    )
    index_changes()
    assert is_current()


@contextmanager
def long_reader():
    reading, done = Event(), Event()

    def read():
        with snapshot():
            SearchEntry.objects.count()
            reading.set()
            done.wait()
        connection.close()

    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(read)
        reading.wait(60)
        try:
            yield
        finally:
            done.set()
        reader.result()


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL's log does not wait for readers.")
@pytest.mark.parametrize(("large_from", "waits"), [(1, True), (100, False)])
def test_a_large_build_waits_for_a_long_reader(transactional_db, ingested, monkeypatch, large_from, waits):
    monkeypatch.setattr(upkeep, "NODES_PER_STEP", 2)
    monkeypatch.setattr(upkeep, "DENSE", large_from)
    monkeypatch.setattr(upkeep, "MOST_LOG_BYTES", 0)
    with long_reader():
        index_changes()
        assert upkeep.catch_up(0.1) != waits
    index_changes()
    assert is_current()
