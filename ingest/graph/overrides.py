"""The overrides on nodes, loaded into memory, and the shape of their `state`.

| Aspect                       | State                                                             |
|------------------------------|-------------------------------------------------------------------|
| value, of a single property  | `{"value": text}`, with null for no value                         |
| value, of a many-valued one  | `{"add": [...], "remove": [...]}`: texts, or the URIs of concepts |
| type                         | The type's name                                                   |
| same                         | The other ids                                                     |
| hidden, apart, distinct      | true                                                              |

A many-valued property stores additions and removals, so that later runs and decisions still change it.
Two further keys keep a correction true when the graph changes under it:

- `from`, in a pick on a merged node: an id whose rows state the value. The pick follows it if the merge ends.
- `values`, beside `remove`: the URI, the field's property and the key of each value that a removed candidate
  stood for. Such a value stays out, whatever it resolves to later.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

from ingest.models import NodeOverride
from ingest.store.reading import Store
from kgportal.db.bulk import batched
from kgportal.text import key_of
from mappings.models import Field, Term
from vocabularies.models import Concept

Aspect = NodeOverride.Aspect
Correction = dict[str, Any]


class NodeOverrides:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.values: dict[str, dict[str, Correction]] = {}
        self.types: dict[str, str] = {}
        self.merged_into: dict[str, list[str]] = {}
        self.same: dict[str, set[str]] = {}
        """`merged_into`, in both directions."""
        flags: dict[str, set[str]] = defaultdict(set)
        self._donors: dict[tuple[str, str], set[str]] = {}
        """By id and property, the ids from which a single value may have been picked."""
        together: dict[tuple[int, str], set[str]] = defaultdict(set)
        rows = NodeOverride.objects.values_list("aspect", "node", "property", "state", "decision")
        for aspect, node, property, state, decision in rows:
            if aspect == Aspect.VALUE:
                self.values.setdefault(node, {})[property] = state
                if state.get("value") and decision:
                    # Version 0.1.0 stored no `from`, so any id of the same decision may be the one.
                    (ids := together[decision, property]).add(node)
                    self._donors[node, property] = {state["from"]} if "from" in state else ids
            elif aspect == Aspect.TYPE:
                self.types[node] = state
            elif aspect == Aspect.SAME:
                self.merged_into[node] = state
                for other in state:
                    self.same.setdefault(node, set()).add(other)
                    self.same.setdefault(other, set()).add(node)
            else:
                flags[aspect].add(node)
        self.hidden, self.apart = flags[Aspect.HIDDEN], flags[Aspect.APART]
        self.distinct = flags[Aspect.DISTINCT]
        self.altered = self.values.keys() | self.types.keys() | self.hidden

    def corrections(self, ids: Collection[str]) -> dict[str, Correction]:
        """The corrections of a merged node. Where its ids' corrections clash, the lowest id's wins."""
        found: dict[str, Correction] = {}
        for id in sorted(ids, reverse=True):
            for property, state in self.values.get(id, {}).items():
                if self.is_foreign(id, property, ids):
                    continue
                other = found.get(property, {})
                if "add" in state and "add" in other:
                    add = {*state["add"], *other["add"]} - {*state["remove"]}
                    state = {"add": sorted(add), "remove": sorted({*state["remove"], *other["remove"]} - add)}
                found[property] = state
        return found

    def rival_values(self, ids: Collection[str], property: str) -> list[str]:
        """The corrected values that lost to the lowest id's when these ids were merged."""
        corrected = (id for id in sorted(ids) if property in self.values.get(id, ()))
        states = [self.values[id][property] for id in corrected if not self.is_foreign(id, property, ids)]
        values = dict.fromkeys(state["value"] for state in states if "value" in state)
        return [value for value in list(values)[1:] if value is not None]

    def type(self, ids: Iterable[str]) -> str | None:
        return next((self.types[id] for id in sorted(ids) if id in self.types), None)

    def is_foreign(self, id: str, property: str, ids: Collection[str]) -> bool:
        """Whether an id's correction was picked from a record that is not among its node's `ids` any more.

        If no source has that record any more, the pick stays.
        """
        if not (others := self._donors.get((id, property), set()).difference(ids)):
            return False
        state = self.values[id][property]
        stating = states_value(self._store, [*ids, *others], property, state["value"])
        if any(map(stating.get, ids)):
            return False
        return state["from"] in stating if "from" in state else any(stating.values())

    def picking_from(self, ids: set[str]) -> set[str]:
        """The ids whose nodes may change with these, although they need not be merged with them."""
        return {id for (id, _), donors in self._donors.items() if not donors.isdisjoint(ids)}

    def values_taken_out(self, id: str, property: str) -> list[list[str]]:
        """A correction's `values`. Version 0.1.0 stored none; only those of its own property can be told."""
        state = self.values.get(id, {}).get(property, {})
        if "values" in state:
            return list(state["values"])
        return [[uri, property, self._keys[uri]] for uri in state.get("remove", ()) if uri in self._keys]

    def terms_taken_out(self, ids: Iterable[str]) -> set[int]:
        return {
            term
            for id in ids
            for name in self.values.get(id, ())
            for _, property, key in self.values_taken_out(id, name)
            for term in self._terms.get((property, key_of(key)), ())
        }

    @cached_property
    def _keys(self) -> dict[str, str]:
        """Of the removed concepts that began as candidates, by URI."""
        states = (state for each in self.values.values() for state in each.values() if "values" not in state)
        uris = {uri for state in states for uri in state.get("remove", ())}
        rows = Concept.objects.exclude(key="").values_list("uri", "key")
        return {uri: key for some in batched(uris) for uri, key in rows.filter(uri__in=some)}

    @cached_property
    def _terms(self) -> dict[tuple[str, str], list[int]]:
        corrected = ((id, name) for id, each in self.values.items() for name in each)
        keys = {key_of(key) for each in corrected for *_, key in self.values_taken_out(*each)}
        rows = Term.objects.values_list("field__property__name", "key", "id")
        found = defaultdict(list)
        for some in batched(keys):
            for property, key, id in rows.filter(key__in=some):
                found[property, key].append(id)
        return found


def states_value(store: Store, ids: Collection[str], property: str, text: str) -> dict[str, bool]:
    """For each of the ids that a source has, whether its own rows give a property this value."""
    fields = set(Field.objects.filter(property__name=property).values_list("id", flat=True))
    found: dict[str, bool] = {}
    for _, _, id, facts in store.stated(ids):
        found[id] = found.get(id) or any(each.field in fields and each.value == text for each in facts)
    return found
