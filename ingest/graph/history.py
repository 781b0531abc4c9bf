"""Rulings on nodes as a kind of change, which gives them history, undo, dump and load."""

import json
from collections.abc import Collection, Mapping

from ingest.graph.index.upkeep import mark_stale
from ingest.graph.part import Part
from ingest.graph.rulings import Aspect
from ingest.graph.signals import nodes_changed
from ingest.models.curation import Ruling
from kgportal.bulk import batched
from mappings.decisions.wording import listing
from mappings.history.kinds import Kind, State
from mappings.models import Decision

KIND = "record"

_NAMES = {
    Aspect.VALUE: "{property} of the record {id}",
    Aspect.TYPE: "the type of the record {id}",
    Aspect.HIDDEN: "whether the record {id} is hidden",
    Aspect.SAME: "what the record {id} is merged with",
    Aspect.APART: "whether the record {id} is kept apart",
    Aspect.DISTINCT: "whether the record {id} is distinct from its namesakes",
}


def subject_of(id: str, aspect: str, property: str = "") -> str:
    return json.dumps([id, aspect, property], ensure_ascii=False)


def _parts(subject: str) -> tuple[str, Aspect, str]:
    id, aspect, property = json.loads(subject)
    return str(id), Aspect(aspect), str(property)


def _fits(aspect: Aspect, state: State) -> bool:
    def texts(value: object) -> bool:
        return isinstance(value, list) and all(isinstance(each, str) for each in value)

    match aspect, state:
        case (Aspect.VALUE, {"value": str() | None}) | (Aspect.TYPE, str()):
            return True
        case Aspect.VALUE, {"add": add, "remove": remove}:
            return "value" not in state and texts(add) and texts(remove)
        case Aspect.SAME, _:
            return texts(state)
    return aspect not in (Aspect.VALUE, Aspect.TYPE) and state is True


class RecordRulings(Kind):
    """The subject is a JSON list: the id, the aspect and, for a value, the property."""

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        rulings = Ruling.objects.values_list("node", "aspect", "property", "state")
        found = {
            subject_of(*key): state
            for some in batched({_parts(subject)[0] for subject in subjects})
            for *key, state in rulings.filter(node__in=some)
        }
        return {subject: found[subject] for subject in subjects if subject in found}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        before = Part(_parts(subject)[0] for subject in states).ids
        for subject, state in states.items():
            id, aspect, property = _parts(subject)
            Ruling.objects.filter(node=id, aspect=aspect, property=property).delete()
            if state is not None:
                if not _fits(aspect, state):
                    raise ValueError(f"{state!r} is no state of {self.name(subject)}")
                Ruling.objects.create(
                    node=id, aspect=aspect, property=property, state=state, decision=decision
                )
        ids = Part(before).ids
        mark_stale(ids)
        nodes_changed.send(Ruling, ids=ids)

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
