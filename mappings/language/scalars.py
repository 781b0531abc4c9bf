"""The validated string types of a mapping: names, templates, formulas, patterns and bounds."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, StringConstraints

from kgportal.errors import PortalError
from mappings.language.formulas import parse_formula
from mappings.language.ordering import orderable
from mappings.language.patterns import compiled
from mappings.language.templates import parse_template


def as_list(data: Any) -> list[Any]:
    return [item for each in data for item in as_list(each)] if isinstance(data, list) else [data]


def checked_by(parse: Callable[[Any], object]) -> AfterValidator:
    """Keeps what was written, unless `parse` raises a ValueError for it."""

    def check(written: Any) -> Any:
        parse(written)
        return written

    return AfterValidator(check)


def _valid_pattern(pattern: str) -> str:
    try:
        compiled(pattern)
    except PortalError as error:
        raise ValueError(str(error)) from None
    return pattern


def _valid_bound(operand: str) -> str:
    if orderable(operand) is None:
        raise ValueError(f"'{operand}' is neither a number nor a date such as 2020-12-31.")
    return operand


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Names = Annotated[list[Name], BeforeValidator(as_list)]
Text = Annotated[str, StringConstraints(min_length=1)]
TextList = Annotated[list[str], BeforeValidator(as_list)]
TemplateText = Annotated[str, checked_by(parse_template)]
FormulaText = Annotated[str, checked_by(parse_formula)]
PatternText = Annotated[str, AfterValidator(_valid_pattern)]
Bound = Annotated[str, AfterValidator(_valid_bound)]
