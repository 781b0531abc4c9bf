"""Reading the overrides on nodes, and the shape of their `state`.

| Aspect                       | State                                                             |
|------------------------------|-------------------------------------------------------------------|
| value, of a single property  | `{"value": text}`, with null for no value                         |
| value, of a many-valued one  | `{"add": [...], "remove": [...]}`: texts, or the URIs of concepts |
| type, created                | The type's name                                                   |
| same                         | The other ids                                                     |
| hidden                       | true, or from a bulk edit `{"with": id}`                          |
| apart, distinct              | true                                                              |

A many-valued property stores additions and removals, so that later runs and decisions still change it.
Further keys keep a correction true when the graph changes under it. Version 0.1.0 stored none of them.

- `was`: the texts that the id's own rows gave the property. If they change, it comes up for another look.
- `with`: the record's own id if it was a merged one, else empty.
- `from`, in a pick on a merged node: an id whose rows state the value. The pick follows it if the merge ends.
- `values`, beside `remove`: the URI, the field's property and the key of each value that a removed candidate
  stood for. Such a value stays out, whatever it resolves to later.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from typing import Any

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from ingest.models import NodeOverride
from ingest.store.reading import Store
from kgportal.db.bulk import IN_SIZE, each_of
from kgportal.text import key_of
from mappings.models import Field, Property, Term
from vocabularies.models import Concept

Aspect = NodeOverride.Aspect
Correction = dict[str, Any]


def with_states(overrides: QuerySet[NodeOverride], *columns: str) -> Iterator[tuple[Any, ...]]:
    """These columns, then the state. Equal states, as a bulk edit leaves, are one object: change none."""
    parsed = cache(json.loads)
    return (
        (*row[:-1], parsed(row[-1])) for row in overrides.values_list(*columns, Cast("state", TextField()))
    )


def of_nodes(ids: Collection[str] | None, aspect: str) -> QuerySet[NodeOverride]:
    """The overrides of some ids, or of all."""
    overrides = NodeOverride.objects.filter(aspect=aspect)
    if ids is not None and len(ids) > IN_SIZE and not overrides.exists():
        return overrides.none()
    return overrides if ids is None else overrides.filter(node__in=each_of(ids))


def concept_corrections() -> QuerySet[NodeOverride]:
    names = Property.objects.filter(kind=Property.Kind.CONCEPT).values("name")
    return of_nodes(None, Aspect.VALUE).filter(property__in=names)


def corrected_uris(key: str) -> set[str]:
    """The concepts that any correction lists under `add`, or under `remove`."""
    lists = concept_corrections().values_list(f"state__{key}", flat=True).distinct()
    return {uri for uris in lists for uri in uris or ()}


def ids_adding(concepts: QuerySet[Concept]) -> list[str]:
    """The ids to which a correction adds one of these concepts."""
    uris = set(concepts.filter(uri__in=each_of(corrected_uris("add"))).values_list("uri", flat=True))
    rows = with_states(concept_corrections(), "node") if uris else ()
    return [id for id, state in rows if not uris.isdisjoint(state.get("add", ()))]


def properties_taking(uris: Collection[str]) -> set[tuple[str, str]]:
    """Each property whose vocabularies have one of these concepts, with its URI."""
    pairs = Property.objects.filter(vocabularies__concepts__uri__in=each_of(uris))
    return set(pairs.values_list("name", "vocabularies__concepts__uri"))


class NodeOverrides:
    """Bulk edits correct and hide very many records, so those overrides are read only for the ids at hand."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._values: dict[str, dict[str, Correction]] = {}
        self._read: set[str] = set()
        self._has_all = False
        self._key_of, self._taking = cache(_candidate_key), cache(properties_taking)

    def of(self, ids: Iterable[str] | None) -> dict[str, dict[str, Correction]]:
        """By id and property, the corrections of these ids, or of all. Ask for many ids at once."""
        wanted = None if ids is None else set(ids)
        if not self._has_all and (wanted is None or not wanted <= self._read):
            unread = None if wanted is None else wanted - self._read
            for id, property, state in with_states(of_nodes(unread, Aspect.VALUE), "node", "property"):
                self._values.setdefault(id, {})[property] = state
            self._read.update(unread or ())
            self._has_all = wanted is None
        return (
            self._values if wanted is None else {id: self._values[id] for id in wanted if id in self._values}
        )

    def hidden_among(self, ids: Collection[str] | None) -> set[str]:
        return set(of_nodes(ids, Aspect.HIDDEN).values_list("node", flat=True))

    @cached_property
    def types(self) -> dict[str, str]:
        return dict(with_states(of_nodes(None, Aspect.TYPE), "node"))

    @cached_property
    def merged_into(self) -> dict[str, list[str]]:
        return dict(with_states(of_nodes(None, Aspect.SAME), "node"))

    @cached_property
    def same(self) -> dict[str, set[str]]:
        """`merged_into`, in both directions."""
        same: dict[str, set[str]] = {}
        for id, others in self.merged_into.items():
            for other in others:
                same.setdefault(id, set()).add(other)
                same.setdefault(other, set()).add(id)
        return same

    @cached_property
    def apart(self) -> set[str]:
        return set(of_nodes(None, Aspect.APART).values_list("node", flat=True))

    @cached_property
    def distinct(self) -> set[str]:
        return set(of_nodes(None, Aspect.DISTINCT).values_list("node", flat=True))

    def corrections(self, ids: Collection[str]) -> dict[str, Correction]:
        """The corrections of a merged node. Where its ids' corrections clash, the lowest id's wins."""
        found: dict[str, Correction] = {}
        for id, own in sorted(self.of(ids).items(), reverse=True):
            for property, state in own.items():
                if _may_be_picked(state) and self.is_foreign(id, property, ids):
                    continue
                other = found.get(property, {})
                if "add" in state and "add" in other:
                    add = {*state["add"], *other["add"]} - {*state["remove"]}
                    state = {"add": sorted(add), "remove": sorted({*state["remove"], *other["remove"]} - add)}
                found[property] = state
        return found

    def rival_values(self, ids: Collection[str], property: str) -> list[str]:
        """The corrected values that lost to the lowest id's when these ids were merged."""
        corrected = ((id, own[property]) for id, own in sorted(self.of(ids).items()) if property in own)
        states = [state for id, state in corrected if not self.is_foreign(id, property, ids)]
        values = dict.fromkeys(state["value"] for state in states if "value" in state)
        return [value for value in list(values)[1:] if value is not None]

    def type(self, ids: Iterable[str]) -> str | None:
        return next((self.types[id] for id in sorted(ids) if id in self.types), None)

    def is_foreign(self, id: str, property: str, ids: Collection[str]) -> bool:
        """Whether an id's correction was picked from a record that is not among its node's `ids` any more.

        If no source has that record any more, the pick stays.
        """
        if not _may_be_picked(state := self.of([id])[id][property]):
            return False
        donors = {state["from"]} if "from" in state else self._donors.get((id, property), set())
        if not (others := donors.difference(ids)):
            return False
        stating = states_value(self.store, [*ids, *others], property, state["value"])
        if any(map(stating.get, ids)):
            return False
        return state["from"] in stating if "from" in state else any(stating.values())

    def picking_from(self, ids: set[str]) -> set[str]:
        """The ids whose nodes may change with these, although they need not be merged with them."""
        return {id for (id, _), donors in self._donors.items() if not donors.isdisjoint(ids)}

    def reaches(self, property: str, under: str, uri: str) -> bool:
        """Whether taking a concept out of a property takes it out `under` another too.

        It does only if the first cannot have that concept, and so the removal has followed a value to it.
        """
        return under == property or (property, uri) not in self._taking((uri,))

    def values_taken_out(self, id: str, property: str) -> list[list[str]]:
        """A correction's `values`. Of one from version 0.1.0, only those of its own property can be told."""
        state = self.of([id]).get(id, {}).get(property, {})
        if "values" in state or "with" in state:
            return list(state.get("values", ()))
        return [[uri, property, key] for uri in state.get("remove", ()) if (key := self._key_of(uri))]

    def terms_taken_out(self, ids: Iterable[str] | None) -> list[tuple[str, int]]:
        """Each of these ids with each term that its corrections keep out."""
        taken = [
            (id, property, key_of(key))
            for id, own in self.of(ids).items()
            for name, state in own.items()
            if state.get("remove")
            for _, property, key in self.values_taken_out(id, name)
        ]
        terms = defaultdict(list)
        rows = Term.objects.filter(key__in=each_of({key for *_, key in taken}))
        for property, key, term in rows.values_list("field__property__name", "key", "id"):
            terms[property, key].append(term)
        return [(id, term) for id, property, key in taken for term in terms[property, key]]

    @cached_property
    def _donors(self) -> dict[tuple[str, str], set[str]]:
        """By id and property, the ids from which a single value may have been picked."""
        picks = of_nodes(None, Aspect.VALUE).filter(Q(state__has_key="from") | ~Q(state__has_key="with"))
        donors: dict[tuple[str, str], set[str]] = {}
        together: dict[tuple[int, str], set[str]] = defaultdict(set)
        for id, property, decision, state in with_states(picks, "node", "property", "decision"):
            if state.get("value") and decision:
                # Version 0.1.0 stored no `from`, so any id of the same decision may be the one.
                (ids := together[decision, property]).add(id)
                donors[id, property] = {state["from"]} if "from" in state else ids
        return donors


def _may_be_picked(state: Correction) -> bool:
    return bool(state.get("value")) and ("from" in state or "with" not in state)


def _candidate_key(uri: str) -> str | None:
    return Concept.objects.filter(uri=uri).values_list("key", flat=True).first()


def states_value(store: Store, ids: Collection[str], property: str, text: str) -> dict[str, bool]:
    """For each of the ids that a source has, whether its own rows give a property this value."""
    fields = set(Field.objects.filter(property__name=property).values_list("id", flat=True))
    found: dict[str, bool] = {}
    for _, _, id, facts in store.stated(ids):
        found[id] = found.get(id) or any(each.field in fields and each.value == text for each in facts)
    return found
