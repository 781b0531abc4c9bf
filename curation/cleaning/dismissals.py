"""Leaving a finding as it is, as a kind of change in the history."""

from collections.abc import Collection, Mapping

from kgportal.db.bulk import batched
from mappings.history.kinds import Kind, State
from mappings.models import Decision
from vocabularies.models import Dismissal


class Dismissals(Kind):
    """The subject is the finding's key, which is the same in every portal."""

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        return {
            key: {"about": about}
            for some in batched(subjects)
            for key, about in Dismissal.objects.filter(key__in=some).values_list("key", "about")
        }

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        for some in batched(states):
            Dismissal.objects.filter(key__in=some).delete()
        new = [Dismissal(key=key, about=state["about"]) for key, state in states.items() if state]
        Dismissal.objects.bulk_create(new, batch_size=1000)

    def name(self, subject: str) -> str:
        return "a proposal of the portal's"

    def describe(self, state: State) -> str:
        return f"left as it is: {state['about']}" if state else "listed"
