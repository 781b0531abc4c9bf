from functools import partial
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from ingest.graph.signals import edges_counted, nodes_changed
from ingest.models import Edge, Run, Source, Statement
from ingest.run_kinds import SOURCE
from ingest.signals import published, run_ended
from kgportal.backups import restored
from projects.models.bronze import Bronze


@receiver(run_ended)
def write_log(run: Run, **signal: Any) -> None:
    from ingest.runs.candidate_log import log_file

    if run.status == Run.Status.SUCCEEDED:
        log_file(run, afresh=True)


@receiver(run_ended)
def pair_rows(run: Run, **signal: Any) -> None:
    from ingest.runs.changes import pair

    pair(run)


@receiver(run_ended)
def review_waiting_edges(run: Run, **signal: Any) -> None:
    from ingest.runs.waiting_edges import review_after

    if run.status == Run.Status.SUCCEEDED and run.kind == SOURCE:
        review_after(run)


@receiver(edges_counted)
@receiver(post_delete, sender=Source)
def review_all_waiting_edges(**signal: Any) -> None:
    from ingest.runs.waiting_edges import review

    transaction.on_commit(lambda: review(withdrawn=True), robust=True)


@receiver(nodes_changed)
def review_waiting_edges_of_small_graph(**signal: Any) -> None:
    """In a large graph, a curator does not wait for that: it follows the next count of edges."""
    from ingest.graph.index.totals import FEW_EDGES

    if not any(each.objects.all()[FEW_EDGES:].exists() for each in (Edge, Statement)):
        review_all_waiting_edges()


@receiver(run_ended)
def send_notices(run: Run, **signal: Any) -> None:
    from projects.notices.outbox import announce

    announce(run)


@receiver(published)
def measure(**signal: Any) -> None:
    from projects.dashboard.measurements import record_measurement

    transaction.on_commit(record_measurement, robust=True)


@receiver(restored)
def release_runs(**signal: Any) -> None:
    """The worker of a run that the backup caught halfway may live, but is ahead of these rows."""
    from ingest.runs.queue import release

    for run in Run.objects.filter(status=Run.Status.RUNNING):
        release(run)


@receiver([post_save, post_delete], sender=Source)
def keep_schedules(update_fields: frozenset[str] | None = None, **signal: Any) -> None:
    from projects.schedules.beat import synchronise

    if update_fields is None or update_fields & {"schedule", "enabled"}:
        synchronise()


@receiver(post_delete, sender=Bronze)
def delete_table_file(instance: Bronze, **signal: Any) -> None:
    if instance.file:
        transaction.on_commit(partial(default_storage.delete, instance.file))
