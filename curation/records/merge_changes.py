"""The history of decisions on `merge_on` values."""

import json
from collections.abc import Iterator, Mapping

from django.db.models import Case, Value, When

from curation.records.changes import OverrideKind
from ingest.graph.merges import stored_merges
from ingest.graph.shared_values import MergeValue
from ingest.graph.signals import nodes_changed
from ingest.models import MergeKey, MergeOverride
from kgportal.db.bulk import batched
from mappings.decisions.wording import listing
from mappings.history.kinds import Reference, RefType, State
from mappings.models import Change, Decision

KIND = "merge_value"
MERGE, DISMISS = "merge", "dismiss"
_DESCRIPTIONS = {None: "undecided", MERGE: "one record", DISMISS: "separate records"}


def _value(subject: str) -> MergeValue:
    type, property, value = map(str, json.loads(subject))
    return MergeValue(type, property, value)


def merges_by(value: MergeValue) -> list[Reference]:
    """The merges that this value causes, as references that later decisions may depend on."""
    ids = MergeKey.objects.filter(key=value.key()).values_list("node", flat=True)
    return [Reference(RefType.MERGE, id) for id in ids]


class MergeOverrideKind(OverrideKind):
    depends_on = frozenset({RefType.TYPE, RefType.PROPERTY})
    model, key = MergeOverride, MergeValue._fields
    state_column = Case(When(merges=True, then=Value(MERGE)), default=Value(DISMISS))

    def columns(self, states: Mapping[str, State]) -> dict[str, list[State]]:
        for state in states.values():
            self.describe(state)
        return {"merges": [state == MERGE for state in states.values()]}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        holders = MergeKey.objects.values_list("node", flat=True)
        keys = (_value(subject).key() for subject in states)
        ids = {id for some in batched(keys) for id in holders.filter(key__in=some)}
        merges = stored_merges(ids)
        super().write(states, decision)
        leads = {merges.lead(id) for id in ids}
        nodes_changed.send(MergeOverride, ids={id for lead in leads for id in merges.group(lead)})

    def name(self, subject: str) -> str:
        type, property, value = _value(subject)
        return f"the {type} records whose {property} is {listing([value])}"

    def describe(self, state: State) -> str:
        if state not in (None, MERGE, DISMISS):
            raise ValueError(f"{state!r} is no state of a merge_on value")
        return _DESCRIPTIONS[state]

    def references(self, states: Mapping[str, State]) -> Iterator[tuple[str, Reference]]:
        for subject in states:
            type, property, _ = _value(subject)
            yield subject, Reference(RefType.TYPE, type)
            yield subject, Reference(RefType.PROPERTY, property)

    def introduces(self, change: Change) -> list[Reference]:
        return merges_by(_value(change.subject)) if change.after == MERGE else []
