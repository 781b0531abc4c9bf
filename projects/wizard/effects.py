"""What a value's split and steps make of some texts of the input, by the code that runs use."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from ingest.mapper.cells import Cells
from ingest.mapper.series import slots_of, split, texts
from ingest.mapper.settings import Settings
from ingest.mapper.steps import run_steps
from kgportal.errors import PortalError
from kgportal.formats.documents import Document, ProblemsError
from mappings.definitions.lookup_tables import read_replacements
from mappings.language.steps.base import Replacements
from mappings.language.steps.registry import read_step
from mappings.language.templates import parse_template
from mappings.language.values import Value

SHOWN = 5


@dataclass
class Effect:
    before: str
    after: list[str] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)
    """Why texts were dropped, or why the run would fail."""


def effects_of(given: dict[str, Any], samples: dict[str, list[str]], decimal: str | None) -> list[Effect]:
    """Those that change come first. `samples` are by folded column name. An unfinished value has none."""
    try:
        value = Document({key: each for key, each in given.items() if key != "as"}).read_as(Value)
    except ProblemsError:
        return []
    effects = [Effect(text) for text in _origins(value, samples)]
    if not effects:
        return []
    cells = Cells(texts([each.before for each in effects], np.arange(len(effects))))
    if value.split:
        cells = cells.through(partial(split, separator=value.split))
    names = set(value.lookups())
    # A table that saving will make is empty.
    tables = dict.fromkeys(names, Replacements()) | read_replacements(names)
    try:
        stepped = run_steps(
            cells, [*map(read_step, value.steps)], (), Settings({}, {}, None, decimal, tables)
        )
    except PortalError as error:
        return [Effect("", losses=[f"This would fail the run: {error}"])]
    for slot, text in zip(slots_of(stepped.cells.values), stepped.cells.values, strict=True):
        effects[slot].after.append(value.prefix + text)
    for slot, reason in zip(slots_of(cells.values)[stepped.dropped], stepped.reasons, strict=True):
        effects[slot].losses.append(reason)
    return sorted(effects, key=lambda each: each.after == [each.before])


def examples_of(effects: list[Effect]) -> list[Effect]:
    """A few, among them one with a loss if there is any."""
    losing = [each for each in effects if each.losses][:1]
    return [each for each in effects if each not in losing][: SHOWN - len(losing)] + losing


def _origins(value: Value, samples: dict[str, list[str]]) -> list[str]:
    """Texts of several columns are paired by their place among the samples, and need not share a row."""
    if value.constant is not None:
        return [value.constant]
    if value.first:
        return [text for each in value.first for text in _origins(each, samples)]
    if value.join:
        return [*map(value.joiner.join, zip(*(_origins(each, samples) for each in value.join), strict=False))]
    columns = [samples.get(name.strip().casefold(), []) for name in value.columns()]
    if value.template is None:
        return columns[0] if value.column else []
    fixed = parse_template(value.template).texts
    return [
        "".join(piece for pair in zip(fixed, (*row, ""), strict=True) for piece in pair)
        for row in zip(*columns, strict=False)
    ]
