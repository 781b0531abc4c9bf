"""The history of what dropped ids have become."""

from collections.abc import Mapping

from curation.records.changes import OverrideKind
from ingest.models import NodeOverride
from kgportal.db.bulk import each_of
from linkage.models import Succession
from mappings.decisions.wording import listing
from mappings.history.kinds import Reference, RefType, State
from mappings.models import Change, Decision

KIND = "succession"


class SuccessionKind(OverrideKind):
    """The state is the successor's id, or empty for none. A merge in the same decision gives it effect."""

    model, key, state_column = Succession, ("node",), "successor"

    def columns(self, states: Mapping[str, State]) -> dict[str, list[State]]:
        for state in states.values():
            self.describe(state)
        return {"successor": [*states.values()]}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        super().write(states, decision)
        # Their corrections are now compared with what another record's sources state.
        ids = [self.key_of(subject)["node"] for subject in states]
        NodeOverride.objects.filter(node__in=each_of(ids)).update(checked="")

    def name(self, subject: str) -> str:
        return f"what the record {self.key_of(subject)['node']} has become"

    def describe(self, state: State) -> str:
        if not isinstance(state, str | None):
            raise ValueError(f"{state!r} is no id of a record")
        return "undecided" if state is None else listing([state]) if state else "nothing"

    def introduces(self, change: Change) -> list[Reference]:
        """The dropped id names a record again."""
        return [Reference(RefType.RECORD, self.key_of(change.subject)["node"])] if change.after else []
