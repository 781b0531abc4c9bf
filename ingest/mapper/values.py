"""Evaluating the values of a mapping on the rows of a scope."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from ingest.mapper.output import FieldValues, Mapped
from ingest.mapper.scope import Scope
from ingest.mapper.series import (
    Mask,
    Texts,
    arrow,
    cleaned,
    counts,
    distinct,
    in_row_order,
    pairs,
    rows_of,
    split,
    texts,
)
from mappings.language.conversion import convert
from mappings.language.spec import Value
from mappings.language.templates import parse_template

CONCEPT = "concept"
ID = "id"


@dataclass(frozen=True)
class Settings:
    """What evaluating needs to know beyond the mapping."""

    kinds: dict[str, str]
    """Each property's type, or `concept`."""
    longest: dict[str, int]
    """The most bytes that a value of some kinds can have."""
    date_order: str | None = None
    decimal: str | None = None


@dataclass(frozen=True)
class Evaluator:
    """Whatever it drops, it notes in `out` under `name`."""

    scope: Scope
    name: str
    settings: Settings
    out: Mapped

    def field(self, value: Value, kind: str) -> FieldValues:
        values, raw = self._texts(value)
        if kind in self.settings.longest:
            values, raw = _without(self.too_long(values, kind), values, raw)
        if kind not in (CONCEPT, ID, "text") and len(values):
            values, reasons = convert(
                values, kind, date_order=self.settings.date_order, decimal=self.settings.decimal
            )
            wrong = reasons.notna().to_numpy()
            self._lose(raw[wrong], reasons[wrong].tolist())
            values, raw = _without(wrong, values, raw)
        return FieldValues(self.name, values, raw)

    def all(self, values: list[Value], kind: str) -> Texts:
        """The distinct results of a list of values."""
        return distinct(in_row_order([self.field(value, kind).values for value in values]))

    def too_long(self, values: Texts, kind: str) -> Mask:
        limit = self.settings.longest[kind]
        long = pc.binary_length(arrow(values)).to_numpy() > limit
        if long.any():
            self._lose(values[long], f"It is longer than {limit:,} bytes, the most for one {kind}.")
        return long

    def _texts(self, value: Value) -> tuple[Texts, Texts]:
        if value.column is not None:
            raw = self.scope.values(value.column)
        elif value.template is not None:
            raw = self._filled(value.template)
        else:
            raw = cleaned(texts([value.constant] * len(self.scope), np.arange(len(self.scope))))
        if value.split:
            raw = split(raw, value.split)
        return (cleaned(value.prefix + raw) if value.prefix else raw), raw

    def _filled(self, text: str) -> Texts:
        template = parse_template(text)
        size = len(self.scope)
        columns = {column: self.scope.values(column) for column in template.columns}
        lists, complete = np.zeros(size, dtype=int), np.ones(size, dtype=bool)
        for values in columns.values():
            many = counts(values, size)
            lists += many > 1
            complete &= many > 0
        unclear = np.flatnonzero(complete & (lists > 1))
        reason = (
            "Several of the template's columns hold lists, so it is unclear which values belong together."
        )
        self._lose(texts([text] * len(unclear), unclear), reason)

        rows = np.flatnonzero(complete & (lists <= 1))
        picks: dict[str, np.ndarray] = {}
        for column, values in columns.items():
            kept, picked = pairs(rows, rows_of(values))
            rows, picks = rows[kept], {other: pick[kept] for other, pick in picks.items()} | {column: picked}
        filled = texts([template.texts[0]] * len(rows), rows)
        for column, after in zip(template.columns, template.texts[1:], strict=True):
            filled = texts(filled.array + columns[column].array.take(picks[column]) + after, rows)
        return cleaned(filled)

    def _lose(self, values: Texts, reasons: list[str] | str) -> None:
        if len(values):
            self.out.lose(self.scope.records[rows_of(values)], self.name, values.tolist(), reasons)


def _without(mask: Mask, values: Texts, raw: Texts) -> tuple[Texts, Texts]:
    return (values[~mask], raw[~mask]) if mask.any() else (values, raw)
