"""Curators' overrides on nodes, in memory.

| Aspect                       | State                                                             |
|------------------------------|-------------------------------------------------------------------|
| value, of a single property  | `{"value": text}`, with null for no value                         |
| value, of a many-valued one  | `{"add": [...], "remove": [...]}`: texts, or the URIs of concepts |
| type                         | The type's name                                                   |
| same                         | The other ids                                                     |
| hidden, apart, distinct      | true                                                              |

Many values are corrected by difference, so that later runs and decisions on candidates still reach the node.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ingest.models.overrides import NodeOverride

Aspect = NodeOverride.Aspect
Correction = dict[str, Any]


class NodeOverrides:
    def __init__(self) -> None:
        self.values: dict[str, dict[str, Correction]] = {}
        self.types: dict[str, str] = {}
        self.merged_into: dict[str, list[str]] = {}
        self.same: dict[str, set[str]] = {}
        """The same, in both directions."""
        flags: dict[str, set[str]] = defaultdict(set)
        for aspect, node, property, state in NodeOverride.objects.values_list(
            "aspect", "node", "property", "state"
        ):
            if aspect == Aspect.VALUE:
                self.values.setdefault(node, {})[property] = state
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

    def corrections(self, ids: Iterable[str]) -> dict[str, Correction]:
        """Those of a merged node. Where its ids have rival corrections, the lowest id's holds."""
        found: dict[str, Correction] = {}
        for id in sorted(ids, reverse=True):
            for property, state in self.values.get(id, {}).items():
                other = found.get(property, {})
                if "add" in state and "add" in other:
                    add = {*state["add"], *other["add"]} - {*state["remove"]}
                    state = {"add": sorted(add), "remove": sorted({*state["remove"], *other["remove"]} - add)}
                found[property] = state
        return found

    def rival_values(self, ids: Iterable[str], property: str) -> list[str]:
        """What curators gave the other ids of a merged node, where that differs from the value that holds."""
        states = [self.values[id][property] for id in sorted(ids) if property in self.values.get(id, ())]
        values = dict.fromkeys(state["value"] for state in states if "value" in state)
        return [value for value in list(values)[1:] if value is not None]

    def type(self, ids: Iterable[str]) -> str | None:
        return next((self.types[id] for id in sorted(ids) if id in self.types), None)
