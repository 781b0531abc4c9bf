"""Which records are asked for, as a query string says it."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self
from urllib.parse import urlencode

from django.http import QueryDict

from curation.records.search import concepts_named
from ingest.models import Dataset
from kgportal.errors import PortalError, did_you_mean
from kgportal.text import clean
from mappings.language.errors import ConversionError
from mappings.models import Property
from mappings.models.schema import Schema
from vocabularies.models import Concept

TYPE, SOURCE, QUALITY = "@type", "@source", "@quality"
"""The facets that are no properties."""
MOST_CONDITIONS = 100
FAULTS = {
    ("incomplete", "required"): "Lacks a required value",
    ("incomplete", "recommended"): "Lacks a recommended value",
    ("links", "dead"): "Has a dead link",
}
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d{1,5})?", re.ASCII), "a number, such as 12.5"
_DATE = re.compile(r"\d{4}(-(0[1-9]|1[0-2])(-[0-3]\d)?)?", re.ASCII), "a date, such as 2024 or 2024-03-31"
BOUNDS = {Property.Kind.INTEGER: _NUMBER, Property.Kind.NUMBER: _NUMBER, Property.Kind.DATE: _DATE}
"""The kinds of value that have a range, with how its ends are written."""

_OPEN = {"q", "type", "concept", "narrower", "missing", "has"}
_INTERNAL = {"source", "hidden", "incomplete", "links"}
_FACETS = {"type": TYPE, "source": SOURCE, "incomplete": QUALITY, "links": QUALITY}


class RangeError(PortalError):
    """An end of a range, which people type, cannot be read."""

    def __init__(self, message: str, key: str) -> None:
        super().__init__(message)
        self.key = key


@dataclass(frozen=True)
class Scope:
    """What the one who asks may know of."""

    properties: frozenset[str] | None = None
    """None for all."""
    public: bool = False
    """Without hidden records, candidates, sources and quality."""


class Condition(NamedTuple):
    key: str
    value: str

    @property
    def test(self) -> str:
        return self.key.partition(".")[0]

    @property
    def subject(self) -> str:
        """The facet that it belongs to, if any."""
        if self.key in ("missing", "has"):
            return self.value
        return _FACETS.get(self.key) or self.key.partition(".")[2]

    @property
    def is_option(self) -> bool:
        """A record need meet only one of a facet's options, but each of the other conditions."""
        return bool(self.subject) and self.test not in ("min", "max")


@dataclass(frozen=True)
class Filter:
    pairs: tuple[Condition, ...]
    scope: Scope
    schema: Schema = field(repr=False, compare=False)
    concepts: dict[str, Concept] = field(default_factory=dict, repr=False, compare=False)
    """Those that the conditions name, by URI."""

    @classmethod
    def parse(cls, query: QueryDict | str = "", scope: Scope | None = None) -> Self:
        """Raises `PortalError` for what does not exist. Keys such as `page` are passed over."""
        asked = QueryDict(query) if isinstance(query, str) else query
        given = [
            Condition(key, value)
            for key, values in asked.lists()
            if key in _OPEN | _INTERNAL or key.startswith(("is.", "min.", "max."))
            for value in (values[-1:] if key in ("q", "hidden", "narrower") else values)
            if value.strip()
        ]
        if len(given) > MOST_CONDITIONS:
            raise PortalError(f"A filter can have up to {MOST_CONDITIONS} conditions.")
        empty = cls((), scope or Scope(), Schema.read())
        return replace(empty, pairs=tuple(dict.fromkeys(filter(None, map(empty._checked, given)))))

    @cached_property
    def properties(self) -> dict[str, Property]:
        allowed = self.scope.properties
        return {
            name: each for name, each in self.schema.properties.items() if allowed is None or name in allowed
        }

    def get(self, key: str) -> str:
        return next((each.value for each in self.pairs if each.key == key), "")

    def query(self, *added: tuple[str, str], without: Collection[tuple[str, str]] = ()) -> str:
        return urlencode([*(each for each in self.pairs if each not in without), *added], safe=":/@")

    def conditions(self) -> list[tuple[str, str]]:
        """Each in words, with the query string that lacks it."""
        shown = (each for each in self.pairs if each.key != "narrower")
        return [(self.in_words(each), self.query(without=[each])) for each in shown]

    def in_words(self, condition: Condition) -> str:
        (key, value), subject = condition, condition.subject
        if key == "concept" or (condition.test == "is" and self.properties[subject].takes_concepts):
            value = self.concepts[value].label
        return FAULTS.get(condition) or {
            "q": f"Holds “{value}”",
            "hidden": "Hidden by a curator",
            "missing": f"No {value}",
            "has": f"Has {value}",
            "is": f"{subject}: {value}",
            "min": f"{subject} from {value}",
            "max": f"{subject} up to {value}",
            "concept": f"Concept: {value}{' or below' if self.get('narrower') else ''}",
        }.get(condition.test, f"{key.capitalize()}: {value}")

    def check_subject(self, name: str) -> str:
        """The name of a column, a facet or something to sort by."""
        if name != TYPE and (name != SOURCE or self.scope.public):
            _check_known("property", name, self.properties)
        return name

    def _checked(self, condition: Condition) -> Condition | None:
        (key, value), subject = condition, condition.subject
        if key in _INTERNAL and self.scope.public:
            raise PortalError(f"There is no filter '{key}'.")
        if key in ("hidden", "narrower"):
            return Condition(key, "true") if _is_true(key, value) else None
        if key == "q":
            return Condition(key, clean(value))
        if key == "concept":
            return Condition(key, self._concept(value))
        if key == "type":
            _check_known("type", value, self.schema.types)
        elif key == "source":
            _check_known("source", value, Dataset.objects.values_list("name", flat=True))
        elif key in _FACETS:
            if condition not in FAULTS:
                raise PortalError(
                    f"{key} can be {' or '.join(word for each, word in FAULTS if each == key)}."
                )
        else:
            _check_known("property", subject, self.properties)
            property = self.properties[subject]
            if condition.test == "is" and property.takes_concepts:
                return Condition(key, self._concept(value))
            if not condition.is_option:
                return Condition(key, _bound(key, property, value.strip()))
        return condition

    def _concept(self, reference: str) -> str:
        [concept] = concepts_named([reference])
        if self.scope.public and concept.status != Concept.Status.ACTIVE:
            raise PortalError(f"There is no concept '{reference}'.")
        self.concepts[concept.uri] = concept
        return concept.uri


def _check_known(noun: str, name: str, known: Iterable[str]) -> None:
    if name not in (names := list(known)):
        raise PortalError(f"There is no {noun} '{name}'.{did_you_mean(name, names)}")


def _is_true(key: str, word: str) -> bool:
    if word.lower() not in ("true", "1", "yes", "on", "false", "0", "no", "off"):
        raise PortalError(f"{key} can be true or false.")
    return word.lower() in ("true", "1", "yes", "on")


def _bound(key: str, property: Property, text: str) -> str:
    if property.kind not in BOUNDS:
        raise PortalError(f"Only numbers and dates have a range, and '{property}' holds neither.")
    pattern, wanted = BOUNDS[Property.Kind(property.kind)]
    if pattern.fullmatch(text):
        return text
    from mappings.language.conversion import converter

    try:
        return converter(Property.Kind.DATE if pattern is _DATE[0] else Property.Kind.NUMBER)(text)
    except ConversionError as error:
        raise RangeError(f"The range of {property} needs {wanted}. {error.cause}", key) from None
