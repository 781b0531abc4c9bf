"""Finding the corrections whose source has changed the value since. Each is compared once after a run."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce

from curation.records.baselines import stated_by
from curation.sheet.answers import digest
from ingest.graph.overrides import Aspect, of_nodes, with_states
from ingest.graph.part import Part
from ingest.models import Dataset, NodeOverride, Run
from ingest.store.parts import StoredPart
from ingest.store.reading import Store
from kgportal.db import bulk
from kgportal.garbage import seldom_collecting
from kgportal.snapshots import snapshot
from mappings.models import Decision


class _Corrected(NamedTuple):
    pk: int
    node: str
    property: str
    decision: int | None
    was: list[str] | None


def outdated() -> QuerySet[NodeOverride]:
    """The corrections that need another look. Their `source_change` has `was`, null if unknown, and `now`."""
    if _uncompared(_stamp()).exists():
        with seldom_collecting():
            _compare()
    hidden = of_nodes(None, Aspect.HIDDEN).values("node")
    return of_nodes(None, Aspect.VALUE).filter(source_change__isnull=False).exclude(node__in=hidden)


def _stamp() -> str:
    published = Dataset.objects.exclude(published=None).order_by("pk")
    return digest(list(published.values_list(Coalesce("published__same_as", "published"))), size=8)


def _uncompared(stamp: str) -> QuerySet[NodeOverride]:
    # Two ranges can use the index, which "not equal" cannot.
    return NodeOverride.objects.filter(
        Q(aspect=Aspect.VALUE, checked__lt=stamp) | Q(aspect=Aspect.VALUE, checked__gt=stamp)
    )


def _compare() -> None:
    with snapshot():
        stamp, store = _stamp(), Store.live()
        rows = with_states(_uncompared(stamp), "pk", "node", "property", "decision")
        due = [_Corrected._make((*row[:4], row[4].get("was"))) for row in rows]
        recovered = dict(_recovered([each for each in due if each.was is None]))
        changed = []
        present = list(_stated(store, due))
        ids = {each.node for each, _ in present}
        gone = [each for each in due if each.node not in ids]
        for each, now in (*present, *_of_successors(store, gone)):
            if (was := recovered.get(each.pk, each.was)) != now:
                changed.append((each.pk, {"was": was, "now": now}))
    with transaction.atomic():
        compared = NodeOverride.objects.filter(pk__in=bulk.each_of([each.pk for each in due]))
        compared.update(checked=stamp, source_change=None)
        bulk.update(NodeOverride, ["source_change"], changed)


def _stated(store: Store, corrections: list[_Corrected]) -> Iterator[tuple[_Corrected, list[str]]]:
    """Those whose id the store has, each with what it states."""
    ids = set(store.node_ids({each.node for each in corrections}))
    stated = stated_by(store, ids, {each.property for each in corrections})
    return ((each, stated[each.property].get(each.node, [])) for each in corrections if each.node in ids)


def _of_successors(store: Store, gone: list[_Corrected]) -> Iterator[tuple[_Corrected, list[str]]]:
    """The corrections of ids that no source has any more, each with what its record's other ids state."""
    part = Part(each.node for each in gone)
    ids = set(store.node_ids(part.ids))
    stated, own = stated_by(store, ids, {each.property for each in gone}), part.fusion.overrides.of(ids)
    for each in gone:
        others = ids.intersection(part.merges.group(each.node))
        if others and not any(each.property in own.get(id, ()) for id in others):
            yield each, sorted({text for id in others for text in stated[each.property].get(id, ())})


def _recovered(corrections: list[_Corrected]) -> Iterator[tuple[int, list[str]]]:
    """The baselines that version 0.1.0 did not store, from the runs that were published at the time.

    Where those are no longer kept, the baseline stays unknown, and the correction comes up once.
    """
    decisions = Decision.objects.filter(pk__in=bulk.each_of({each.decision or 0 for each in corrections}))
    times = dict(decisions.values_list("pk", "created"))
    runs_at, groups = cache(_published_at), defaultdict(list)
    for each in corrections:
        if each.decision in times:
            groups[runs_at(times[each.decision])].append(each)
    for runs, some in groups.items():
        stores = [Store.kept(run) for run in Run.objects.filter(pk__in=runs)]
        if None not in stores:
            parts: list[StoredPart] = [part for store in stores if store for part in store.parts]
            yield from ((each.pk, was) for each, was in _stated(Store(parts), some))


def _published_at(time: datetime) -> frozenset[int]:
    standing = Q(rolled_back=None) | Q(rolled_back__gt=time)
    runs = Run.objects.filter(
        standing, status=Run.Status.SUCCEEDED, finished__lte=time, dataset__source__isnull=False
    )
    latest = runs.order_by("finished", "pk").values_list("dataset", Coalesce("same_as", "pk"))
    return frozenset(dict(latest).values())
