"""How far the SPARQL index is behind the database."""

import time
from math import ceil
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from ingest.models.rdf import Due, SparqlState
from ingest.rdf import turns
from ingest.rdf.stamps import present_stamp
from ingest.rdf.store import StoreDownError

PATIENCE = 4
"""A query waits for changes that are younger than this many seconds, so that curators see their own."""


class Lag(NamedTuple):
    state: str
    """`current`, `behind`, `building`, `failing` or `down`."""
    seconds: int
    error: str = ""


def measure() -> Lag:
    state = SparqlState.get()
    behind = _seconds(state)
    try:
        sealed = turns.is_sealed(state)
    except StoreDownError:
        return Lag("down", behind)
    if state.error:
        return Lag("failing", behind, state.error)
    if not sealed or "rules" not in state.reflects:
        return Lag("building", max(behind, 1))
    return Lag("behind" if behind else "current", behind)


def after_a_short_wait() -> int:
    """The lag in seconds, once the changes of the last moments are in."""
    if due := list(_changes().values_list("id", "created")[:1000]):
        waited_for = Due.objects.filter(id__in=[id for id, _ in due])
        while (timezone.now() - due[0][1]).total_seconds() < PATIENCE and waited_for.exists():
            time.sleep(0.1)
    return _seconds(SparqlState.get())


def _changes() -> QuerySet[Due]:
    return Due.objects.exclude(kind=Due.Kind.SUBMISSION).order_by("id")


def _seconds(state: SparqlState) -> int:
    """The age of the oldest change that waits. A change of settings has no time, and counts as one second."""
    if oldest := _changes().values_list("created", flat=True).first():
        return max(1, ceil((timezone.now() - oldest).total_seconds()))
    return int(state.reflects != present_stamp())
