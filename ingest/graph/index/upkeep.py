"""Updating the search index in short steps. Any process can do it, under a lease.

A step is computed in a snapshot and written under an optimistic lock: it is discarded if a run was
published or another step written meanwhile.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from operator import itemgetter
from typing import Any

from django.db import transaction
from django.db.models import Count, Max, Sum

from ingest.graph import former_ids, segments
from ingest.graph.change_log import INDEX, mark_stale
from ingest.graph.fusion import Fusion
from ingest.graph.index.building import Builder, recounted
from ingest.graph.merge_values import shared_values
from ingest.graph.merges import all_merges, store_merges, stored_merges
from ingest.graph.signals import indexed
from ingest.graph.stamps import Stamp, present_stamp, rules_changed
from ingest.graph.stored import StoredGraph
from ingest.graph.term_nodes import term_keys
from ingest.graph.whole import Graph
from ingest.models import (
    Consumer,
    Distinction,
    GraphChange,
    IndexState,
    MergeKey,
    NodeOverride,
    Run,
    SharedValue,
)
from ingest.store.reading import Store
from kgportal.db import bulk
from kgportal.garbage import seldom_collecting
from kgportal.jobs.leases import LeaseHeldError, give_up, lease
from kgportal.jobs.waking import wake
from kgportal.models import Project
from kgportal.snapshots import snapshot

JOB = "search"
NODES_PER_STEP = 50_000
"""Of those that changes name. A build of every record takes a slice of the graph at a time."""
FEW_STATEMENTS = 10_000
"""A run that changes more, and over half of all, has every record stored anew."""
_MERGE_KEY = ("key", "node", "joins")
_WRITTEN = ("stamp", "step", "build", "segments", "counts", "last_key")
_VALUE = ("key", "type", "property", "value", "size", "state")


class _OutdatedStepError(Exception):
    pass


def catch_up(seconds: float | None = None) -> bool:
    """Update the index, or wait while another process does, for about `seconds`. True if it is current."""
    deadline = math.inf if seconds is None else time.monotonic() + seconds

    def waiting() -> None:
        if time.monotonic() > deadline or StoredGraph.if_current():
            give_up()

    if StoredGraph.if_current():
        return True
    with suppress(LeaseHeldError), lease(JOB, waiting):
        _work_until(deadline)
    return _is_done()


def catch_up_if_free() -> None:
    """Like `catch_up`, for a worker: it returns at once if another process has the lease."""
    with suppress(LeaseHeldError):
        with lease(JOB, give_up):
            _work_until(math.inf)
        _is_done()


def _is_done() -> bool:
    """Whether the index is current. If not, wakes a worker: one may have found the lease taken."""
    if not (current := StoredGraph.if_current()):
        wake(INDEX)
    return bool(current)


def _work_until(deadline: float) -> None:
    build, worked = None, False
    while not StoredGraph.if_current():
        if time.monotonic() > deadline:
            return
        state, stamp, worked = IndexState.get(), present_stamp(), True
        try:
            listed = state.build["segments"] if state.build else state.segments
            if not segments.are_whole(segments.Segment.listed(listed)):
                with _writing(state, stamp):
                    state.build = _new_build()
            elif state.stamp != stamp:
                _adopt_stamp(state, stamp)
            elif state.build:
                build = build if build and build.state.step == state.step else _Build(state)
                build.step()
            else:
                _take_changes(state)
        except _OutdatedStepError:
            build = None
    if worked:
        indexed.send(IndexState)


@contextmanager
def _writing(state: IndexState, stamp: Stamp) -> Iterator[None]:
    with Project.lock():
        if IndexState.get("step").step != state.step or present_stamp() != stamp:
            raise _OutdatedStepError
        yield
        state.step += 1
        state.save(update_fields=None if state._state.adding else _WRITTEN)


@seldom_collecting()
def _adopt_stamp(state: IndexState, stamp: Stamp) -> None:
    """Mark the nodes that changed between two stamps as stale, update the merge keys, save the new stamp."""
    touched = _touched(state.stamp, stamp)
    for ids in bulk.batched(sorted(touched or ()), 20_000):
        if IndexState.get("stamp").stamp != state.stamp:
            raise _OutdatedStepError
        with transaction.atomic():
            mark_stale(ids)
    with snapshot():
        if present_stamp() != stamp:
            raise _OutdatedStepError
        fusion, decided = Fusion(), _merge_decisions()
        shared = sorted(((each.value.key(), each) for each in shared_values(fusion)), key=itemgetter(0))
        build = _new_build() if touched is None else state.build
        terms = term_keys(fusion)
        old_merges, merges = stored_merges(), all_merges(fusion, map(itemgetter(1), shared), terms)
        stored_keys = {row[1:]: row[0] for row in MergeKey.objects.values_list("id", *_MERGE_KEY)}
        stored_values = set(SharedValue.objects.values_list(*_VALUE))
    # Dictionaries, as sets that keep the order in which an index is quickest to fill.
    merge_keys = dict.fromkeys((key, id, each.joins) for key, each in shared for id in each.ids)
    merge_keys |= dict.fromkeys(sorted((key, id, True) for key, id in terms))
    values = dict.fromkeys((key, *each.value, len(each.ids), str(each.state)) for key, each in shared)
    with _writing(state, stamp):
        if _merge_decisions() != decided:
            raise _OutdatedStepError
        regrouped = store_merges(old_merges, merges)
        former_ids.keep(fusion.store, old_merges, merges)
        mark_stale(() if touched is None else regrouped)
        # The SPARQL store keeps no merges of hidden records, so it cannot tell that they have changed.
        hidden = fusion.overrides.hidden_among(regrouped)
        mark_stale({id for each in hidden for id in old_merges.group(each) + merges.group(each)}, sparql=True)
        for some in bulk.batched(id for each, id in stored_keys.items() if each not in merge_keys):
            MergeKey.objects.filter(id__in=some).delete()
        bulk.insert(MergeKey, _MERGE_KEY, (each for each in merge_keys if each not in stored_keys))
        for few in bulk.batched(value[0] for value in stored_values if value not in values):
            SharedValue.objects.filter(key__in=few).delete()
        bulk.insert(SharedValue, _VALUE, (each for each in values if each not in stored_values))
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
    most = max(FEW_STATEMENTS, Store.live().size("statements") // 2)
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


def _new_build() -> dict[str, Any]:
    """Storing every record anew: the id at which it goes on, and what it has made so far."""
    return {"from": "", "segments": [], "counts": {}, "left": 0}


def nodes_left() -> int:
    """About how many records the index has still to take in."""
    stale = GraphChange.objects.due(Consumer.SEARCH).aggregate(nodes=Sum("size"))["nodes"] or 0
    return (IndexState.get("build").build or {}).get("left", 0) + stale


class _Build:
    """The steps of a build that one process takes in a row. They share what the first has read.

    That may grow outdated, but only for records that the change log names, which are redone after the build.
    """

    def __init__(self, state: IndexState) -> None:
        self.state = state

    @cached_property
    def _builder(self) -> Builder:
        return Builder(Graph.unstored())

    def step(self) -> None:
        state, build = self.state, self.state.build
        assert build
        with snapshot():
            if present_stamp() != state.stamp:
                raise _OutdatedStepError
            builder, graph = self._builder, self._builder.graph
            later = [bound for bound in graph.bounds if bound > build["from"]]
            count = 0
            for some in graph.slices_between(build["from"], later[0] if later else ""):
                tables = builder.tables(some, state.last_key)
                count = graph.db.value(f"SELECT count(*) FROM {some.nodes}")
                segment = segments.write(graph.db, state.last_key + 1, state.last_key + count, tables)
                build["segments"].append(segment)
                build["counts"] = recounted(
                    build["counts"],
                    graph.db,
                    segments.relation([segment], "records"),
                    segment.count("conflicts"),
                )
                builder.clear()
        with _writing(state, state.stamp):
            state.last_key += count
            if later:
                state.build = build | {"from": later[0], "left": len(later) * count}
            else:
                state.build, state.segments, state.counts = None, build["segments"], build["counts"]


def _take_changes(state: IndexState) -> None:
    """Fuse the records that the oldest changes name, and store them in place of what they were."""
    with snapshot():
        changes = _next_changes()
        if present_stamp() != state.stamp or not changes:
            raise _OutdatedStepError
        graph = Graph.around(set().union(*changes.values()))
        db, stored = graph.db, StoredGraph(state, graph.db)
        old = db.keep(f"SELECT n, type, sources, hidden FROM {stored.records_with(graph.ids or ())}")
        replaced = db.column(f"SELECT n FROM {old}")
        ended = db.value(f"SELECT count(*) FROM {stored.only(replaced).relation('conflicts')}")
        counts, tables, count = recounted(state.counts, db, old, ended, -1), {}, 0
        for some in graph.slices_between("", ""):
            tables = Builder(graph).tables(some, state.last_key)
            tables["records"] = db.keep(f"FROM {tables['records']}")
            count = db.value(f"SELECT count(*) FROM {tables['records']}")
            counts = recounted(
                counts, db, tables["records"], db.value(f"SELECT count(*) FROM {tables['conflicts']}")
            )
        keys = range(state.last_key + 1, state.last_key + 1 + count)
        listed = (
            segments.extend(db, stored.segments, keys, tables, replaced)
            if keys or replaced
            else stored.segments
        )
    with _writing(state, state.stamp):
        state.segments, state.counts, state.last_key = listed, counts, state.last_key + count
        GraphChange.objects.taken(Consumer.SEARCH, list(changes))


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
