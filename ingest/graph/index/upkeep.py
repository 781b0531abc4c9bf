"""Updating the search index in short steps. Any process can do it, under a lease.

A step is computed in a snapshot and written under an optimistic lock: it is discarded if a run was
published or another step written meanwhile.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import transaction
from django.db.models import Count, Max, QuerySet, Sum

from ingest.graph import former_ids
from ingest.graph.change_log import INDEX, mark_stale
from ingest.graph.fusion import Fusion
from ingest.graph.index.entries import EntryBuilder
from ingest.graph.merges import all_merges, shared_values, store_merges, stored_merges
from ingest.graph.stamps import Stamp, is_current, present_stamp, rules_changed
from ingest.graph.term_nodes import term_keys
from ingest.graph.whole import Graph
from ingest.models import (
    Consumer,
    Distinction,
    GraphChange,
    IndexState,
    Membership,
    MergeKey,
    NodeOverride,
    Run,
    SearchEntry,
    SharedValue,
)
from ingest.store.reading import Store
from kgportal.columnar.engine import literal
from kgportal.db import bulk
from kgportal.jobs.leases import LeaseHeldError, give_up, lease
from kgportal.jobs.waking import wake
from kgportal.models import Project
from kgportal.snapshots import kept_for_readers, snapshot

JOB = "search"
NODES_PER_STEP = 10_000
DENSE = 50_000
"""With more stale nodes than this, a build is a large one."""
MOST_LOG_BYTES = 256 << 20
"""How much of SQLite's write-ahead log an open reader may pin before a large build pauses."""
_MERGE_KEY = ("key", "node", "joins")
_VALUE = ("key", "type", "property", "value", "size", "state")


class _OutdatedStepError(Exception):
    pass


def catch_up(seconds: float | None = None) -> bool:
    """Update the index, or wait while another process does, for about `seconds`. True if it is current."""
    deadline = math.inf if seconds is None else time.monotonic() + seconds

    def waiting() -> None:
        if time.monotonic() > deadline or is_current():
            give_up()

    if is_current():
        return True
    with suppress(LeaseHeldError), lease(JOB, waiting):
        while not is_current() and time.monotonic() <= deadline:
            if _must_pause():
                time.sleep(0.5)
            else:
                _step()
    return _is_done()


def catch_up_if_free() -> None:
    """Like `catch_up`, for a worker: it returns at once if another process has the lease."""
    with suppress(LeaseHeldError):
        with lease(JOB, give_up):
            while not is_current() and not _must_pause():
                _step()
        if not _must_pause():
            _is_done()


def _is_done() -> bool:
    """Whether the index is current. If not, wakes a worker: one may have found the lease taken."""
    if not (current := is_current()):
        wake(INDEX)
    return current


def _must_pause() -> bool:
    """Whether a large build must pause. While a reader is open, SQLite's log keeps every page written."""
    return kept_for_readers() > MOST_LOG_BYTES and nodes_left() > DENSE


def _step() -> None:
    with suppress(_OutdatedStepError):
        state, stamp = IndexState.get(), present_stamp()
        if state.stamp == stamp:
            _index_some(state)
        else:
            _adopt_stamp(state, stamp)


@contextmanager
def _writing(state: IndexState, stamp: Stamp) -> Iterator[None]:
    with Project.lock():
        if IndexState.get().step != state.step or present_stamp() != stamp:
            raise _OutdatedStepError
        yield
        state.step += 1
        state.save(update_fields=None if state._state.adding else ["stamp", "step", "counts", "build"])


def _adopt_stamp(state: IndexState, stamp: Stamp) -> None:
    """Mark the nodes that changed between two stamps as stale, update the merge keys, save the new stamp."""
    touched = _touched(state.stamp, stamp)
    for ids in bulk.batched(sorted(touched or ()), 20_000):
        if IndexState.get().stamp != state.stamp:
            raise _OutdatedStepError
        with transaction.atomic():
            mark_stale(ids)
    with snapshot():
        if present_stamp() != stamp:
            raise _OutdatedStepError
        fusion, decided = Fusion(), _merge_decisions()
        shared = {each.value.key(): each for each in shared_values(fusion)}
        build = _new_build(fusion.store) if touched is None else state.build
        terms = term_keys(fusion)
        old_merges, merges = stored_merges(), all_merges(fusion, shared.values(), terms)
        stored_keys = {row[1:]: row[0] for row in MergeKey.objects.values_list("id", *_MERGE_KEY)}
        stored_values = set(SharedValue.objects.values_list(*_VALUE))
    merge_keys = {(key, id, each.joins) for key, each in shared.items() for id in each.ids}
    merge_keys.update((key, id, True) for key, id in terms)
    values = {(key, *each.value, len(each.ids), each.state.value) for key, each in shared.items()}
    with _writing(state, stamp):
        if _merge_decisions() != decided:
            raise _OutdatedStepError
        regrouped = store_merges(old_merges, merges)
        former_ids.keep(fusion.store, old_merges, merges)
        mark_stale(() if touched is None else regrouped)
        for some in bulk.batched(stored_keys[each] for each in stored_keys.keys() - merge_keys):
            MergeKey.objects.filter(id__in=some).delete()
        bulk.insert(MergeKey, _MERGE_KEY, sorted(merge_keys - stored_keys.keys()))
        for few in bulk.batched(value[0] for value in stored_values - values):
            SharedValue.objects.filter(key__in=few).delete()
        bulk.insert(SharedValue, _VALUE, sorted(values - stored_values))
        state.stamp, state.build = stamp, build


def _merge_decisions() -> list[dict[str, int]]:
    """A changed override is a new row, so these two figures tell any change."""
    merging = NodeOverride.objects.filter(aspect__in=[NodeOverride.Aspect.SAME, NodeOverride.Aspect.APART])
    return [each.aggregate(Count("id"), Max("id")) for each in (merging, Distinction.objects.all())]


def _touched(old: Stamp, new: Stamp) -> set[str] | None:
    """The ids that may be indexed differently under the new stamp. None if all are, or most."""
    if not old or rules_changed(old, new):
        return None
    touched: set[str] = set()
    most = max(NODES_PER_STEP, Store.live().size("statements") // 2)
    for source, (run, priority) in new["sources"].items():
        if (was := old["sources"].get(source)) == [run, priority]:
            continue
        runs = Run.objects.in_bulk([run, was[0]] if was else [run])
        if not (before := Store.kept(runs.get(was[0])) if was else Store()) or (was and was[0] not in runs):
            return None
        after = Store.after(runs.get(run))
        for rows in (after.without(before) if was and was[1] == priority else after, before.without(after)):
            if rows.parts and rows.db.value(f"SELECT count(*) FROM {rows.statements}") >= most:
                return None
            touched.update(rows.node_ids() if rows.parts else ())
    return touched


def _new_build(store: Store) -> dict[str, Any]:
    """Indexing every record: the id at which each step starts, and the last entry from before the build."""
    ids = f"(SELECT DISTINCT node FROM {store.statements})"
    nth = f"QUALIFY row_number() OVER (ORDER BY node) % {NODES_PER_STEP} = 0"
    many = store.size("statements") > NODES_PER_STEP
    starts = store.db.column(f"SELECT node FROM {ids} {nth} ORDER BY 1") if many else []
    return {"starts": ["", *starts], "older": SearchEntry.objects.aggregate(id=Max("id"))["id"] or 0}


def nodes_left() -> int:
    """About how many records the index has still to take in."""
    starts = (IndexState.get().build or {}).get("starts", ())
    stale = GraphChange.objects.due(Consumer.SEARCH).aggregate(nodes=Sum("size"))["nodes"] or 0
    return NODES_PER_STEP * max(len(starts) - 1, 0) + stale


def _index_some(state: IndexState) -> None:
    with snapshot():
        changes = {} if state.build else _next_changes()
        if present_stamp() != state.stamp or not (state.build or changes):
            raise _OutdatedStepError
        builder = EntryBuilder(Graph.around(_due(state) if state.build else set().union(*changes.values())))
    with _writing(state, state.stamp):
        builder.replace(state)
        GraphChange.objects.taken(Consumer.SEARCH, list(changes))
        if state.build and not state.build["starts"] and not _older(state).exists():
            state.build = None


def _next_changes() -> dict[int, list[str]]:
    """The oldest changes that fill a step, each with its nodes."""
    due = GraphChange.objects.due(Consumer.SEARCH)
    ids: list[int] = []
    nodes = 0
    for id, size in due.values_list("id", "size")[:NODES_PER_STEP]:
        if (nodes := nodes + size) > NODES_PER_STEP and ids:
            break
        ids.append(id)
    return {each.pk: each.keys or [] for each in due.filter(id__in=bulk.each_of(ids))}


def _due(state: IndexState) -> list[str]:
    """The ids of a build's next step. It goes through the records, then the entries that it has left."""
    if not (starts := (state.build or {}).get("starts")):
        return list(_older(state).values_list("node", flat=True)[:NODES_PER_STEP])
    store, within = Store.live(), f"node >= {literal(starts.pop(0))}"
    within += f" AND node < {literal(starts[0])}" if starts else ""
    ids = store.db.column(f"SELECT DISTINCT node FROM {store.statements} WHERE {within}")
    leads = dict(Membership.objects.filter(node__in=bulk.each_of(ids)).values_list("node", "lead"))
    # A record waits for its lead's turn. But a term's URI, which no row need state, may have none.
    stated = set(store.node_ids(set(leads.values()))) if leads else set()
    return [id for id in ids if leads.get(id) not in stated]


def _older(state: IndexState) -> QuerySet[SearchEntry]:
    return SearchEntry.objects.filter(id__lte=state.build["older"] if state.build else 0)
