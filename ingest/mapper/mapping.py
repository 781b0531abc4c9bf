"""From a batch of records to the nodes and edges that they state."""

import json
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from ingest.mapper.conditions import passing
from ingest.mapper.ids import PLACEHOLDER_REASON, placeholder_ids
from ingest.mapper.output import EdgeRows, FieldValues, Mapped, NodeRows
from ingest.mapper.scope import BatchColumns, Scope
from ingest.mapper.series import (
    Mask,
    Texts,
    arrow,
    counts,
    distinct,
    each,
    in_row_order,
    joined,
    pairs,
    rows_of,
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
    """The nodes of an entry: the rows that gave one, and each row's id."""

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
        self.lacks: list[tuple[Positions, str]] = []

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
            having = np.concatenate([self.made[other].scope.records for other in node.needs])
            scope = scope.keep(np.isin(scope.records, having))
        scope = scope.keep(self._passing(scope, node.where, name))
        ids = self._ids(name, node, scope)
        many = counts(ids, len(scope))
        if (several := many > 1).any():
            shown = ids[several[rows_of(ids)]].groupby(level=0).agg(", ".join)
            reason = f"'{name}' has several ids, so gives no node. For one node per value, use for_each."
            self.out.lose(scope.records[several], f"{name}.id", shown.tolist(), reason)
            self.lacks.append((scope.records[several], f"'{name}' has several ids"))
        ids = ids[(many == 1)[rows_of(ids)]].reset_index(drop=True)
        scope = scope.keep(many == 1)
        fields = self._fields(name, scope)
        if not (complete := self._complete(name, scope, fields)).all():
            fields = [_repeated(field, np.flatnonzero(complete)) for field in fields]
            scope, ids = scope.keep(complete), ids[complete].reset_index(drop=True)
        self.made[name] = _Made(scope, ids)
        if node.type_by is None:
            self.out.nodes.append(NodeRows(name, node.type, scope.records, ids, fields))
            return
        types = self._types(name, node.type, node.type_by, scope)
        for type in node.types():
            rows = np.flatnonzero(types == type)
            own = [_repeated(field, rows) for field in fields]
            chosen = ids.iloc[rows].reset_index(drop=True)
            self.out.nodes.append(NodeRows(name, type, scope.records[rows], chosen, own))

    def _ids(self, name: str, node: NodeSpec, scope: Scope) -> Texts:
        found = [self._on(scope, f"{name}.id").field(value, ID) for value in node.id]
        lacking = sum(counts(each.values, len(scope)) for each in found) == 0
        self._note_missing_ids(name, node, scope.keep(np.asarray(lacking)))
        ids = [each.values for each in found]
        columns = {column for value in node.id for column in value.columns()}
        # An entry that has nothing but its id is a category, and `-` or `n/a` may well be one.
        if any(set(field.value.columns()) - columns for field in self.field_specs if field.entry == name):
            for place, value in enumerate(node.id):
                if (void := placeholder_ids(found[place], value, scope)).any():
                    records = scope.records[rows_of(ids[place])[void]]
                    self.out.lose(records, f"{name}.id", ids[place][void].tolist(), PLACEHOLDER_REASON)
                    self.lacks.append((records, f"'{name}' has a placeholder for an id"))
                    ids[place] = ids[place][~void]
        return distinct(in_row_order(ids))

    def _types(self, name: str, default: str, choice: TypeChoice, scope: Scope) -> np.ndarray:
        """Each row's type: that of its first value which stands for one."""
        cases = {key_of(text): type for text, type in choice.cases.items()}
        patterns = [(compiled(pattern), type) for pattern, type in choice.patterns.items()]

        def type_of(text: str) -> str | None:
            matching = (type for pattern, type in patterns if pattern.found_in(text))
            return cases.get(key_of(text)) or next(matching, None)

        values = self._on(scope, f"{name}.type_by").field(choice, "text").values
        found = each(values, type_of)
        known = found.astype(bool)
        rows, first = np.unique(rows_of(values)[known], return_index=True)
        types = np.full(len(scope), default, dtype=object)
        types[rows] = found[known][first]
        unknown = values[~np.isin(rows_of(values), rows)]
        reason = f"It stands for no type, so the node is a {default}."
        self.out.lose(scope.records[rows_of(unknown)], f"{name}.type_by", unknown.tolist(), reason)
        return types

    def _complete(self, name: str, scope: Scope, fields: list[FieldValues]) -> Mask:
        """The rows that have every required value."""
        complete = np.ones(len(scope), dtype=bool)
        for field in fields:
            if field.field in self.required:
                has = counts(field.values, len(scope)) > 0
                self.lacks.append((scope.records[~has], f"'{name}' lacks the required {field.field}"))
                complete &= has
        return complete

    def _looped(self, name: str, loop: ForEach) -> Scope:
        return self._on(self.root, f"{name}.for_each").looped(loop)

    def _passing(self, scope: Scope, where: dict[str, Condition], name: str) -> Mask:
        passes = passing(scope, where, name, self.settings, self.out)
        self.left_out[scope.records[~passes]] = True
        self.tried[scope.records[passes]] = True
        return passes

    def _note_missing_ids(self, name: str, node: NodeSpec, scope: Scope) -> None:
        if not len(scope):
            return
        self.out.without_id[name] += len(scope)
        self.out.flawed[scope.records] = True
        origin = " or ".join(value.in_words() for value in node.id)
        self.lacks.append((scope.records, f"'{name}' has no id from {origin}"))
        # An entry that is empty altogether, such as an optional publisher, loses nothing and is only counted.
        filled = np.zeros(len(scope), dtype=bool)
        for field in self.field_specs:
            for column in field.value.columns() if field.entry == name else ():
                filled[rows_of(scope.values(column))] = True
        reason = f"There is no id from {origin}, so the other values of '{name}' are dropped."
        self.out.lose(scope.records[filled], f"{name}.id", [""] * int(filled.sum()), reason)

    def _edges(self, name: str, edge: EdgeSpec) -> None:
        left, right = (
            self.made[end.entry].scope if end.entry else self.root for end in (edge.start, edge.end)
        )
        scope, left_rows, right_rows = left.joined(right)
        if edge.for_each:
            scope, rows, _ = scope.joined(self._looped(name, edge.for_each))
            left_rows, right_rows = left_rows[rows], right_rows[rows]
        passes = self._passing(scope, edge.where, name)
        scope = scope.keep(passes)
        starts = self._end(edge.start, scope, left_rows[passes], f"{name}.from")
        ends = self._end(edge.end, scope, right_rows[passes], f"{name}.to")
        for side, found in (("from", starts), ("to", ends)):
            self.lacks.append(
                (scope.records[counts(found, len(scope)) == 0], f"'{name}' has no '{side}' end")
            )

        first, second = pairs(rows_of(starts), rows_of(ends))
        rows = rows_of(starts)[first]
        complete = np.bincount(rows, minlength=len(scope)) > 0
        places = (np.cumsum(complete) - 1)[rows]
        records, scope = scope.records[rows], scope.keep(complete)
        fields = self._fields(name, scope)
        if not (kept := self._complete(name, scope, fields)[places]).all():
            records, first, second, places = records[kept], first[kept], second[kept], places[kept]
        fields = [_repeated(field, places) for field in fields]
        keys = self._keys(name, edge.key, scope).iloc[places] if edge.key else None
        self.out.edges.append(EdgeRows(name, records, starts.iloc[first], ends.iloc[second], fields, keys))

    def _keys(self, name: str, key: list[Value], scope: Scope) -> Texts:
        """A key for each row. Each value keeps its place in it, so `a` and none differs from none and `a`."""
        evaluator, rows = self._on(scope, f"{name}.key"), np.arange(len(scope))
        parts = [joined(evaluator.field(value, ID).values, ",").reindex(rows, fill_value="") for value in key]
        return joined(in_row_order(parts), "|")

    def _end(self, end: End, scope: Scope, entry_rows: Positions, name: str) -> Texts:
        if end.entry:
            return texts(arrow(self.made[end.entry].ids).take(entry_rows), np.arange(len(scope)))
        evaluator = self._on(scope, name)
        if end.id:
            return evaluator.all(end.id, ID)
        rows = np.arange(len(scope))
        chosen: dict[str, np.ndarray] = {}
        for property, values in end.match.items():
            found = evaluator.all(values, self.settings.kinds[property])
            kept, picked = pairs(rows, rows_of(found))
            rows, chosen = rows[kept], {other: column[kept] for other, column in chosen.items()}
            chosen[property] = found.to_numpy(dtype=object)[picked]
        matches = [
            match_text(dict(zip(chosen, row, strict=True))) for row in zip(*chosen.values(), strict=True)
        ]
        found = texts(matches, rows)
        return found[~evaluator.too_long(found, ID)]

    def _fields(self, entry: str, scope: Scope) -> list[FieldValues]:
        return [
            self._on(scope, field.name).field(field.value, self.settings.kinds[field.property])
            for field in self.field_specs
            if field.entry == entry
        ]

    def _on(self, scope: Scope, name: str) -> Evaluator:
        return Evaluator(scope, name, self.settings, self.out)

    def _reject(self) -> None:
        barren = ~self.out.fruitful() & (self.tried | ~self.left_out)
        reasons: dict[int, dict[str, None]] = defaultdict(dict)
        for records, reason in self.lacks:
            for record in records[barren[records]].tolist():
                reasons[record][reason] = None
        for record in np.flatnonzero(barren).tolist():
            why = "; ".join(reasons[record]) or "for_each finds no value in it"
            self.out.rejected[record] = f"The record gives nothing: {why}."


def _repeated(field: FieldValues, rows: Positions) -> FieldValues:
    """A field's values for each place in `rows`."""
    places, picked = pairs(rows, rows_of(field.values))
    return replace(
        field,
        values=texts(arrow(field.values).take(picked), places),
        raw=texts(arrow(field.raw).take(picked), places),
    )
