from collections.abc import Collection, Mapping

from kgportal.bulk import batched
from mappings.history.kinds import Kind, State
from mappings.models import Decision
from vocabularies.editing import put_state, state_of
from vocabularies.models import Concept


class Concepts(Kind):
    """The subject is a concept's URI."""

    dumped_elsewhere = True

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        present = Concept.objects.exclude(status=Concept.Status.REMOVED).select_related("vocabulary")
        return {
            concept.uri: state_of(concept)
            for some in batched(subjects)
            for concept in present.filter(uri__in=some).prefetch_related("broader")
        }

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        for uri, state in states.items():
            put_state(uri, state)

    def name(self, subject: str) -> str:
        return f"the concept {subject}"

    def describe(self, state: State) -> str:
        if state is None:
            return "no concept"
        return f"“{state['label']}”, {state['status']} in {state['vocabulary']}"
