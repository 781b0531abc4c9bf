"""Evaluating the values of a mapping on the slots of a scope."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow.compute as pc

from ingest.mapper.cells import Cells
from ingest.mapper.columns import Columns
from ingest.mapper.output import FieldValues, Mapped
from ingest.mapper.rules import breaches
from ingest.mapper.scope import Scope
from ingest.mapper.series import (
    Mask,
    Texts,
    arrow,
    cleaned,
    combinations,
    counts,
    distinct,
    in_slot_order,
    interleaved,
    joined,
    slots_of,
    split,
    texts,
)
from ingest.mapper.settings import CONCEPT, ID, Settings
from ingest.mapper.steps import run_steps
from ingest.readers.base import Positions
from kgportal.errors import PortalError
from mappings.language.formulas import parse_formula
from mappings.language.numbers import to_number
from mappings.language.steps.registry import read_step
from mappings.language.templates import parse_template
from mappings.language.values import ForEach, Value


@dataclass(frozen=True)
class Evaluator:
    """Evaluates one field, id or end. The values that it drops go to `out.losses`, under `name`."""

    scope: Scope
    name: str
    settings: Settings
    out: Mapped

    def field(self, value: Value, kind: str) -> FieldValues:
        cells, raw = self.cells(value, kind)
        return FieldValues(self.name, cells.values, raw)

    def cells(self, value: Value, kind: str, *, numeric: bool = False) -> tuple[Cells, Texts]:
        """The results, and what each was in the file. `numeric` asks for their typed numbers too."""
        converting = kind not in (CONCEPT, ID, "text")
        cells, raw = self._texts(value, numeric or (converting and kind != "url"))
        if kind in self.settings.longest:
            cells, raw = _without(self.too_long(cells.values, kind), cells, raw)
        if converting and len(raw):
            values, reasons = cells.converted(kind, value.columns(), self.settings)
            wrong = reasons.notna().to_numpy()
            self._lose(raw[wrong], reasons[wrong].tolist())
            cells, raw = _without(wrong, Cells(values), raw)
        if value.required:
            lacking = np.flatnonzero(counts(cells.values, len(self.scope)) == 0)
            reason = f"A value from {value.in_words()} is required, so its node or edge is dropped."
            self._lose(texts([""] * len(lacking), lacking), reason)
        return cells, raw

    def looped(self, loop: ForEach) -> Scope:
        """A slot for each item of a `for_each`. The scope must be that of the rows."""
        if loop.untouched and (parts := self.scope.columns.batch.records.parts(loop.column or "")):
            return self.scope.looped(loop, parts[0], Columns(parts[1]))
        cells = self.cells(loop, "text", numeric=True)[0]
        items = Columns(None, {"": cells.at(np.arange(len(cells.values)))})
        return self.scope.looped(loop, slots_of(cells.values), items)

    def all(self, values: list[Value], kind: str) -> Texts:
        """The distinct results of a list of values."""
        return distinct(in_slot_order([self.field(value, kind).values for value in values]))

    def too_long(self, values: Texts, kind: str) -> Mask:
        limit = self.settings.longest[kind]
        long = pc.binary_length(arrow(values)).to_numpy() > limit
        if long.any():
            self._lose(values[long], f"It is longer than {limit:,} bytes, the most for one {kind}.")
        return long

    def _texts(self, value: Value, numeric: bool) -> tuple[Cells, Texts]:
        steps = [read_step(each) for each in value.steps]
        cells = self._origin(value, numeric or value.bounded or any(step.reads_number for step in steps))
        if value.split:
            cells = cells.through(partial(split, separator=value.split))
        raw = cells.values
        if steps:
            try:
                cells, origins, dropped, reasons = run_steps(cells, steps, value.columns(), self.settings)
            except PortalError as error:
                raise PortalError(f"{self.name}: {error}") from None
            self._lose(raw.iloc[dropped], reasons)
            raw = raw.iloc[origins]
        if value.prefix:
            cells = cells.rewritten(cleaned(value.prefix + cells.values))
        if value.rules and len(raw):
            why = breaches(cells, value.rules, value.columns(), self.settings)
            wrong = why.astype(bool)
            self._lose(cells.values[wrong], why[wrong].tolist())
            cells, raw = _without(wrong, cells, raw)
        return cells, raw

    def _origin(self, value: Value, numeric: bool) -> Cells:
        if value.column is not None:
            return self.scope.cells(value.column, numeric=numeric)
        if value.template is not None:
            return self._filled(value.template, numeric)
        if value.compute is not None:
            return self._computed(value.compute)
        if value.first is not None:
            return self._first(value.first, numeric)
        if value.join is not None:
            parts = Cells.in_slot_order([self.cells(each, "text", numeric=numeric)[0] for each in value.join])
            leading = parts.take(~parts.values.index.duplicated())
            return leading.rewritten(cleaned(joined(parts.values, value.joiner)))
        return Cells(cleaned(texts([value.constant] * len(self.scope), np.arange(len(self.scope)))))

    def _first(self, choices: list[Value], numeric: bool) -> Cells:
        found, slots = [], np.arange(len(self.scope))
        for choice in choices:
            # Only on the slots that have no value yet, so that a fallback which is not needed logs nothing.
            cells = replace(self, scope=self.scope.take(slots)).cells(choice, "text", numeric=numeric)[0]
            found.append(cells.at(slots[slots_of(cells.values)]))
            slots = slots[counts(cells.values, len(slots)) == 0]
        return Cells.in_slot_order(found)

    def _filled(self, text: str, numeric: bool) -> Cells:
        template = parse_template(text)
        slots, columns = self._operands(text, numeric)
        filled = interleaved(template.texts, [column.values for column in columns], slots)
        return columns[0].rewritten(cleaned(filled)) if columns else Cells(cleaned(filled))

    def _computed(self, text: str) -> Cells:
        formula = parse_formula(text)
        slots, columns = self._operands(text, numeric=True)
        numerals = [
            column.each_number((name,), self.settings, lambda text, mark: (text, mark))
            for name, column in zip(formula.columns, columns, strict=True)
        ]
        operands = list(zip(*numerals, strict=True)) or [()] * len(slots)
        results, reasons = {}, {}
        for each in dict.fromkeys(operands):
            try:
                results[each] = formula.result([to_number(text, mark) for text, mark in each])
            except ValueError as error:
                reasons[each] = str(error)
        failed = [place for place, each in enumerate(operands) if each in reasons]
        shown = texts([", ".join(text for text, _ in operands[place]) for place in failed], slots[failed])
        self._lose(shown, [reasons[operands[place]] for place in failed])
        values = cleaned(texts([results.get(each, "") for each in operands], slots))
        return Cells(values, values)

    def _operands(self, text: str, numeric: bool) -> tuple[Positions, list[Cells]]:
        """The slot of each result of a template or formula, and what stands in each of its braces there."""
        names = parse_template(text).columns
        size = len(self.scope)
        cells = {column: self.scope.cells(column, numeric=numeric) for column in names}
        columns = {column: each.values for column, each in cells.items()}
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

        slots, picks = combinations(np.flatnonzero(complete & (lists <= 1)), columns)
        return slots, [cells[name].take(picks[name]) for name in names]

    def _lose(self, values: Texts, reasons: list[str] | str) -> None:
        if len(values):
            self.out.lose(self.scope.rows[slots_of(values)], self.name, values.tolist(), reasons)


def _without(mask: Mask, cells: Cells, raw: Texts) -> tuple[Cells, Texts]:
    return (cells.take(~mask), raw[~mask]) if mask.any() else (cells, raw)
