"""Updating the search index in short steps. Any process can do it, under a lease.

A step is computed in a snapshot and written under an optimistic lock: it is discarded if a run was
published or another step written meanwhile.
"""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from django.db import transaction
from django.db.models import Q, QuerySet

from ingest.graph.fusion import Fusion
from ingest.graph.index.entries import EntryBuilder
from ingest.graph.index.stamps import Stamp, is_current, present_stamp, rules_changed
from ingest.graph.merges import merges_around, shared_values
from ingest.models import IndexState, MergeKey, Run, SearchEntry, SharedValue, SourceRow, StaleNode, Statement
from ingest.models.graph import BLOCK_BITS, every_block
from kgportal.db import bulk
from kgportal.jobs.leases import LeaseHeldError, give_up, lease
from kgportal.models import Project
from kgportal.snapshots import kept_for_readers, snapshot

JOB = "search"
NODES_PER_STEP = 2500
DENSE = 50_000
"""With more stale nodes than this, reading a range of ids is quicker than looking each up."""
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
    return is_current()


def catch_up_if_free() -> None:
    """Like `catch_up`, for a worker: it returns at once if another process has the lease."""
    with suppress(LeaseHeldError), lease(JOB, give_up):
        while not is_current() and not _must_pause():
            _step()


def _must_pause() -> bool:
    """Whether a large build must pause. While a reader is open, SQLite's log keeps every page written."""
    return _dense() and kept_for_readers() > MOST_LOG_BYTES


def _step() -> None:
    with suppress(_OutdatedStepError):
        state, stamp = IndexState.get(), present_stamp()
        if state.stamp == stamp:
            _index_some(state)
        else:
            _adopt_stamp(state, stamp)


def mark_stale(ids: Iterable[str]) -> None:
    bulk.insert(StaleNode, ("node",), ((id,) for id in ids))


@contextmanager
def _writing(state: IndexState, stamp: Stamp) -> Iterator[None]:
    with Project.lock():
        if IndexState.get().step != state.step or present_stamp() != stamp:
            raise _OutdatedStepError
        yield
        state.step += 1
        state.save(update_fields=None if state._state.adding else ["stamp", "step", "counts"])


def _adopt_stamp(state: IndexState, stamp: Stamp) -> None:
    """Mark the nodes that changed between two stamps as stale, update the merge keys, save the new stamp."""
    for ids in _touched(state.stamp, stamp):
        if IndexState.get().stamp != state.stamp:
            raise _OutdatedStepError
        with transaction.atomic():
            mark_stale(sorted(ids))
    with snapshot():
        if present_stamp() != stamp:
            raise _OutdatedStepError
        shared = {each.value.key(): each for each in shared_values(Fusion(), Statement.objects.live())}
        stored_keys = {row[1:]: row[0] for row in MergeKey.objects.values_list("id", *_MERGE_KEY)}
        stored_values = set(SharedValue.objects.values_list(*_VALUE))
    merge_keys = {(key, id, each.joins) for key, each in shared.items() for id in each.ids}
    values = {(key, *each.value, len(each.ids), each.state.value) for key, each in shared.items()}
    keys = {key for key, _, joins in merge_keys ^ stored_keys.keys() if joins}
    with _writing(state, stamp):
        mark_stale({id for key, id, _ in merge_keys | stored_keys.keys() if key in keys})
        for some in bulk.batched(stored_keys[each] for each in stored_keys.keys() - merge_keys):
            MergeKey.objects.filter(id__in=some).delete()
        bulk.insert(MergeKey, _MERGE_KEY, sorted(merge_keys - stored_keys.keys()))
        for few in bulk.batched(value[0] for value in stored_values - values):
            SharedValue.objects.filter(key__in=few).delete()
        bulk.insert(SharedValue, _VALUE, sorted(values - stored_values))
        state.stamp = stamp


def _touched(old: Stamp, new: Stamp) -> Iterator[set[str]]:
    """The ids that may be indexed differently under the new stamp, in batches."""
    indexed = [run for run, _ in old["sources"].values()] if old else []
    # The next run of its source deletes what a rolled-back run stated.
    if (
        not old
        or rules_changed(old, new)
        or Run.objects.filter(pk__in=indexed, rolled_back=None).count() < len(indexed)
    ):
        last, entries = 0, SearchEntry.objects.order_by("id").values_list("id", "node")
        while rows := list(entries.filter(id__gt=last)[:20_000]):
            last = rows[-1][0]
            yield {node for _, node in rows}
        yield from _ids_in(SourceRow.objects.live())
        return
    for source, (run, priority) in new["sources"].items():
        since, earlier_priority = old["sources"].get(source, (0, priority))
        if priority != earlier_priority:
            yield from _ids_in(SourceRow.objects.filter(dataset=source))
        elif since != run:
            runs = list(
                Run.objects.filter(dataset=source, pk__gt=since, pk__lte=run).values_list("id", flat=True)
            )
            yield from _ids_in(SourceRow.objects.filter(Q(run__in=runs) | Q(withdrawn__in=runs)))


def _ids_in(source_rows: QuerySet[SourceRow]) -> Iterator[set[str]]:
    for some in bulk.batched(list(source_rows.values_list("id", flat=True)), 1 << BLOCK_BITS):
        yield set(Statement.objects.filter(source_row__in=some).values_list("node", flat=True))


def _index_some(state: IndexState) -> None:
    with snapshot():
        due = list(StaleNode.objects.order_by("node").values_list("id", "node")[:NODES_PER_STEP])
        if not due or present_stamp() != state.stamp:
            raise _OutdatedStepError
        fusion, ids = Fusion(), {node for _, node in due}
        touched = ids | fusion.overrides.picking_from(ids)
        merges = merges_around(fusion, touched)
        merged = {other for id in touched for other in merges.group(id)} - ids
        statements, columns = Statement.objects.live(), ("node", "entry", "facts")
        if len(due) == NODES_PER_STEP and _dense():
            between = statements.filter(block__in=every_block(), node__range=(due[0][1], due[-1][1]))
            rows = [row for row in between.values_list(*columns).iterator(10_000) if row[0] in ids]
        else:
            rows = list(statements.about(ids).values_list(*columns))
        rows += [row for some in bulk.batched(merged) for row in statements.about(some).values_list(*columns)]
        builder = EntryBuilder(fusion, list(fusion.fuse(rows, merges)))
    with _writing(state, state.stamp):
        builder.replace(ids | merged, state)
        StaleNode.objects.filter(id__in=[id for id, _ in due]).delete()


def _dense() -> bool:
    return StaleNode.objects.all()[DENSE:].exists()
