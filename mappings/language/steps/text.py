"""Steps that rewrite a text."""

from hashlib import sha256
from typing import Annotated, Self

from pydantic import Field, model_validator

from kgportal.errors import PortalError
from kgportal.formats.html import plain_text
from mappings.language.formulas import parse_formula
from mappings.language.numbers import NumberText, to_number
from mappings.language.patterns import compiled
from mappings.language.scalars import FormulaText, PatternText, TemplateText, Text, checked_by
from mappings.language.steps.base import Context, Step
from mappings.language.templates import parse_template


class Lower(Step):
    """Ab gives ab."""

    title = "Lower case"

    def apply(self, text: str, context: Context) -> str:
        return text.lower()


class Upper(Step):
    """Ab gives AB."""

    title = "Upper case"

    def apply(self, text: str, context: Context) -> str:
        return text.upper()


class Capitalize(Step):
    """old MAPS gives Old Maps."""

    title = "Capitalise words"

    def apply(self, text: str, context: Context) -> str:
        return " ".join(word.capitalize() for word in text.split(" "))


class Squeeze(Step):
    """Runs of spaces and line ends become one space."""

    title = "Squeeze spaces"

    def apply(self, text: str, context: Context) -> str:
        return " ".join(text.split())


class StripHtml(Step):
    """Removes tags, comments and scripts, and turns &amp; into &."""

    title = "Strip HTML"

    def apply(self, text: str, context: Context) -> str:
        return plain_text(text)


class Digest(Step):
    """Gives 32 characters that stand for the text and do not show it, as for an id from an e-mail address."""

    title = "Digest"

    def apply(self, text: str, context: Context) -> str:
        return sha256(text.encode()).hexdigest()[:32]


class Replace(Step):
    """Replaces a text, or what a pattern finds."""

    text: Text | None = None
    pattern: PatternText | None = None
    replacement: str = Field("", alias="with")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if (self.text is None) == (self.pattern is None):
            raise ValueError("Give either text or pattern.")
        try:
            compiled(f"{self.pattern or ''}|").replace("", self.replacement if self.pattern else "")
        except PortalError:
            raise ValueError(
                f"'{self.replacement}' names a group that the pattern lacks, or has a lone backslash."
            ) from None
        return self

    def apply(self, text: str, context: Context) -> str:
        if self.text is not None:
            return text.replace(self.text, self.replacement)
        return compiled(self.pattern or "").replace(text, self.replacement)


def _only_value(braced: str) -> None:
    if set(parse_template(braced).columns) - {"value"}:
        raise ValueError("In a step, the braces can hold only the word value.")


class Format(Step):
    """Such as https://doi.org/{value}."""

    title = "Put into a template"
    main = "template"
    template: Annotated[TemplateText, checked_by(_only_value)]

    def apply(self, text: str, context: Context) -> str:
        return text.join(parse_template(self.template).texts)


class Compute(Step):
    """Such as {value} * 2."""

    main = "formula"
    reads_number = True
    formula: Annotated[FormulaText, checked_by(_only_value)]

    def apply(self, text: str, context: Context) -> str:
        formula = parse_formula(self.formula)
        return NumberText(formula.result([to_number(text, context.decimal) for _ in formula.columns]))


class Float(Step):
    """9 gives 9.0."""

    title = "Write as a decimal number"
    reads_number = True

    def apply(self, text: str, context: Context) -> str:
        return NumberText(float(to_number(text, context.decimal)))
