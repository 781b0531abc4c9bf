"""The history of decisions on ends."""

import json
from collections.abc import Iterator, Mapping

from curation.records.changes import OverrideKind
from ingest.graph.edge_ends import ID, MATCH, EdgeEnd
from ingest.graph.part import Part
from ingest.graph.signals import nodes_changed
from ingest.models import EndOverride
from mappings.decisions.wording import listing
from mappings.history.kinds import Reference, RefType, State, subject_of
from mappings.models import Decision

KIND = "end"
IGNORED = ""


def subject_for(end: EdgeEnd) -> str:
    return subject_of(end.text, end.type, end.by)


class EndOverrideKind(OverrideKind):
    """The state is the id that the end stands for, or `IGNORED`."""

    depends_on = frozenset({RefType.TYPE, RefType.PROPERTY, RefType.RECORD})
    model, key, state_column = EndOverride, ("text", "type", "by"), "node"

    def columns(self, states: Mapping[str, State]) -> dict[str, list[State]]:
        for subject, state in states.items():
            self.name(subject)
            self.describe(state)
        return {"node": [*states.values()]}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        before = self.read(states)
        super().write(states, decision)
        # An end's own text may be a record's id, which then loses or gains its edges.
        ids = {*before.values(), *states.values(), *(self._end(subject).text for subject in states)}
        nodes_changed.send(EndOverride, ids=Part(filter(None, ids)).ids)

    def name(self, subject: str) -> str:
        end = self._end(subject)
        return f"the {end.type} that edges call {listing([end.in_words])}"

    def describe(self, state: State) -> str:
        if state is None:
            return "undecided"
        if not isinstance(state, str):
            raise ValueError(f"{state!r} is no state of an end")
        return f"the record {state}" if state else "ignored"

    def references(self, states: Mapping[str, State]) -> Iterator[tuple[str, Reference]]:
        for subject, state in states.items():
            end = self._end(subject)
            yield subject, Reference(RefType.TYPE, end.type)
            for property in json.loads(end.text) if end.by == MATCH else ():
                yield subject, Reference(RefType.PROPERTY, property)
            if state:
                yield subject, Reference(RefType.RECORD, state)

    def _end(self, subject: str) -> EdgeEnd:
        key = self.key_of(subject)
        if key["by"] != ID and not (key["by"] == MATCH and isinstance(json.loads(key["text"]), dict)):
            raise ValueError(f"{subject} is no end of an edge")
        return EdgeEnd(key["by"], key["type"], key["text"])
