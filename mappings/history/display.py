"""Changes as a page shows them, before beside after."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mappings.history import kinds
from mappings.history.kinds import State
from mappings.history.table_entries import concepts_in
from mappings.models import Change
from vocabularies.models import Concept

_TITLES = {"prefLabel": "preferred label", "altLabel": "synonyms", "hiddenLabel": "hidden labels"}
_ITEMISED = ("concept", "schema", "project")


@dataclass(frozen=True)
class Side:
    text: str = ""
    concepts: Sequence[Concept] = ()
    details: dict[str, str] = field(default_factory=dict)
    """The parts in which it differs from the other side."""


@dataclass(frozen=True)
class ShownChange:
    name: str
    before: Side
    after: Side
    concept: Concept | None = None


def shown(changes: Sequence[Change]) -> list[ShownChange]:
    uris = {change.subject for change in changes if change.kind == "concept"}
    uris |= {uri for each in changes for state in (each.before, each.after) for uri in _targets(each, state)}
    concepts = Concept.objects.select_related("vocabulary").in_bulk(uris, field_name="uri")
    return [
        ShownChange(
            kinds.kind(change.kind).name(change.subject),
            _side(change, change.before, change.after, concepts),
            _side(change, change.after, change.before, concepts),
            concepts.get(change.subject) if change.kind == "concept" else None,
        )
        for change in changes
    ]


def _side(change: Change, state: State, other: State, concepts: dict[str, Concept]) -> Side:
    own, others = _parts(change, state), _parts(change, other)
    details = {
        name: own.get(name, "none")
        for name in sorted(own.keys() | others.keys())
        if state is not None and own.get(name) != others.get(name)
    }
    uris = _targets(change, state)
    if uris and concepts.keys() >= set(uris):
        return Side(concepts=[concepts[uri] for uri in uris], details=details)
    return Side(kinds.kind(change.kind).describe(state), details=details)


def _targets(change: Change, state: State) -> list[str]:
    return concepts_in(state) if change.kind == "rule" else []


def _parts(change: Change, state: State) -> dict[str, str]:
    if state and change.kind == "rule":
        notes = sorted({row["note"] for row in state["rows"]} - {""})
        return dict(_flattened({"note": notes, "place": state["position"]}))
    if state and change.kind == "concept":
        return dict(_flattened({name: state[name] for name in ("deprecated", "broader")} | state["details"]))
    return dict(_flattened(state)) if state and change.kind in _ITEMISED else {}


def _flattened(data: dict[str, State], within: str = "") -> Iterator[tuple[str, str]]:
    for key, value in data.items():
        name = f"{within} ({key})" if within else _TITLES.get(key, key)
        if isinstance(value, dict):
            yield from _flattened(value, name)
        elif isinstance(value, list) and value:
            yield name, "; ".join(map(str, value))
        elif value is True or (value is False and key == "active"):
            yield name, "yes" if value else "no"
        elif value:
            yield name, str(value)
