"""Changes to concepts, as a kind of change in the history."""

from collections.abc import Collection, Iterator, Mapping

from django.db.models import QuerySet

from kgportal.db.bulk import batched, each_of, from_json_text
from mappings.history.kinds import Kind, Moves, Reference, RefType, State, kind, names_of
from mappings.models import Change, Decision
from vocabularies.concept_states import editable, put_states, state_of, states_of, with_broader, with_list
from vocabularies.models import Authority, Concept


class Concepts(Kind):
    """The subject is a concept's URI."""

    dumped_elsewhere = True
    depends_on = frozenset({RefType.CONCEPT, RefType.VOCABULARY})

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        return states_of(Concept.objects.present().filter(uri__in=each_of(subjects)))

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        put_states(states)

    def name(self, subject: str) -> str:
        return f"the concept {subject}"

    def describe(self, state: State) -> str:
        if state is None:
            return "no concept"
        return f"“{state['label']}”, {state['status']} in {state['vocabulary']}"

    def references(self, states: Mapping[str, State]) -> Iterator[tuple[str, Reference]]:
        for subject, state in states.items():
            yield subject, Reference(RefType.VOCABULARY, state["vocabulary"])
            for uri in (*state["broader"], *replacements_in(state)):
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
        replaced = editable(Concept.objects.filter(deprecated=True)).values_list("details", flat=True)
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
            if successors := replacements_in(state):
                state = with_list(state, "isReplacedBy", moved(successors, uri))
            redirected[uri] = with_broader(state, moved(state["broader"], uri), uri=uri)
        return redirected

    def example(self, subject: str, state: State) -> tuple[str, str]:
        return "concepts", state["label"]

    def usage(self, subject: str, state: State, thing: str) -> str:
        return f"links “{state['label']}” to {thing}"


def copies_for(edits: Mapping[str, Mapping[str, State]]) -> dict[str, State]:
    """The states that copy in those of the services' answers that these edits name."""
    if not Authority.objects.exists():
        return {}
    named: set[str] = set()
    for name, states in edits.items():
        found = kind(name).references(
            {subject: from_json_text(state) for subject, state in states.items() if state is not None}
        )
        named |= names_of(RefType.CONCEPT, (reference for _, reference in found))
    offered = Concept.objects.filter(status=Concept.Status.OFFERED).select_related("vocabulary")
    return {
        concept.uri: state_of(concept) | {"status": Concept.Status.ACTIVE.value}
        for some in batched(sorted(named))
        for concept in offered.filter(uri__in=some).prefetch_related("broader")
    }


def replacements_in(state: State) -> list[str]:
    return state["details"].get("isReplacedBy", []) if state and state["deprecated"] else []
