"""The check, every two seconds, that keeps the store current. With nothing to do, it only reads."""

import logging
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from exchange.models.rdf import SparqlChange, SparqlState
from exchange.named_graphs import graphs
from exchange.triplestore import generation, sync
from exchange.triplestore.stamps import present_stamp
from exchange.triplestore.store import StoreDownError
from kgportal.errors import PortalError
from kgportal.jobs.leases import LeaseHeldError, give_up

logger = logging.getLogger(__name__)

RETRY_AFTER = timedelta(seconds=30)


def keep_up() -> None:
    with suppress(StoreDownError, LeaseHeldError):
        state = SparqlState.get()
        same_generation = generation.matches(state)
        graphs.resume_runs()
        if state.error and state.failed and state.failed > timezone.now() - RETRY_AFTER:
            return
        due = (
            SparqlChange.objects.exclude(kind=SparqlChange.Kind.SUBMISSION).exists()
            or sync.interrupted_submissions().exists()
        )
        if due or not same_generation or state.error or state.stamp != present_stamp():
            with generation.exclusively(give_up) as state:
                _update(state)


def rebuild() -> None:
    """Empty the store, and fill it from the database and the landing files."""
    with generation.exclusively() as state:
        sync.prepare(state, afresh=True)
        sync.update(state)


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
