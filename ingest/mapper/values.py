"""Evaluating the values of a mapping on the rows of a scope."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from ingest.mapper.output import FieldValues, Mapped
from ingest.mapper.rules import breaches
from ingest.mapper.scope import Scope
from ingest.mapper.series import (
    Mask,
    Texts,
    arrow,
    cleaned,
    counts,
    distinct,
    in_row_order,
    joined,
    pairs,
    rows_of,
    split,
    texts,
)
from ingest.mapper.settings import CONCEPT, ID, Settings
from ingest.mapper.steps import run_steps
from ingest.readers.base import Positions
from kgportal.errors import PortalError
from mappings.language.conversion import convert
from mappings.language.formulas import parse_formula
from mappings.language.spec import Value
from mappings.language.templates import parse_template

__all__ = ["CONCEPT", "ID", "Evaluator", "Settings"]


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
        if value.required:
            lacking = np.flatnonzero(counts(values, len(self.scope)) == 0)
            reason = f"A value from {value.in_words()} is required, so its node or edge is dropped."
            self._lose(texts([""] * len(lacking), lacking), reason)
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
        values = raw = split(self._origin(value), value.split) if value.split else self._origin(value)
        if value.steps:
            try:
                values, origins, dropped, reasons = run_steps(raw, value.steps, self.settings)
            except PortalError as error:
                raise PortalError(f"{self.name}: {error}") from None
            self._lose(raw.iloc[dropped], reasons)
            raw = raw.iloc[origins]
        if value.prefix:
            values = cleaned(value.prefix + values)
        if value.rules and len(values):
            why = breaches(values, value.rules, self.settings)
            wrong = why.astype(bool)
            self._lose(values[wrong], why[wrong].tolist())
            values, raw = _without(wrong, values, raw)
        return values, raw

    def _origin(self, value: Value) -> Texts:
        if value.column is not None:
            return self.scope.values(value.column)
        if value.template is not None:
            return self._filled(value.template)
        if value.compute is not None:
            return self._computed(value.compute)
        if value.first is not None:
            return self._first(value.first)
        if value.join is not None:
            parts = [self.field(each, "text").values for each in value.join]
            return cleaned(joined(in_row_order(parts), value.joiner))
        return cleaned(texts([value.constant] * len(self.scope), np.arange(len(self.scope))))

    def _first(self, choices: list[Value]) -> Texts:
        found, rows = [], np.arange(len(self.scope))
        for choice in choices:
            # Only on the rows still in want, so that a fallback which is not needed logs nothing.
            values = replace(self, scope=self.scope.take(rows)).field(choice, "text").values
            found.append(texts(arrow(values), rows[rows_of(values)]))
            rows = rows[counts(values, len(rows)) == 0]
        return in_row_order(found)

    def _filled(self, text: str) -> Texts:
        template = parse_template(text)
        rows, cells = self._cells(text)
        filled = texts([template.texts[0]] * len(rows), rows)
        for column, after in zip(cells, template.texts[1:], strict=True):
            filled = filled + texts(arrow(column), rows) + after
        return cleaned(filled)

    def _computed(self, text: str) -> Texts:
        formula = parse_formula(text)
        rows, cells = self._cells(text)
        operands = list(zip(*(column.tolist() for column in cells), strict=True)) or [()] * len(rows)
        results, reasons = {}, {}
        for each in dict.fromkeys(operands):
            try:
                results[each] = formula.result(each, self.settings.decimal)
            except ValueError as error:
                reasons[each] = str(error)
        failed = [place for place, each in enumerate(operands) if each in reasons]
        shown = texts([", ".join(operands[place]) for place in failed], rows[failed])
        self._lose(shown, [reasons[operands[place]] for place in failed])
        return cleaned(texts([results.get(each, "") for each in operands], rows))

    def _cells(self, text: str) -> tuple[Positions, list[Texts]]:
        """The row of each result of a template or formula, and what stands in each of its braces there."""
        names = parse_template(text).columns
        size = len(self.scope)
        columns = {column: self.scope.values(column) for column in names}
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
        return rows, [columns[name].iloc[picks[name]] for name in names]

    def _lose(self, values: Texts, reasons: list[str] | str) -> None:
        if len(values):
            self.out.lose(self.scope.records[rows_of(values)], self.name, values.tolist(), reasons)


def _without(mask: Mask, values: Texts, raw: Texts) -> tuple[Texts, Texts]:
    return (values[~mask], raw[~mask]) if mask.any() else (values, raw)
