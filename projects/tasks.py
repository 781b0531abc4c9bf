"""The sweep: the one frequent chore. Changes wake their consumers, so it only finds what that missed."""

import logging
from contextlib import suppress
from typing import Any

from celery.signals import beat_init

from ingest.graph.change_log import INDEX_AND_COUNT, SPARQL
from ingest.graph.index.tasks import are_edges_due
from ingest.graph.stamps import is_current
from kgportal.celery import QUICK, app
from kgportal.jobs.runner import send_task
from kgportal.jobs.tasks import sweep as sweep_jobs
from linkage.comparing import compare_if_due
from mappings.suggestions.tasks import embed_new_labels
from projects.dashboard.measurements import measure_if_due
from vocabularies.authorities.tasks import ask_due

logger = logging.getLogger(__name__)


@app.task(queue=QUICK)
def sweep() -> None:
    for check in (sweep_jobs, _check_search, _check_sparql, ask_due, embed_new_labels, measure_if_due):
        try:
            check()
        except Exception:  # A fault in one must not keep the others waiting.
            logger.exception("A check of the sweep failed: %s", check.__name__)


@beat_init.connect
def catch_up_at_start(**signal: Any) -> None:
    """What changed while no portal ran woke nobody."""
    send_task(INDEX_AND_COUNT)
    send_task(SPARQL)


def _check_search() -> None:
    if not is_current() or are_edges_due():
        send_task(INDEX_AND_COUNT)


def _check_sparql() -> None:
    from exchange.sparql.upkeep import is_due
    from exchange.triplestore.store import StoreDownError

    with suppress(StoreDownError):
        if is_due():
            send_task(SPARQL)
            return
    compare_if_due()  # It can wait for the indexes, which need the same cores.
