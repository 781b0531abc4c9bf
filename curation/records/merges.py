"""The `merge_on` values that several ids share: listing them for a curator, and deciding on them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db.models import F, Window
from django.db.models.functions import RowNumber

from curation.records.merge_changes import DISMISS, KIND, MERGE, merges_by
from ingest.graph.fusion import Fusion, Node
from ingest.graph.index.upkeep import catch_up
from ingest.graph.shared_values import MergeValue
from ingest.models import MergeKey, SharedValue
from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project, User
from mappings.decisions.wording import listing
from mappings.history import references
from mappings.history.kinds import subject_of
from mappings.history.log import by_whom, decide, last_decisions
from mappings.models import Change, Decision

ACTIONS = (MERGE, DISMISS)
SAMPLE = 20
"""How many of a value's ids are shown."""


class MergeDetail(NamedTuple):
    shared: SharedValue
    nodes: list[Node]
    """Some of its ids, each as its own rows describe it."""
    decision: Decision | None


def merges(values: Iterable[SharedValue]) -> list[MergeDetail]:
    by_subject = {_subject(each): each for each in values}
    place = Window(RowNumber(), partition_by=F("key"), order_by="node")
    merge_keys = MergeKey.objects.filter(key__in=[each.key for each in by_subject.values()]).annotate(
        place=place
    )
    holders = defaultdict(list)
    for key, id in merge_keys.filter(place__lte=SAMPLE).values_list("key", "node"):
        holders[key].append(id)
    nodes = {node.id: node for node in Fusion().nodes(id for ids in holders.values() for id in ids)}
    decisions = last_decisions(KIND, by_subject)
    return [
        MergeDetail(
            each, [nodes[id] for id in sorted(holders[each.key]) if id in nodes], decisions.get(subject)
        )
        for subject, each in by_subject.items()
    ]


def decide_merges(user: User | None, action: str, keys: Collection[str], note: str = "") -> Decision:
    """Let values merge all the records that have them, now and later, or have them merge none."""
    if action not in ACTIONS:
        raise PortalError(f"'{action}' is no decision on a merge. They are: {', '.join(ACTIONS)}.")
    if not keys:
        raise PortalError("Choose at least one value.")
    catch_up(seconds=2)
    with Project.lock():
        values = list(SharedValue.objects.filter(key__in=keys))
        if len(values) < len(set(keys)):
            raise ConflictError("Records no longer share such a value. Look at the list again.")
        subjects = [_subject(each) for each in values]
        for earlier in last_decisions(KIND, subjects).values():
            raise ConflictError(
                f"Already decided{by_whom(earlier)}: {earlier.summary}. Undo decision {earlier.pk} first."
            )
        if action == DISMISS:
            _require_separable([each for each in values if each.state in SharedValue.JOINING])
        properties = " or ".join(sorted({each.property for each in values}))
        records = f"the records whose {properties} is {listing([each.value for each in values])}"
        summary = f"Merge {records}" if action == MERGE else f"Do not merge {records}"
        return decide(user, action, summary, {KIND: dict.fromkeys(subjects, action)}, note)


def _require_separable(values: list[SharedValue]) -> None:
    """Refuse while a decision is about the merged record: it is stored for each id, and would stay."""
    merged = [reference for each in values for reference in merges_by(_value(each))]
    for use in references.uses_in(Change.objects.standing(), merged):
        earlier = Decision.objects.get(pk=use.decision or 0)
        raise ConflictError(
            f"Decision {earlier.pk} ({earlier}), taken{by_whom(earlier)}, is about the merged record. "
            "Undo that one first, or separate the ids on the record's page."
        )


def _value(shared: SharedValue) -> MergeValue:
    return MergeValue(shared.type, shared.property, shared.value)


def _subject(shared: SharedValue) -> str:
    return subject_of(*_value(shared))
