from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from ingest.graph.signals import concept_ends_changed, edges_counted, nodes_changed
from ingest.models import Run, Source
from ingest.run_kinds import SOURCE
from ingest.signals import run_ended
from kgportal.backups import files_damaged, files_wanted
from mappings.signals import made_private, repeats_wanted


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


@receiver([nodes_changed, concept_ends_changed])
def review_waiting_edges_of_small_graph(**signal: Any) -> None:
    """In a large graph, a curator does not wait for that: it follows the next count of edges."""
    from ingest.graph.index.totals import FEW_EDGES
    from ingest.store.reading import Store

    if max(map(Store.live().size, ("edges", "statements"))) <= FEW_EDGES:
        review_all_waiting_edges()


@receiver(files_wanted)
def list_parts(**signal: Any) -> Sequence[object]:
    from ingest.store.damage import published_files

    return published_files()


@receiver(files_damaged)
def report_damage(names: list[str], **signal: Any) -> list[str]:
    from ingest.store.damage import reported

    return reported(names)


@receiver(made_private)
def check_published(**signal: Any) -> None:
    from ingest.definitions.privacy import require_all_discreet

    require_all_discreet()


@receiver(repeats_wanted)
def count_repeats(groups: set[frozenset[int]], **signal: Any) -> dict[frozenset[int], int]:
    from ingest.store.reading import Store

    return Store.live().repeats(groups)
