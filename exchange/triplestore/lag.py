"""How far the SPARQL index is behind the database."""

import time
from collections.abc import Callable
from math import ceil, inf
from typing import NamedTuple

from django.conf import settings
from django.db.models import Max, QuerySet
from django.utils import timezone

from exchange.models.rdf import SparqlState
from exchange.triplestore import generation, store
from exchange.triplestore.names import DEFAULT_IS_WHOLE
from exchange.triplestore.stamps import present_stamp
from exchange.triplestore.store import StoreDownError
from ingest.graph.change_log import SPARQL
from ingest.models import Consumer, GraphChange
from kgportal.errors import PortalError
from kgportal.jobs.waking import wake
from mappings.models import Property

PATIENCE = 4
"""A query waits for changes that are younger than this many seconds, so that curators see their own."""
_WAKE_EVERY = 10
_woken = -inf


class RebuildingError(PortalError):
    def __init__(self, why: str = "is being built again, so an answer would be incomplete") -> None:
        super().__init__(f"The SPARQL index {why}. Try later.")


class Lag(NamedTuple):
    state: str
    """`current`, `behind`, `building`, `failing` or `down`."""
    seconds: int
    error: str = ""


def measure() -> Lag:
    state = SparqlState.get()
    behind = _seconds(state)
    try:
        same_generation = generation.matches(state)
    except StoreDownError:
        return Lag("down", behind)
    if state.error:
        return Lag("failing", behind, state.error)
    if not same_generation or "rules" not in state.stamp:
        if not same_generation:
            _wake_now_and_then()
        return Lag("building", max(behind, 1))
    return Lag("behind" if behind else "current", behind)


def is_behind(state: SparqlState) -> bool:
    return bool(_seconds(state))


def wait_for_recent() -> int:
    """Wait until the changes of the last `PATIENCE` seconds are indexed. Returns the lag in seconds."""
    if changes := list(_changes().values_list("id", "created")[:1000]):
        waited_for = _changes().filter(id__in=[id for id, _ in changes])
        while (timezone.now() - changes[0][1]).total_seconds() < PATIENCE and waited_for.exists():
            time.sleep(0.1)
    return _seconds(SparqlState.get())


def require_whole(*, named_graphs: bool = True) -> None:
    """Raise if the index is still being rebuilt after a short wait, since answers would be incomplete."""
    _wait_while(lambda: _is_partial(SparqlState.get(), named_graphs), RebuildingError())


def require_fit_for_visitors() -> None:
    """Raise if, after a short wait, the index may still hold a hidden record or a private value."""
    on_records = _changes().filter(kind=GraphChange.Kind.NODES)
    waiting = on_records.filter(id__lte=on_records.aggregate(last=Max("id"))["last"] or 0)
    private = set(Property.objects.filter(private=True).values_list("id", flat=True))
    _wait_while(
        lambda: waiting.exists() or bool(private.difference(SparqlState.get().stamp.get("private", ()))),
        RebuildingError("is catching up with the curators"),
    )


def _wait_while(unready: Callable[[], bool], error: RebuildingError) -> None:
    deadline = time.monotonic() + PATIENCE
    while unready():
        if time.monotonic() >= deadline:
            _wake_now_and_then()
            raise error
        time.sleep(0.2)


def require_sources() -> None:
    """Have the sources' graphs loaded if they were deferred, and wait as long as a query may take."""
    deferred = SparqlState.objects.filter(sources_deferred=True)
    if deferred.filter(sources_wanted=False).exists():
        deferred.update(sources_wanted=True)
        wake(SPARQL)
    deadline = time.monotonic() + settings.KGPORTAL_SPARQL_TIMEOUT
    while deferred.exists():
        if time.monotonic() >= deadline:
            raise RebuildingError("is loading the sources' graphs, which no query has needed before")
        time.sleep(0.2)


def _wake_now_and_then() -> None:
    """A reader that finds the store wiped need not wait for the sweep, nor fill the queue by asking again."""
    global _woken
    if time.monotonic() > _woken + _WAKE_EVERY:
        _woken = time.monotonic()
        wake(SPARQL)


def _is_partial(state: SparqlState, named_graphs: bool) -> bool:
    if "rules" not in state.stamp and (state.stamp.get("runs") or state.stamp.get("emptied")):
        return named_graphs or not (store.has_graph(DEFAULT_IS_WHOLE) and generation.matches(state))
    return bool(state.generation) and not generation.matches(state)


def _changes() -> QuerySet[GraphChange]:
    return GraphChange.objects.due(Consumer.SPARQL).exclude(kind=GraphChange.Kind.SUBMISSION)


def _seconds(state: SparqlState) -> int:
    """The age of the oldest change that waits. A change of settings has no time, and counts as one second."""
    if oldest := _changes().values_list("created", flat=True).first():
        return max(1, ceil((timezone.now() - oldest).total_seconds()))
    return int(state.lacks_sources or state.stamp != present_stamp())
