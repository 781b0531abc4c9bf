from io import StringIO
from uuid import uuid4

from django.core.management import call_command
from django.utils import timezone

from ingest.graph.index import upkeep
from ingest.graph.index.tasks import index_and_count, index_changes
from ingest.graph.index.totals import totals
from ingest.graph.stamps import is_current
from ingest.graph.stored import StoredGraph
from kgportal.jobs import heartbeats
from kgportal.jobs.leases import lease
from kgportal.models import Lease
from tests.fixtures.index import stored_records


def test_one_process_indexes_at_a_time(ingested):
    with lease(upkeep.JOB):
        index_changes()
        assert not upkeep.catch_up(0.1)
        assert not stored_records()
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


def test_a_command_stores_the_records_and_their_edges(ingested):
    assert not StoredGraph.if_current()
    call_command("reindex", "--search", stdout=(output := StringIO()))
    assert output.getvalue() == "The search index is up to date.\n"
    assert StoredGraph.if_current().has_current_edges
