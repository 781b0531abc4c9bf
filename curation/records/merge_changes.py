"""Decisions on `merge_on` values as a kind of change, which gives them history, undo, dump and load."""

import json
from collections.abc import Collection, Iterator, Mapping

from ingest.graph.fusion import Fusion
from ingest.graph.merges import merges_around
from ingest.graph.shared_values import MergeValue
from ingest.graph.signals import nodes_changed
from ingest.models import MergeKey, MergeOverride
from kgportal.db.bulk import batched
from mappings.decisions.wording import listing
from mappings.history.kinds import Kind, Reference, RefType, State
from mappings.models import Change, Decision

KIND = "merge_value"
MERGE, DISMISS = "merge", "dismiss"
_DESCRIPTIONS = {None: "undecided", MERGE: "one record", DISMISS: "separate records"}


def subject_of(value: MergeValue) -> str:
    return json.dumps(value, ensure_ascii=False)


def _value(subject: str) -> MergeValue:
    type, property, value = map(str, json.loads(subject))
    return MergeValue(type, property, value)


def merges_by(value: MergeValue) -> list[Reference]:
    """What a decision on a record that this value merges depends on."""
    ids = MergeKey.objects.filter(key=value.key()).values_list("node", flat=True)
    return [Reference(RefType.MERGE, id) for id in ids]


class MergeOverrideKind(Kind):
    """The subject is a JSON list of type, property and value. The state is `merge` or `dismiss`."""

    depends_on = frozenset({RefType.TYPE, RefType.PROPERTY})

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        overrides = Fusion().merge_overrides
        values = {subject: _value(subject) for subject in subjects}
        return {
            subject: MERGE if overrides[value] else DISMISS
            for subject, value in values.items()
            if value in overrides
        }

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        holders = MergeKey.objects.values_list("node", flat=True)
        keys = (_value(subject).key() for subject in states)
        ids = {id for some in batched(keys) for id in holders.filter(key__in=some)}
        merges = merges_around(Fusion(), ids)
        for subject, state in states.items():
            self.describe(state)
            fields = _value(subject)._asdict()
            MergeOverride.objects.filter(**fields).delete()
            if state is not None:
                MergeOverride.objects.create(**fields, merges=state == MERGE, decision=decision)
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

    def referring_to(self, references: Collection[Reference]) -> dict[str, State]:
        return self.read([subject_of(MergeValue(*value)) for value in Fusion().merge_overrides])

    def introduces(self, change: Change) -> list[Reference]:
        return merges_by(_value(change.subject)) if change.after == MERGE else []
