"""Steps that take pieces out of a text, or leave it out."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any, Self

from pydantic import model_validator

from kgportal.errors import PortalError
from kgportal.formats.json_paths import JsonPath
from kgportal.formats.json_text import DECODER, json_text
from mappings.language.numbers import NumberText
from mappings.language.patterns import compiled
from mappings.language.scalars import PatternText, Text, TextList, checked_by
from mappings.language.steps.base import Context, Step

_CLOSING = {"(": ")", "[": "]", "{": "}"}
_json_path = lru_cache(maxsize=512)(JsonPath)


class Split(Step):
    """At a text, or at what a pattern finds."""

    main = "at"
    at: Text | None = None
    pattern: PatternText | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.at is None) == (self.pattern is None):
            raise ValueError("Give either the text to split at, or pattern.")
        return self

    def apply(self, text: str, context: Context) -> list[str]:
        return text.split(self.at) if self.pattern is None else compiled(self.pattern).split(text)


class SplitOutsideBrackets(Step):
    """a (b, c), d gives a (b, c) and d."""

    title = "Split outside brackets"
    main = "at"
    at: Text = ","

    def apply(self, text: str, context: Context) -> list[str]:
        # A bracket that is never closed shelters nothing, so one stray does not swallow the rest.
        opened: list[int] = []
        closes: dict[int, int] = {}
        for place, character in enumerate(text):
            if character in _CLOSING:
                opened.append(place)
            elif opened and character == _CLOSING[text[opened[-1]]]:
                closes[opened.pop()] = place
        pieces, start, place = [], 0, 0
        while place < len(text):
            if text.startswith(self.at, place):
                pieces.append(text[start:place])
                start = place = place + len(self.at)
            else:
                place = closes.get(place, place) + 1
        return [*pieces, text[start:]]


class Extract(Step):
    """Gives all that a pattern finds, or its group."""

    main = "pattern"
    pattern: PatternText

    def apply(self, text: str, context: Context) -> list[str]:
        if found := compiled(self.pattern).extract(text):
            return found
        raise ValueError(f"The pattern '{self.pattern}' finds nothing in it.")


class Skip(Step):
    """Leaves out these texts, or those in which a pattern is found."""

    main = "values"
    values: TextList = []
    pattern: PatternText | None = None

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.values and self.pattern is None:
            raise ValueError("Give the texts to skip, or pattern.")
        return self

    def apply(self, text: str, context: Context) -> str:
        skipped = text in self.values or (self.pattern is not None and compiled(self.pattern).found_in(text))
        return "" if skipped else text


class Json(Step):
    """Gives what a path finds in it. The path @ is the whole."""

    title = "Read JSON"
    main = "path"
    path: Annotated[Text, checked_by(_json_path)] = "@"

    def apply(self, text: str, context: Context) -> list[str]:
        try:
            found = _json_path(self.path).search(DECODER.decode(text))
        except (json.JSONDecodeError, RecursionError):
            raise ValueError("It is not JSON.") from None
        except PortalError as error:
            raise ValueError(str(error)) from None
        if found is None:
            raise ValueError(f"'{self.path}' finds nothing in it.")
        return list(_texts(found))


def _texts(found: Any) -> Iterator[str]:
    if isinstance(found, list):
        for item in found:
            yield from _texts(item)
    elif type(found) is int or isinstance(found, float):
        yield NumberText(json_text(found))
    elif found is not None:
        yield found if isinstance(found, str) else json_text(found)
