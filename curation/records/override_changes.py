"""The history of overrides on records: corrections, types, hiding and merging."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from django.db.models import QuerySet

from curation.records.changes import OverrideKind
from curation.records.correction_repairs import misfit, redirected_corrections, without_hiding
from ingest.graph.fusion import Fusion
from ingest.graph.merges import merge_again
from ingest.graph.overrides import Aspect
from ingest.graph.part import Part
from ingest.graph.signals import nodes_changed
from ingest.graph.stamps import distrust_merges
from ingest.models.overrides import NodeOverride
from mappings.decisions.wording import listing
from mappings.history import kinds
from mappings.history.kinds import Moves, Reference, RefType, State, names_of
from mappings.models import Change, Decision, Property
from vocabularies.models import Concept

KIND = "record"

_NAMES = {
    Aspect.VALUE: "{property} of the record {id}",
    Aspect.TYPE: "the type of the record {id}",
    Aspect.HIDDEN: "whether the record {id} is hidden",
    Aspect.SAME: "what the record {id} is merged with",
    Aspect.APART: "whether the record {id} is kept apart",
    Aspect.DISTINCT: "whether the record {id} is distinct from its namesakes",
}
_ON_WHOLE_NODES = (Aspect.VALUE, Aspect.TYPE, Aspect.HIDDEN)
"""An override on a merged node is stored for each of its ids, so it would stay with each if they parted."""


def subject_of(id: str, aspect: str, property: str = "") -> str:
    return kinds.subject_of(id, aspect, property)


def _parts(subject: str) -> tuple[str, Aspect, str]:
    id, aspect, property = json.loads(subject)
    return str(id), Aspect(aspect), str(property)


def _by_record(corrections: Mapping[str, State]) -> dict[tuple[str, str], State]:
    return {(id, name): corrections[each] for each in corrections for id, _, name in [_parts(each)]}


def _by_subject(corrections: Mapping[tuple[str, str], State]) -> dict[str, State]:
    return {subject_of(id, Aspect.VALUE, property): state for (id, property), state in corrections.items()}


def _fits(aspect: Aspect, state: State) -> bool:
    def texts(value: object) -> bool:
        return isinstance(value, list) and all(isinstance(each, str) for each in value)

    match aspect, state:
        case Aspect.TYPE, str():
            return True
        case Aspect.VALUE, {"value": str() | None}:
            return isinstance(state.get("from", ""), str)
        case Aspect.VALUE, {"add": add, "remove": remove}:
            fit = all(texts(each) and len(each) == 3 for each in state.get("values", ()))
            return fit and "value" not in state and texts(add) and texts(remove)
        case Aspect.SAME, _:
            return texts(state)
    return aspect not in (Aspect.VALUE, Aspect.TYPE) and state is True


class NodeOverrideKind(OverrideKind):
    depends_on = frozenset({RefType.CONCEPT, RefType.PROPERTY, RefType.TYPE, RefType.RECORD, RefType.MERGE})
    model, key, state_column = NodeOverride, ("node", "aspect", "property"), "state"

    def columns_of(self, subject: str, state: State) -> dict[str, State]:
        if not _fits(_parts(subject)[1], state):
            raise ValueError(f"{state!r} is no state of {self.name(subject)}")
        return {"state": state}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        part = Part(_parts(subject)[0] for subject in states)
        before = part.ids | part.fusion.overrides.picking_from(part.ids)
        super().write(states, decision)
        if any(_parts(subject)[1] in (Aspect.SAME, Aspect.APART) for subject in states):
            before |= merge_again(Fusion(), part.ids)
            distrust_merges()
        ids = Part(before).ids
        nodes_changed.send(NodeOverride, ids=ids)

    def name(self, subject: str) -> str:
        id, aspect, property = _parts(subject)
        return _NAMES[aspect].format(id=id, property=property)

    def describe(self, state: State) -> str:
        match state:
            case None:
                return "as the sources have it"
            case True:
                return "yes"
            case {"value": None}:
                return "no value"
            case {"value": text} | (str() as text):
                return f"“{text}”"
            case {"add": add, "remove": remove}:
                parts = (("with", add), ("without", remove))
                return "; ".join(f"{word} {listing(texts)}" for word, texts in parts if texts)
            case [_, *_]:
                return listing(state)
        raise ValueError(f"{state!r} is no state of a record")

    def references(self, states: Mapping[str, State]) -> Iterator[tuple[str, Reference]]:
        of_concepts = set(Property.objects.filter(kind="concept").values_list("name", flat=True))
        # A decision that gives several ids the same override was taken on a merged node.
        ids_with = Counter((*_parts(each)[1:], json.dumps(states[each], sort_keys=True)) for each in states)
        for subject, state in states.items():
            id, aspect, property = _parts(subject)
            named = [(RefType.RECORD, id)]
            if (
                aspect in _ON_WHOLE_NODES
                and ids_with[aspect, property, json.dumps(state, sort_keys=True)] > 1
            ):
                named.append((RefType.MERGE, id))
            if aspect == Aspect.VALUE:
                uris = (*state.get("add", ()), *state.get("remove", ())) if property in of_concepts else ()
                named += [(RefType.PROPERTY, property), *((RefType.CONCEPT, uri) for uri in uris)]
            elif aspect == Aspect.TYPE:
                named.append((RefType.TYPE, state))
            elif aspect == Aspect.SAME:
                named += [(RefType.RECORD, other) for other in state]
            yield from ((subject, Reference(*each)) for each in named)

    def referring_to(self, references: Collection[Reference]) -> dict[str, State]:
        overrides = NodeOverride.objects.order_by("node")
        if all(reference.type == RefType.CONCEPT for reference in references):
            overrides = overrides.filter(property__in=Property.objects.filter(kind="concept").values("name"))
        return self.states(overrides)

    def without_named(self, concepts: QuerySet[Concept]) -> QuerySet[Concept]:
        named = (reference for _, reference in self.references(self.referring_to(())))
        return concepts.exclude(uri__in=names_of(RefType.CONCEPT, named))

    def introduces(self, change: Change) -> list[Reference]:
        id, aspect, _ = _parts(change.subject)
        joined = aspect == Aspect.SAME and set(change.after or ()) - set(change.before or ())
        return [Reference(RefType.MERGE, id)] if joined else []

    def gone(self, references: Collection[Reference]) -> Iterator[str]:
        if not (ids := names_of(RefType.RECORD, references)):
            return
        part, merged = Part(ids), names_of(RefType.MERGE, references)
        for id in sorted(ids):
            if not (node := part.node(id)):
                yield f"No source states the record {id} any more."
            elif id in merged and not merged <= set(node.ids):
                yield f"The records {listing(sorted(merged))} are no longer one."

    def misfits(self, states: Mapping[str, State]) -> Iterator[str]:
        for subject, state in states.items():
            _, aspect, property = _parts(subject)
            if aspect == Aspect.VALUE and (reason := misfit(property, state)):
                yield reason

    def redirect(self, states: Mapping[str, State], moves: Moves, note: str) -> dict[str, State]:
        return _by_subject(redirected_corrections(_by_record(states), moves))

    def keep_links(self, edits: Mapping[str, State], moves: Moves) -> dict[str, State]:
        amended = without_hiding(_by_record(self.referring_to(())), _by_record(edits), moves)
        return {**edits, **_by_subject(amended)}

    def example(self, subject: str, state: State) -> tuple[str, str]:
        return "corrections", self.name(subject)
