"""History entries for things that were deleted for good, such as a source."""

from collections.abc import Collection, Mapping

from kgportal.models import User
from mappings.history.kinds import Kind, State
from mappings.history.log import commit_decision, entry_by
from mappings.models import Change, Decision

KIND = "deletion"


def log_deletion(user: User | None, noun: str, name: str, contents: str) -> Decision:
    """Call it under `Project.lock()`. The deletion has happened, so it never waits for approval."""
    decision = entry_by(user, action="delete", summary=f"Delete the {noun} {name}")
    change = Change(kind=KIND, subject=f"{noun} {name}", before=contents, after=None)
    return commit_decision(decision, [change])


class Deletions(Kind):
    """The subject is a noun and a name, and the state says in words what the thing held."""

    replayed = False
    reversible = False

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        return {}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        """The caller has deleted it."""

    def name(self, subject: str) -> str:
        return f"the {subject}"

    def describe(self, state: State) -> str:
        return "deleted for good" if state is None else str(state)
