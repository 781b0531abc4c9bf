from collections.abc import Collection, Mapping
from dataclasses import replace

from kgportal.bulk import batched
from mappings.history.kinds import Kind, State
from mappings.models import Decision
from vocabularies import storage
from vocabularies.editing import put_state, state_of
from vocabularies.models import Concept, Vocabulary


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
        for uris in batched(states):
            now = self.read(uris)
            restated = {uri: states[uri] for uri in uris if _only_status_differs(now.get(uri), states[uri])}
            _put_statuses(restated)
            for uri in uris:
                if uri not in restated:
                    put_state(uri, states[uri])

    def name(self, subject: str) -> str:
        return f"the concept {subject}"

    def describe(self, state: State) -> str:
        if state is None:
            return "no concept"
        return f"“{state['label']}”, {state['status']} in {state['vocabulary']}"


def _only_status_differs(old: State, new: State) -> bool:
    return bool(old and new and not old["broader"] and old | {"status": new["status"]} == new)


def _put_statuses(states: Mapping[str, State]) -> None:
    """What `put_state` does, for the thousands of parentless concepts that a bulk approval changes."""
    for vocabulary in Vocabulary.objects.filter(code__in={state["vocabulary"] for state in states.values()}):
        concepts = Concept.objects.filter(
            uri__in=[uri for uri, state in states.items() if state["vocabulary"] == vocabulary.code]
        )
        ids, old = dict(concepts.values_list("uri", "id")), storage.load(concepts).values()
        new = [replace(concept, status=states[concept.uri]["status"]) for concept in old]
        storage.update(["status"], [(concept.status, ids[concept.uri]) for concept in new])
        storage.unlink(ids.values())
        storage.link(vocabulary, new, ids)
        storage.announce(vocabulary, list(ids.values()), storage.keys_of([*old, *new]))
