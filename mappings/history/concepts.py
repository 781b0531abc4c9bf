"""Changes to concepts, as a kind of change in the history."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from django.db.models import QuerySet

from kgportal.db.bulk import batched
from mappings.history.kinds import Kind, Moves, Reference, RefType, State, names_of
from mappings.models import Change, Decision
from vocabularies import storage
from vocabularies.concept_states import put_state, state_of, with_broader, with_list
from vocabularies.models import Concept, Vocabulary


class Concepts(Kind):
    """The subject is a concept's URI."""

    dumped_elsewhere = True
    depends_on = frozenset({RefType.CONCEPT, RefType.VOCABULARY})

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

    def references(self, states: Mapping[str, State]) -> Iterator[tuple[str, Reference]]:
        for subject, state in states.items():
            yield subject, Reference(RefType.VOCABULARY, state["vocabulary"])
            for uri in (*state["broader"], *_successors(state)):
                yield subject, Reference(RefType.CONCEPT, uri)

    def referring_to(self, references: Collection[Reference]) -> dict[str, State]:
        """Only concepts that a decision changed count. Other concepts' links are their vocabulary file's."""
        if not (uris := names_of(RefType.CONCEPT, references)):
            return {}
        linked = set(Concept.objects.filter(deprecated=True).values_list("uri", flat=True))
        for some in batched(uris):
            linked.update(Concept.objects.filter(broader__uri__in=some).values_list("uri", flat=True))
        decided = Change.objects.standing().filter(kind="concept").values_list("subject", flat=True)
        return self.read({uri for some in batched(linked) for uri in decided.filter(subject__in=some)})

    def without_named(self, concepts: QuerySet[Concept]) -> QuerySet[Concept]:
        replaced = Concept.objects.filter(deprecated=True, imported=False).values_list("details", flat=True)
        successors = {uri for details in replaced for uri in details.get("isReplacedBy", ())}
        return concepts.filter(narrower=None).exclude(uri__in=successors)

    def introduces(self, change: Change) -> list[Reference]:
        return [Reference(RefType.CONCEPT, change.subject)] if change.before is None else []

    def gone(self, references: Collection[Reference]) -> Iterator[str]:
        removed = Concept.objects.filter(status=Concept.Status.REMOVED).select_related("vocabulary")
        for some in batched(names_of(RefType.CONCEPT, references)):
            for concept in removed.filter(uri__in=some):
                yield f"'{concept}' is no longer in {concept.vocabulary.code}."

    def redirect(self, states: Mapping[str, State], moves: Moves, note: str) -> dict[str, State]:
        def moved(uris: list[str], own: str) -> set[str]:
            return {new for old in uris for new in moves.get(old, [old])} - {own}

        redirected = {}
        for uri, state in states.items():
            if successors := _successors(state):
                state = with_list(state, "isReplacedBy", moved(successors, uri))
            redirected[uri] = with_broader(state, moved(state["broader"], uri), uri=uri)
        return redirected

    def example(self, subject: str, state: State) -> tuple[str, str]:
        return "concepts", state["label"]

    def usage(self, subject: str, state: State, thing: str) -> str:
        return f"links “{state['label']}” to {thing}"


def _successors(state: State) -> list[str]:
    return state["details"].get("isReplacedBy", []) if state["deprecated"] else []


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
        storage.delete_derived(ids.values())
        storage.write_derived(vocabulary, new, ids)
        storage.notify_changed(vocabulary, list(ids.values()), storage.keys_of([*old, *new]))
