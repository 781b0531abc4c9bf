"""Picks in the conflicts of edges as a kind of change, which gives them history, undo, dump and load."""

import json
from collections.abc import Collection, Iterator, Mapping

from ingest.graph.index.upkeep import mark_stale
from ingest.graph.part import Part
from ingest.graph.signals import nodes_changed
from ingest.models import EdgeOverride
from mappings.history.kinds import Kind, Reference, RefType, State
from mappings.models import Decision

KIND = "edge"
PARTS = ("start", "relation", "end", "key", "property")


def subject_of(start: str, relation: str, end: str, key: str, property: str) -> str:
    return json.dumps([start, relation, end, key, property], ensure_ascii=False)


def _fields(subject: str) -> dict[str, str]:
    return dict(zip(PARTS, map(str, json.loads(subject)), strict=True))


class EdgeOverrideKind(Kind):
    """The subject is a JSON list of the `PARTS`. The state is the picked value."""

    depends_on = frozenset({RefType.PROPERTY, RefType.RECORD})

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        found = {subject: EdgeOverride.objects.filter(**_fields(subject)).first() for subject in subjects}
        return {subject: override.value for subject, override in found.items() if override}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        ends = set()
        for subject, state in states.items():
            self.describe(state)
            fields = _fields(subject)
            EdgeOverride.objects.filter(**fields).delete()
            if state is not None:
                EdgeOverride.objects.create(**fields, value=state, decision=decision)
            ends |= {fields["start"], fields["end"]}
        ids = Part(ends).ids
        mark_stale(ids)
        nodes_changed.send(EdgeOverride, ids=ids)

    def name(self, subject: str) -> str:
        fields = _fields(subject)
        name = "{property} of the edge {relation} from {start} to {end}".format(**fields)
        return f"{name} with the key {fields['key']}" if fields["key"] else name

    def describe(self, state: State) -> str:
        if state is None:
            return "as the sources have it"
        if isinstance(state, str):
            return f"“{state}”"
        raise ValueError(f"{state!r} is no state of an edge")

    def references(self, states: Mapping[str, State]) -> Iterator[tuple[str, Reference]]:
        for subject in states:
            fields = _fields(subject)
            yield subject, Reference(RefType.PROPERTY, fields["property"])
            yield from ((subject, Reference(RefType.RECORD, fields[side])) for side in ("start", "end"))

    def referring_to(self, references: Collection[Reference]) -> dict[str, State]:
        return {
            subject_of(*parts): value for *parts, value in EdgeOverride.objects.values_list(*PARTS, "value")
        }
