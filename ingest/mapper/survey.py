"""A second pass over the input, to learn its `Notation`. It is made only if an ambiguous value is met."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd

from ingest.mapper.cells import Cells, spans_among
from ingest.mapper.columns import BatchColumns
from ingest.mapper.notation import Notation, ambiguous
from ingest.mapper.output import Mapped
from ingest.mapper.scope import Scope
from ingest.mapper.series import slots_of
from ingest.mapper.settings import Settings
from ingest.mapper.values import Evaluator
from ingest.readers.base import Batch, Positions, Reading
from kgportal.errors import PortalError
from kgportal.text import clean
from mappings.language.spec import MappingSpec
from mappings.language.steps.registry import read_step
from mappings.language.values import ForEach, Value


@dataclass(frozen=True)
class _Input:
    """A value, cut short at the point where the mapping reads it as a number or a date."""

    value: Value
    loops: Sequence[ForEach]
    dates: bool = False


def with_survey(settings: Settings, spec: MappingSpec, read: Callable[[], Iterable[Reading]]) -> Settings:
    """Settings that survey the input when they first need to. `read` gives it from its start."""
    return replace(settings, notation=cache(partial(_survey, spec, settings, read)))


def notation_digests(spec: MappingSpec, settings: Settings, columns: BatchColumns) -> Positions:
    """For each row, a hash of how its ambiguous values are read; 0 if it has none.

    It belongs in the row's digest: an unchanged row is mapped anew when other rows change its decimal mark.
    """
    digests = np.zeros(len(columns.batch.records), dtype=np.int64)
    for number, (each, rows, cells) in enumerate(_evaluated(spec, settings, columns)):
        key = each.value.columns()
        if each.dates:
            unsure = spans_among(cells.values, key, settings)
            readings = np.full(int(unsure.sum()), "span")
        else:
            unsure = ambiguous(cells.values)
            readings = cells.take(unsure).numerals(key, settings)[1]
        if unsure.any():
            hashes = pd.util.hash_array(np.char.add(readings, str(number)).astype(object))
            np.add.at(digests, rows[unsure], hashes.view(np.int64))
    return digests


def _survey(spec: MappingSpec, settings: Settings, read: Callable[[], Iterable[Reading]]) -> Notation:
    notation = Notation()
    # The pass that maps the input meets the same error, and reports it.
    with suppress(PortalError):
        for batch in (reading for reading in read() if isinstance(reading, Batch)):
            for each, _, cells in _evaluated(spec, settings, BatchColumns(batch)):
                note = notation.note_dates if each.dates else notation.note_numbers
                note(each.value.columns(), cells.values[~cells.typed()])
    return notation


def _evaluated(
    spec: MappingSpec, settings: Settings, columns: BatchColumns
) -> Iterator[tuple[_Input, Positions, Cells]]:
    """Each input's cells with their rows, before `where` applies, since that may compare them."""
    root = Scope.of(columns, tuple(map(clean, spec.missing)))
    evaluator = Evaluator(root, "", replace(settings, lenient=True), Mapped(len(root)))
    for each in _inputs(spec, settings.kinds):
        scope = root
        for loop in each.loops:
            if any(loop.reach(column) is not None for column in each.value.columns()):
                scope = scope.joined(evaluator.looped(loop))[0]
        cells = replace(evaluator, scope=scope).cells(each.value, "text", numeric=True)[0]
        yield each, scope.rows[slots_of(cells.values)], cells


def _inputs(spec: MappingSpec, kinds: dict[str, str]) -> Iterator[_Input]:
    for placed in spec.placed_values():
        yield from _inputs_of(placed.value, kinds.get(placed.property or "", "text"), placed.loops)
    for column, condition, loops in spec.conditions():
        if condition.lt or condition.le or condition.gt or condition.ge:
            yield _Input(Value(column=column), loops)


def _inputs_of(value: Value, kind: str, loops: Sequence[ForEach]) -> Iterator[_Input]:
    for inner in value.inner():
        yield from _inputs_of(inner, "text", loops)
    reading = [place for place, step in enumerate(value.steps) if read_step(step).reads_number]
    if value.compute is not None:
        yield from (_Input(Value(column=column), loops) for column in value.columns())
    elif not value.columns():
        return
    elif reading:
        yield _Input(
            value.model_copy(update={"steps": value.steps[: reading[0]], "prefix": "", "rules": None}), loops
        )
    elif kind in ("integer", "number", "date") or value.bounded:
        yield _Input(value.model_copy(update={"rules": None}), loops, dates=kind == "date")
