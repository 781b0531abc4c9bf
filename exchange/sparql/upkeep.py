"""What keeps the store current when a change, or the sweep, wakes it."""

import logging
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from exchange.models.rdf import SparqlState
from exchange.named_graphs import graphs
from exchange.triplestore import generation, lag, sync
from exchange.triplestore.store import StoreDownError
from ingest.graph.change_log import SPARQL
from kgportal.errors import PortalError
from kgportal.jobs.leases import LeaseHeldError, give_up
from kgportal.jobs.waking import wake

logger = logging.getLogger(__name__)

RETRY_AFTER = timedelta(seconds=30)


def keep_up() -> bool:
    """False if the store does not answer. Whoever has the lease looks again after giving it back."""
    try:
        with suppress(LeaseHeldError):
            due = is_due()
            graphs.resume_runs()
            if due:
                with generation.exclusively(give_up) as state:
                    _update(state)
                if is_due():
                    wake(SPARQL)
    except StoreDownError:
        return False
    return True


def is_due() -> bool:
    """Whether the store lacks a change, or is not the one that the database knows. It only reads."""
    state = SparqlState.get()
    same_generation = generation.matches(state)
    if state.error:
        return not state.failed or state.failed <= timezone.now() - RETRY_AFTER
    return not same_generation or lag.is_behind(state) or sync.interrupted_submissions().exists()


def rebuild() -> None:
    """Empty the store, and fill it from the database and the landing files."""
    with generation.exclusively() as state:
        sync.prepare(state, afresh=True)
        sync.update(state)
    wake(SPARQL)


def _update(state: SparqlState) -> None:
    try:
        before = state.stamp.get("ontology"), state.stamp.get("rules")
        sync.update(state)
        if before != (state.stamp["ontology"], state.stamp["rules"]):
            graphs.follow_schema()
    except StoreDownError:
        raise
    except Exception as error:  # The pages show it, since nobody waits for this task.
        logger.exception("The SPARQL index could not be updated.")
        message = str(error) if isinstance(error, PortalError) else f"{type(error).__name__}: {error}"
        SparqlState.objects.update(error=message.replace("\0", ""), failed=timezone.now())
