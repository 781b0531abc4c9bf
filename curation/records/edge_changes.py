"""The history of values that curators picked in edges' conflicts."""

from collections.abc import Iterator, Mapping

from curation.records.changes import OverrideKind
from ingest.graph.part import Part
from ingest.graph.signals import nodes_changed
from ingest.models import EdgeOverride
from mappings.history.kinds import Reference, RefType, State
from mappings.models import Decision

KIND = "edge"
PARTS = ("start", "relation", "end", "key", "property")


class EdgeOverrideKind(OverrideKind):
    depends_on = frozenset({RefType.PROPERTY, RefType.RECORD})
    model, key, state_column = EdgeOverride, PARTS, "value"

    def columns_of(self, subject: str, state: State) -> dict[str, State]:
        self.describe(state)
        return {"value": state}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        super().write(states, decision)
        ids = Part(self.key_of(subject)[side] for subject in states for side in ("start", "end")).ids
        nodes_changed.send(EdgeOverride, ids=ids)

    def name(self, subject: str) -> str:
        fields = self.key_of(subject)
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
            fields = self.key_of(subject)
            yield subject, Reference(RefType.PROPERTY, fields["property"])
            yield from ((subject, Reference(RefType.RECORD, fields[side])) for side in ("start", "end"))
