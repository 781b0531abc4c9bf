"""Reading texts as numbers or days, for `lt`, `le`, `gt`, `ge` and the rules on ranges."""

from contextlib import suppress
from datetime import date
from decimal import Decimal

from mappings.language.dates import to_date
from mappings.language.numbers import PLAIN_NUMBER, to_number


def as_number(text: str, decimal: str | None = None) -> Decimal | None:
    if decimal in (None, ".") and PLAIN_NUMBER.fullmatch(text):
        return Decimal(text)
    with suppress(ValueError):
        return Decimal(to_number(text, decimal))
    return None


def as_day(text: str, order: str | None = None) -> date | None:
    """A year or a month alone is no day."""
    with suppress(ValueError):
        return date.fromisoformat(to_date(text, order))
    return None


def orderable(text: str) -> Decimal | date | None:
    """The number or the day that a bound in a mapping stands for."""
    number = as_number(text.strip())
    return as_day(text.strip()) if number is None else number
