"""Running a value's steps over a column, once for each distinct text."""

from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from ingest.mapper.cells import Cells
from ingest.mapper.notation import Key
from ingest.mapper.series import Texts, pairs, per_distinct, slots_of, texts
from ingest.mapper.settings import Settings
from ingest.readers.base import Positions
from kgportal.errors import PortalError
from kgportal.formats.text import storable
from kgportal.text import clean
from mappings.language.numbers import PLAIN_NUMBER, NumberText
from mappings.language.steps.base import Context, Step

MOST_GROWTH = 1_000_000
"""The characters that steps may add to one text. A few replacements in turn can multiply it without end."""


class Stepped(NamedTuple):
    cells: Cells
    origins: Positions
    """For each value, the place of the text that it came from."""
    dropped: Positions
    reasons: list[str]


class _Cell(NamedTuple):
    text: str
    number: str


def run_steps(cells: Cells, steps: list[Step], key: Key, settings: Settings) -> Stepped:
    usual = Context(settings.tables, settings.decimal)

    def apply(step: Step, cell: _Cell) -> list[_Cell]:
        if step.reads_number:
            mark = "." if cell.number else settings.decimal_mark(key, cell.text)
            result = step.apply(cell.number or cell.text, replace(usual, decimal=mark))
        else:
            result = step.apply(cell.text, replace(usual, decimal=".") if cell.number == cell.text else usual)
        return [
            _Cell(text, _number_of(text, cell)) for text in ([result] if isinstance(result, str) else result)
        ]

    def through(original: str) -> tuple[list[_Cell], list[str]]:
        number, _, text = ("", "", original) if cells.numbers is None else original.partition(" ")
        current, reasons = [_Cell(text, number)], []
        for step in steps:
            made: list[_Cell] = []
            for cell in current:
                try:
                    made += apply(step, cell)
                except ValueError as error:
                    reasons.append(str(error))
                except PortalError:
                    if not settings.lenient:
                        raise
            if sum(len(each.text) for each in made) > len(original) + MOST_GROWTH:
                return [], [f"The steps lengthen it by more than {MOST_GROWTH:,} characters."]
            current = [_Cell(text, each.number) for each in made if (text := clean(storable(each.text)))]
        return current, reasons

    asked = cells.values if cells.numbers is None else cells.numbers + " " + cells.values.array  # type: ignore[operator]
    results, codes = per_distinct(asked, through)
    made, origins = _spread([[cell.text for cell in result[0]] for result in results], codes)
    numbers = [[cell.number for cell in result[0]] for result in results]
    typed = _spread(numbers, codes)[0] if any(map(any, numbers)) else None
    reasons, dropped = _spread([result[1] for result in results], codes)
    return Stepped(Cells(made, typed).at(slots_of(cells.values)[origins]), origins, dropped, reasons.tolist())


def _number_of(text: str, origin: _Cell) -> str:
    """The typed number that a step's result stands for, as in `Cells.rewritten`."""
    if isinstance(text, NumberText):
        return str(text)
    if text == origin.text:
        return origin.number
    return text if origin.number == origin.text and PLAIN_NUMBER.fullmatch(text) else ""


def _spread(lists: list[list[str]], codes: Positions) -> tuple[Texts, Positions]:
    """The items of the list that each code names, each with its code's place."""
    owners = np.repeat(np.arange(len(lists)), [len(each) for each in lists] or 0)
    places, picked = pairs(codes, owners)
    return texts(list(chain.from_iterable(lists)), owners).iloc[picked], places
