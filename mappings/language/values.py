"""The shape of a value: where its texts come from, what is done to them, and what they must be."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from kgportal.formats.documents import Section
from mappings.language.scalars import (
    Bound,
    FormulaText,
    Name,
    PatternText,
    TemplateText,
    Text,
    TextList,
    as_list,
    checked_by,
)
from mappings.language.steps.base import Step
from mappings.language.steps.lookups import Lookup
from mappings.language.steps.registry import read_step
from mappings.language.templates import parse_template

ORIGINS = ("column", "template", "constant", "first", "join", "compute")
POSITION = "_position"


class Unmatched(Section):
    policy: Literal["keyword", "vocabulary", "ignore", "fail"]
    vocabulary: Name | None = None

    @classmethod
    def expand(cls, data: Any) -> Any:
        if data in ("keyword", "ignore", "fail"):
            return {"policy": data}
        if isinstance(data, dict) and data.get("vocabulary"):
            return {**data, "policy": "vocabulary"}
        raise ValueError("Expected keyword, ignore, fail or {vocabulary: CODE}.")


class Rules(Section):
    """The checks under a value's `rules`. They are unrelated to the rules of a value table."""

    required: bool = False
    pattern: PatternText | None = None
    min: Bound | None = None
    max: Bound | None = None
    above: Bound | None = None
    below: Bound | None = None
    one_of: TextList | None = None
    none_of: TextList | None = None


class Value(Section):
    """Where a mapping gets texts from, such as a column or a template, and the steps applied to them."""

    main = "column"
    column: Text | None = None
    template: TemplateText | None = None
    constant: str | None = None
    first: "Values | None" = None
    join: "Values | None" = None
    compute: FormulaText | None = None
    joiner: str = Field("", alias="with")
    split: Text | None = None
    steps: Annotated[list[Annotated[Any, checked_by(read_step)]], BeforeValidator(as_list)] = []
    prefix: str = ""
    rules: Rules | None = None
    table: Name | None = None
    unmatched: Unmatched | None = None
    language: Annotated[str, StringConstraints(max_length=40)] | None = None

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if sum(getattr(self, origin) is not None for origin in ORIGINS) != 1:
            raise ValueError("Give exactly one of column, template, constant, first, join and compute.")
        if self.joiner and self.join is None:
            raise ValueError("'with' belongs to join.")
        if any(each.table or each.unmatched or each.language for each in self.inner()):
            raise ValueError("table, unmatched and language belong beside first or join, not inside.")
        return self

    @property
    def required(self) -> bool:
        return self.rules is not None and self.rules.required

    @property
    def bounded(self) -> bool:
        """Whether a rule compares it with a number or a date."""
        rules = self.rules
        return rules is not None and any((rules.min, rules.max, rules.above, rules.below))

    @property
    def untouched(self) -> bool:
        """Whether it is a plain column, with no split, prefix, step or rule."""
        return self.column is not None and not (self.split or self.prefix or self.steps or self.rules)

    def inner(self) -> "list[Value]":
        return self.first or self.join or []

    def columns(self) -> tuple[str, ...]:
        if (braced := self.template or self.compute) is not None:
            return parse_template(braced).columns
        return (self.column,) if self.column else tuple(c for each in self.inner() for c in each.columns())

    def all_steps(self) -> Iterator[Step]:
        for value in self.inner():
            yield from value.all_steps()
        yield from map(read_step, self.steps)

    def lookups(self) -> Iterator[str]:
        """The tables that its steps name."""
        return (step.table for step in self.all_steps() if isinstance(step, Lookup))

    def in_words(self) -> str:
        kind = next(kind for kind in ORIGINS if getattr(self, kind) is not None)
        parts = [each.in_words() for each in self.inner()]
        words = (" or " if self.first else " and ").join(parts) or f"{kind} “{getattr(self, kind)}”"
        return words + (f", split at “{self.split}”" if self.split else "")


Values = Annotated[list[Value], BeforeValidator(as_list), Field(min_length=1)]


class ForEach(Value):
    alias: Name = Field(alias="as")

    def reach(self, column: str) -> str | None:
        """The rest of a column that starts with the alias (`.name` of `author.name`), else None."""
        column = column.strip()
        head, rest = column[: len(self.alias)], column[len(self.alias) :]
        return rest if head.casefold() == self.alias.casefold() and rest[:1] in ("", ".", "/") else None


class TypeChoice(Value):
    cases: dict[str, Name] = {}
    patterns: dict[PatternText, Name] = {}

    @model_validator(mode="after")
    def _has_choices(self) -> Self:
        if not self.cases and not self.patterns:
            raise ValueError("Give cases or patterns, each with the type that it stands for.")
        return self


class Condition(Section):
    main = "eq"
    eq: str | None = None
    ne: str | None = None
    lt: Bound | None = None
    le: Bound | None = None
    gt: Bound | None = None
    ge: Bound | None = None
    among: TextList | None = Field(None, alias="in")
    matches: PatternText | None = None
    unlike: Annotated[list[PatternText], BeforeValidator(as_list)] | None = None

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("Give a text, or one of eq, ne, lt, le, gt, ge, in, matches and unlike.")
        return self
