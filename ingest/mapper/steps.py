"""Running a value's steps over a column, once for each distinct text."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ingest.mapper.series import Texts, arrow, pairs, per_distinct, rows_of, texts
from ingest.mapper.settings import Settings
from ingest.readers.base import Positions
from kgportal.tabular.decoding import storable
from kgportal.text import clean
from mappings.language.steps.base import Context
from mappings.language.steps.registry import read_step

MOST_GROWTH = 1_000_000
"""The characters that steps may add to one text. A few replacements in a row can multiply it without end."""


class Stepped(NamedTuple):
    values: Texts
    origins: Positions
    """For each value, the place of the text that it came from."""
    dropped: Positions
    reasons: list[str]


def run_steps(values: Texts, written: list[Any], settings: Settings) -> Stepped:
    steps = [read_step(each) for each in written]
    context = Context(settings.tables, settings.decimal)

    def through(original: str) -> tuple[list[str], list[str]]:
        current, reasons = [original], []
        for step in steps:
            made: list[str] = []
            for text in current:
                try:
                    result = step.apply(text, context)
                except ValueError as error:
                    reasons.append(str(error))
                else:
                    made += [result] if isinstance(result, str) else result
            if sum(map(len, made)) > len(original) + MOST_GROWTH:
                return [], [f"The steps lengthen it by more than {MOST_GROWTH:,} characters."]
            current = [text for each in made if (text := clean(storable(each)))]
        return current, reasons

    results, codes = per_distinct(values, through)
    made, origins = _spread([result[0] for result in results], codes)
    reasons, dropped = _spread([result[1] for result in results], codes)
    return Stepped(texts(arrow(made), rows_of(values)[origins]), origins, dropped, reasons.tolist())


def _spread(lists: list[list[str]], codes: Positions) -> tuple[Texts, Positions]:
    """The items of the list that each code names, each with its code's place."""
    owners = np.repeat(np.arange(len(lists)), [len(each) for each in lists] or 0)
    places, picked = pairs(codes, owners)
    return texts(list(chain.from_iterable(lists)), owners).iloc[picked], places
