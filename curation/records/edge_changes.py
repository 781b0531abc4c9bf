"""The history of edges that curators added or removed, and of values that they picked in edges' conflicts."""

from collections.abc import Iterator, Mapping

from django.db.models import QuerySet

from curation.records.changes import OverrideKind
from ingest.graph.part import Part
from ingest.graph.signals import nodes_changed
from ingest.models import EdgeOverride
from mappings.history.kinds import Moves, Reference, RefType, State, subject_of
from mappings.models import Decision, Relation
from vocabularies.models import Concept

KIND = "edge"
PARTS = ("start", "relation", "end", "key", "property")


class EdgeOverrideKind(OverrideKind):
    depends_on = frozenset({RefType.PROPERTY, RefType.RECORD, RefType.RELATION, RefType.CONCEPT})
    model, key, state_column = EdgeOverride, PARTS, "value"

    def columns(self, states: Mapping[str, State]) -> dict[str, list[State]]:
        for subject, state in states.items():
            self.describe(state)
            if not (self.key_of(subject)["property"] or state in (EdgeOverride.ADDED, EdgeOverride.REMOVED)):
                raise ValueError(f"{state!r} is no state of {self.name(subject)}")
        return {"value": [*states.values()]}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        super().write(states, decision)
        ids = Part(self.key_of(subject)[side] for subject in states for side in ("start", "end")).ids
        nodes_changed.send(EdgeOverride, ids=ids)

    def name(self, subject: str) -> str:
        fields = self.key_of(subject)
        name = "the edge {relation} from {start} to {end}".format(**fields)
        name = f"{fields['property']} of {name}" if fields["property"] else name
        return f"{name} with the key {fields['key']}" if fields["key"] else name

    def describe(self, state: State) -> str:
        if state is None:
            return "as the sources have it"
        if isinstance(state, str):
            return f"“{state}”"
        raise ValueError(f"{state!r} is no state of an edge")

    def references(self, states: Mapping[str, State]) -> Iterator[tuple[str, Reference]]:
        to_concepts = set(_to_concepts())
        for subject in states:
            start, relation, end, _, property = self.key_of(subject).values()
            named = [(RefType.RECORD, start), (RefType.RELATION, relation)]
            named.append((RefType.CONCEPT if relation in to_concepts else RefType.RECORD, end))
            named += [(RefType.PROPERTY, property)] if property else []
            yield from ((subject, Reference(*each)) for each in named)

    def without_named(self, concepts: QuerySet[Concept]) -> QuerySet[Concept]:
        return concepts.exclude(
            uri__in=EdgeOverride.objects.filter(relation__in=_to_concepts()).values("end")
        )

    def misfits(self, states: Mapping[str, State]) -> Iterator[str]:
        named = {self.key_of(subject)["relation"] for subject in states}
        for name in sorted(named.difference(Relation.objects.values_list("name", flat=True))):
            yield f"The relation {name} has been deleted."

    def redirect(self, states: Mapping[str, State], moves: Moves, note: str) -> dict[str, State]:
        moved: dict[str, State] = {}
        for subject, state in states.items():
            start, relation, end, *rest = self.key_of(subject).values()
            moved |= {subject_of(start, relation, goal, *rest): state for goal in moves.get(end, [end])}
        return dict.fromkeys(states) | moved

    def example(self, subject: str, state: State) -> tuple[str, str]:
        return "edges", self.name(subject)


def _to_concepts() -> QuerySet[Relation, str]:
    return Relation.objects.filter(to_concept=True).values_list("name", flat=True)
