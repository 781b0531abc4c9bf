"""What `lt`, `le`, `gt` and `ge` can compare."""

import re
from datetime import date
from decimal import Decimal

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?=$|[T ]\d)")


def orderable(text: str) -> Decimal | date | None:
    """The number that a text is, or the day of its ISO date or time."""
    text = text.strip()
    if _NUMBER.fullmatch(text):
        return Decimal(text)
    if day := _DATE.match(text):
        try:
            return date.fromisoformat(day[0])
        except ValueError:
            return None
    return None
