"""From a batch of rows to the nodes and edges that they state."""

import json
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ingest.mapper.columns import BatchColumns
from ingest.mapper.conditions import passing
from ingest.mapper.ids import PLACEHOLDER_REASON, placeholder_ids
from ingest.mapper.output import FieldValues, Mapped, MappedEdges, MappedNodes
from ingest.mapper.scope import Scope
from ingest.mapper.series import (
    Mask,
    Texts,
    arrow,
    combinations,
    counts,
    distinct,
    each,
    in_slot_order,
    joined,
    numbered,
    pairs,
    slots_of,
    spread,
    texts,
)
from ingest.mapper.settings import ID, Settings
from ingest.mapper.values import Evaluator
from ingest.readers.base import Positions
from kgportal.text import clean, key_of
from mappings.language.patterns import compiled
from mappings.language.spec import EdgeSpec, End, MappingSpec, NodeSpec
from mappings.language.values import Condition, ForEach, TypeChoice, Value


def map_batch(spec: MappingSpec, settings: Settings, columns: BatchColumns) -> Mapped:
    return _Mapper(spec, settings, columns).run()


def match_text(properties: dict[str, str]) -> str:
    """How an end that is found by its properties is stored."""
    return json.dumps(properties, ensure_ascii=False, sort_keys=True)


@dataclass(frozen=True)
class _Made:
    """The nodes of an entry: the slots that gave one, and each slot's id."""

    scope: Scope
    ids: Texts


class _Mapper:
    def __init__(self, spec: MappingSpec, settings: Settings, columns: BatchColumns) -> None:
        self.spec, self.settings = spec, settings
        self.root = Scope.of(columns, tuple(map(clean, spec.missing)))
        self.out = Mapped(len(self.root))
        self.field_specs = spec.field_specs()
        self.required = {field.name for field in self.field_specs if field.value.required}
        self.made: dict[str, _Made] = {}
        self.tried = np.zeros(len(self.root), dtype=bool)
        self.left_out = np.zeros(len(self.root), dtype=bool)
        self.shortcomings: list[tuple[Positions, str]] = []
        """Rows, each time with what they lack. A row that gives nothing is rejected with these reasons."""

    def run(self) -> Mapped:
        for name, node in sorted(self.spec.nodes.items(), key=lambda entry: bool(entry[1].needs)):
            self._nodes(name, node)
        for name, edge in self.spec.named_edges().items():
            self._edges(name, edge)
        self._reject()
        return self.out

    def _nodes(self, name: str, node: NodeSpec) -> None:
        scope = self._looped(name, node.for_each) if node.for_each else self.root
        if node.needs:
            having = np.concatenate([self.made[other].scope.rows for other in node.needs])
            scope = scope.keep(np.isin(scope.rows, having))
        scope = scope.keep(self._passing(scope, node.where, name))
        ids = self._ids(name, node, scope)
        many = counts(ids, len(scope))
        if (several := many > 1).any():
            shown = ids[several[slots_of(ids)]].groupby(level=0).agg(", ".join)
            reason = f"'{name}' has several ids, so gives no node. For one node per value, use for_each."
            self.out.lose(scope.rows[several], f"{name}.id", shown.tolist(), reason)
            self.shortcomings.append((scope.rows[several], f"'{name}' has several ids"))
        ids = ids[(many == 1)[slots_of(ids)]].reset_index(drop=True)
        scope = scope.keep(many == 1)
        fields = self._fields(name, scope)
        if not (complete := self._complete(name, scope, fields)).all():
            fields = [_repeated(field, np.flatnonzero(complete)) for field in fields]
            scope, ids = scope.keep(complete), ids[complete].reset_index(drop=True)
        self.made[name] = _Made(scope, ids)
        if node.type_by is None:
            self.out.nodes.append(MappedNodes(name, node.type, scope.rows, ids, fields))
            return
        types = self._types(name, node.type, node.type_by, scope)
        for type in node.types():
            slots = np.flatnonzero(types == type)
            own = [_repeated(field, slots) for field in fields]
            chosen = ids.iloc[slots].reset_index(drop=True)
            self.out.nodes.append(MappedNodes(name, type, scope.rows[slots], chosen, own))

    def _ids(self, name: str, node: NodeSpec, scope: Scope) -> Texts:
        found = [self._on(scope, f"{name}.id").field(value, ID) for value in node.id]
        lacking = sum(counts(each.values, len(scope)) for each in found) == 0
        self._note_missing_ids(name, node, scope.keep(np.asarray(lacking)))
        ids = [each.values for each in found]
        columns = {column for value in node.id for column in value.columns()}
        # An entry that has nothing but its id is a category, and `-` or `n/a` may well be one.
        if any(set(field.value.columns()) - columns for field in self.field_specs if field.entry == name):
            for place, value in enumerate(node.id):
                if (placeholder := placeholder_ids(found[place], value, scope)).any():
                    rows = scope.rows[slots_of(ids[place])[placeholder]]
                    self.out.lose(rows, f"{name}.id", ids[place][placeholder].tolist(), PLACEHOLDER_REASON)
                    self.shortcomings.append((rows, f"'{name}' has a placeholder for an id"))
                    ids[place] = ids[place][~placeholder]
        return distinct(in_slot_order(ids))

    def _types(self, name: str, default: str, choice: TypeChoice, scope: Scope) -> np.ndarray:
        """Each slot's type: that of its first value which stands for one."""
        cases = {key_of(text): type for text, type in choice.cases.items()}
        patterns = [(compiled(pattern), type) for pattern, type in choice.patterns.items()]

        def type_of(text: str) -> str | None:
            matching = (type for pattern, type in patterns if pattern.found_in(text))
            return cases.get(key_of(text)) or next(matching, None)

        values = self._on(scope, f"{name}.type_by").field(choice, "text").values
        found = each(values, type_of)
        known = found.astype(bool)
        slots, first = np.unique(slots_of(values)[known], return_index=True)
        types = np.full(len(scope), default, dtype=object)
        types[slots] = found[known][first]
        unknown = values[~np.isin(slots_of(values), slots)]
        reason = f"It stands for no type, so the node is a {default}."
        self.out.lose(scope.rows[slots_of(unknown)], f"{name}.type_by", unknown.tolist(), reason)
        return types

    def _complete(self, name: str, scope: Scope, fields: list[FieldValues]) -> Mask:
        """The slots that have every required value."""
        complete = np.ones(len(scope), dtype=bool)
        for field in fields:
            if field.field in self.required:
                has = counts(field.values, len(scope)) > 0
                self.shortcomings.append((scope.rows[~has], f"'{name}' lacks the required {field.field}"))
                complete &= has
        return complete

    def _looped(self, name: str, loop: ForEach) -> Scope:
        return self._on(self.root, f"{name}.for_each").looped(loop)

    def _passing(self, scope: Scope, where: dict[str, Condition], name: str) -> Mask:
        passes = passing(scope, where, name, self.settings, self.out)
        self.left_out[scope.rows[~passes]] = True
        self.tried[scope.rows[passes]] = True
        return passes

    def _note_missing_ids(self, name: str, node: NodeSpec, scope: Scope) -> None:
        if not len(scope):
            return
        self.out.without_id[name] += len(scope)
        self.out.flawed[scope.rows] = True
        origin = " or ".join(value.in_words() for value in node.id)
        self.shortcomings.append((scope.rows, f"'{name}' has no id from {origin}"))
        # An entry that is empty altogether, such as an optional publisher, loses nothing and is only counted.
        filled = np.zeros(len(scope), dtype=bool)
        for field in self.field_specs:
            for column in field.value.columns() if field.entry == name else ():
                filled[slots_of(scope.values(column))] = True
        reason = f"There is no id from {origin}, so the other values of '{name}' are dropped."
        self.out.lose(scope.rows[filled], f"{name}.id", [""] * int(filled.sum()), reason)

    def _edges(self, name: str, edge: EdgeSpec) -> None:
        left, right = (
            self.made[end.entry].scope if end.entry else self.root for end in (edge.start, edge.end)
        )
        scope, left_slots, right_slots = left.joined(right)
        if edge.for_each:
            scope, slots, _ = scope.joined(self._looped(name, edge.for_each))
            left_slots, right_slots = left_slots[slots], right_slots[slots]
        passes = self._passing(scope, edge.where, name)
        scope = scope.keep(passes)
        starts = self._end(edge.start, scope, left_slots[passes], f"{name}.from")
        if concepts := self._fields(name, scope, ends=True):
            ends, raw, origins = _concept_ends(concepts)
        else:
            ends = self._end(edge.end, scope, right_slots[passes], f"{name}.to")
        for side, found in (("from", starts), ("to", ends)):
            self.shortcomings.append(
                (scope.rows[counts(found, len(scope)) == 0], f"'{name}' has no '{side}' end")
            )

        first, second = pairs(slots_of(starts), slots_of(ends))
        slots = slots_of(starts)[first]
        complete = np.bincount(slots, minlength=len(scope)) > 0
        places = (np.cumsum(complete) - 1)[slots]
        rows, scope = scope.rows[slots], scope.keep(complete)
        fields = self._fields(name, scope)
        if not (kept := self._complete(name, scope, fields)[places]).all():
            rows, first, second, places = rows[kept], first[kept], second[kept], places[kept]
        keys = self._keys(name, edge.key, scope) if edge.key else None
        for number, end_field in enumerate([field.field for field in concepts] or [None]):
            own = origins[second] == number if end_field else slice(None)
            found, values = ends.iloc[second[own]], [_repeated(field, places[own]) for field in fields]
            if end_field:
                values.append(FieldValues(end_field, numbered(found), numbered(raw.iloc[second[own]])))
            own_keys = None if keys is None else keys.iloc[places[own]]
            self.out.edges.append(
                MappedEdges(name, rows[own], starts.iloc[first[own]], found, values, own_keys, end_field)
            )

    def _keys(self, name: str, key: list[Value], scope: Scope) -> Texts:
        """A key for each slot. A missing value keeps its place in it, so `a|` differs from `|a`."""
        evaluator, slots = self._on(scope, f"{name}.key"), np.arange(len(scope))
        parts = [
            joined(evaluator.field(value, ID).values, ",").reindex(slots, fill_value="") for value in key
        ]
        return joined(in_slot_order(parts), "|")

    def _end(self, end: End, scope: Scope, entry_slots: Positions, name: str) -> Texts:
        if end.entry:
            return texts(arrow(self.made[end.entry].ids).take(entry_slots), np.arange(len(scope)))
        evaluator = self._on(scope, name)
        if end.id:
            return evaluator.all(end.id, ID)
        wanted = {key: evaluator.all(values, self.settings.kinds[key]) for key, values in end.match.items()}
        slots, picks = combinations(np.arange(len(scope)), wanted)
        chosen = [values.to_numpy(dtype=object)[picks[key]] for key, values in wanted.items()]
        matches = [match_text(dict(zip(wanted, slot, strict=True))) for slot in zip(*chosen, strict=True)]
        found = texts(matches, slots)
        return found[~evaluator.too_long(found, ID)]

    def _fields(self, entry: str, scope: Scope, *, ends: bool = False) -> list[FieldValues]:
        return [
            self._on(scope, field.name).field(field.value, self.settings.kinds[field.property])
            for field in self.field_specs
            if field.entry == entry and field.is_end == ends
        ]

    def _on(self, scope: Scope, name: str) -> Evaluator:
        return Evaluator(scope, name, self.settings, self.out)

    def _reject(self) -> None:
        unused = ~self.out.used_rows() & (self.tried | ~self.left_out)
        reasons: dict[int, dict[str, None]] = defaultdict(dict)
        for rows, reason in self.shortcomings:
            for row in rows[unused[rows]].tolist():
                reasons[row][reason] = None
        entries: list[NodeSpec | EdgeSpec] = [*self.spec.nodes.values(), *self.spec.edges]
        lists = " or ".join(dict.fromkeys(each.for_each.in_words() for each in entries if each.for_each))
        for row in np.flatnonzero(unused).tolist():
            why = "; ".join(reasons[row]) or f"no value is left of {lists or 'it'}"
            self.out.rejected[row] = f"The row gives nothing: {why}."


def _concept_ends(fields: list[FieldValues]) -> tuple[Texts, Texts, Positions]:
    """Each slot's distinct values, what they were in the file, and the place of the field of each."""
    values, raw = (in_slot_order([getattr(field, name) for field in fields]) for name in ("values", "raw"))
    slots = np.concatenate([slots_of(field.values) for field in fields])
    origins = np.repeat(np.arange(len(fields)), [len(field.values) for field in fields])
    origins = origins[np.argsort(slots, kind="stable")]
    new = ~pd.MultiIndex.from_arrays([slots_of(values), origins, values.array]).duplicated()
    return values[new], raw[new], origins[new]


def _repeated(field: FieldValues, slots: Positions) -> FieldValues:
    """A field's values for each place in `slots`."""
    return FieldValues(field.field, spread(field.values, slots), spread(field.raw, slots))
