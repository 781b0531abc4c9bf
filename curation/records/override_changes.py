"""The history of overrides on records: corrections, types, hiding and merging."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import starmap
from json.encoder import encode_basestring
from typing import Any

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast, Concat

from curation.records.changes import OverrideKind, parsed
from curation.records.correction_repairs import misfit, redirected_corrections, without_hiding
from ingest.graph.fusion import Fusion
from ingest.graph.merges import merge_again
from ingest.graph.overrides import Aspect, corrected_uris, of_nodes
from ingest.graph.part import Part
from ingest.graph.signals import nodes_changed
from ingest.graph.stamps import distrust_merges
from ingest.models.overrides import NodeOverride
from kgportal.db.bulk import JsonText, as_json, each_of
from mappings.decisions.wording import listing
from mappings.history import kinds
from mappings.history.kinds import Moves, Reference, RefType, State, names_of
from mappings.history.references import concepts
from mappings.models import Change, Decision, NodeType, Property
from vocabularies.models import Concept

KIND = "record"
_MOST_SEARCHED = 100

_NAMES = {
    Aspect.VALUE: "{property} of the record {id}",
    Aspect.TYPE: "the type of the record {id}",
    Aspect.CREATED: "the record {id}, as a curator created it",
    Aspect.HIDDEN: "whether the record {id} is hidden",
    Aspect.SAME: "what the record {id} is merged with",
    Aspect.APART: "whether the record {id} is kept apart",
    Aspect.DISTINCT: "whether the record {id} is distinct from its namesakes",
}
_ON_WHOLE_NODES = (Aspect.VALUE, Aspect.TYPE, Aspect.HIDDEN)
"""An override on a merged node is stored for each of its ids, so it would stay with each if they parted."""


def subject_of(id: str, aspect: str, property: str = "") -> str:
    return kinds.subject_of(id, aspect, property)


def subjects_of(aspect: str, property: str = "") -> Callable[[str], str]:
    """`subject_of` for very many ids."""
    rest = subject_of("", aspect, property).removeprefix('[""')
    return lambda id: f"[{encode_basestring(id)}{rest}"


def _parts(subject: str) -> tuple[str, Aspect, str]:
    id, aspect, property = json.loads(subject)
    return str(id), Aspect(aspect), str(property)


def _by_record(corrections: Mapping[str, State]) -> dict[tuple[str, str], State]:
    return {(id, name): corrections[each] for each in corrections for id, _, name in [_parts(each)]}


def _by_subject(corrections: Mapping[tuple[str, str], State]) -> dict[str, State]:
    return {subject_of(id, Aspect.VALUE, property): state for (id, property), state in corrections.items()}


def _are_texts(value: object) -> bool:
    return isinstance(value, list) and {str}.issuperset(map(type, value))


def _fits(aspect: str, state: State) -> bool:
    if isinstance(state, dict):
        if not (isinstance(state.get("with", ""), str) and _are_texts(state.get("was", []))):
            return False
        if aspect != "value":
            return aspect == Aspect.HIDDEN and state.keys() == {"with"}
        if "value" in state:
            return isinstance(state["value"], str | None) and isinstance(state.get("from", ""), str)
        fit = all(_are_texts(each) and len(each) == 3 for each in state.get("values", ()))
        return fit and _are_texts(state.get("add")) and _are_texts(state.get("remove"))
    if aspect == Aspect.SAME:
        return _are_texts(state)
    if aspect in (Aspect.TYPE, Aspect.CREATED):
        return isinstance(state, str)
    return Aspect(aspect) != Aspect.VALUE and state is True


def _naming(rows: QuerySet[Any], state: str, about: Any, references: Collection[Reference]) -> QuerySet[Any]:
    """The changes or overrides that may refer to any of these, by a search of their text."""
    names = {each.name for each in references if each.type not in (RefType.CONCEPT, RefType.MERGE)}
    if uris := names_of(RefType.CONCEPT, references):
        lists = rows.order_by().values_list(f"{state}__add", f"{state}__remove").distinct()
        names |= uris.intersection(uri for pair in lists for some in pair for uri in some or ())
    if len(names) > _MOST_SEARCHED:
        return rows
    found = Q(pk__in=())
    for name in names:
        for text in {name, json.dumps(name), json.dumps(name, ensure_ascii=False)}:
            found |= Q(text__contains=text)
    if names_of(RefType.MERGE, references):
        found |= ~Q(text__contains='"with": ""')
    return rows.alias(text=Concat(about, Cast(state, TextField()), output_field=TextField())).filter(found)


class NodeOverrideKind(OverrideKind):
    depends_on = frozenset({RefType.CONCEPT, RefType.PROPERTY, RefType.TYPE, RefType.RECORD, RefType.MERGE})
    model, key, state_column = NodeOverride, ("node", "aspect", "property"), "state"

    def columns(self, states: Mapping[str, State]) -> dict[str, list[State]]:
        return {"state": as_json([*states.values()])}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        keys = self._keys(states)
        for (_, aspect, _), subject in keys.items():
            if (
                (state := states[subject]) is not None
                and type(state) is not JsonText
                and not _fits(aspect, state)
            ):
                raise ValueError(f"{state!r} is no state of {self.name(subject)}")
        part = Part(key[0] for key in keys)
        before = part.ids | part.fusion.overrides.picking_from(part.ids)
        self.store(keys, states, decision)
        if (aspects := {key[1] for key in keys}) & {Aspect.SAME, Aspect.APART, Aspect.CREATED}:
            before |= merge_again(Fusion(), part.ids)
            distrust_merges()
            # An id that no source has any more is compared with those that it is merged with.
            of_nodes(before, Aspect.VALUE).update(checked="")
        ids = Part(before).ids
        nodes_changed.send(NodeOverride, ids=ids, only_values=aspects == {Aspect.VALUE})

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
            case {"with": _}:
                return "yes"
            case [_, *_]:
                return listing(state)
        raise ValueError(f"{state!r} is no state of a record")

    def references(self, states: Mapping[str, State]) -> Iterator[tuple[str, Reference]]:
        of_concepts = set(Property.objects.filter(kind="concept").values_list("name", flat=True))
        keys = dict(zip(states, parsed(states), strict=True))
        # A decision that gives several ids the same override was taken on a merged node, if it does not say.
        silent = {
            subject: (*keys[subject][1:], json.dumps(state, sort_keys=True))
            for subject, state in states.items()
            if keys[subject][1] in _ON_WHOLE_NODES and not (isinstance(state, dict) and "with" in state)
        }
        ids_with = Counter(silent.values())
        for subject, state in states.items():
            id, aspect, property = keys[subject]
            named = [(RefType.RECORD, id)]
            if (
                ids_with[silent[subject]] > 1
                if subject in silent
                else isinstance(state, dict) and state["with"]
            ):
                named.append((RefType.MERGE, id))
            if aspect == Aspect.VALUE:
                uris = (*state.get("add", ()), *state.get("remove", ())) if property in of_concepts else ()
                named += [(RefType.PROPERTY, property), *((RefType.CONCEPT, uri) for uri in uris)]
            elif aspect in (Aspect.TYPE, Aspect.CREATED):
                named.append((RefType.TYPE, state))
            elif aspect == Aspect.SAME:
                named += [(RefType.RECORD, other) for other in state]
            yield from ((subject, Reference(*each)) for each in named)

    def referring_to(self, references: Collection[Reference]) -> dict[str, State]:
        overrides = NodeOverride.objects.order_by("node")
        return self.states(
            _naming(overrides, "state", Concat("node", "property", output_field=TextField()), references)
        )

    def mentioning(self, changes: QuerySet[Change], references: Collection[Reference]) -> QuerySet[Change]:
        return _naming(changes, "after", "subject", references)

    def introducing(self, changes: QuerySet[Change]) -> QuerySet[Change]:
        return changes.filter(
            Q(subject__contains=f'"{Aspect.SAME}"') | Q(subject__contains=f'"{Aspect.CREATED}"')
        )

    def without_named(self, concepts: QuerySet[Concept]) -> QuerySet[Concept]:
        return concepts.exclude(uri__in=each_of(corrected_uris("add") | corrected_uris("remove")))

    def introduces(self, change: Change) -> list[Reference]:
        id, aspect, _ = _parts(change.subject)
        if aspect == Aspect.CREATED and change.before is None:
            return [Reference(RefType.RECORD, id)]
        joined = aspect == Aspect.SAME and set(change.after or ()) - set(change.before or ())
        return [Reference(RefType.MERGE, id)] if joined else []

    def gone(self, references: Collection[Reference]) -> Iterator[str]:
        if not (ids := names_of(RefType.RECORD, references)):
            return
        part, merged = Part(ids), names_of(RefType.MERGE, references)
        stated = set(map(part.merges.lead, part.fusion.store.node_ids(part.ids)))
        for id in sorted(ids):
            if part.merges.lead(id) not in stated:
                yield f"No source states the record {id} any more."
            elif id in merged and len(merged) > 1 and len(merged.intersection(part.merges.group(id))) < 2:
                yield f"The records {listing(sorted(merged))} are no longer one."

    def misfits(self, states: Mapping[str, State]) -> Iterator[str]:
        corrections = defaultdict(list)
        for (_, aspect, property), state in zip(parsed(states), states.values(), strict=True):
            if aspect == Aspect.VALUE:
                corrections[property].append(state)
            elif aspect == Aspect.CREATED and not NodeType.objects.filter(name=state).exists():
                yield f"The type {state} has been deleted."
        yield from filter(None, starmap(misfit, corrections.items()))

    def redirect(self, states: Mapping[str, State], moves: Moves, note: str) -> dict[str, State]:
        return _by_subject(redirected_corrections(_by_record(states), moves))

    def keep_links(self, edits: Mapping[str, State], moves: Moves) -> dict[str, State]:
        named = concepts({*moves, *(goal for goals in moves.values() for goal in goals)})
        found = self.referring_to(named)
        own = {subject: found[subject] for subject, reference in self.references(found) if reference in named}
        amended = without_hiding(_by_record(own), _by_record(edits), moves)
        return {**edits, **_by_subject(amended)}

    def example(self, subject: str, state: State) -> tuple[str, str]:
        return "corrections", self.name(subject)
