"""Numbers as people write them. A ConversionError carries the reason for refusing one."""

import re
from decimal import Decimal

from mappings.language.errors import ConversionError

UNCLEAR = "?"
"""In place of a decimal mark: the number's column shows that its mark cannot be taken at face value."""

PLAIN_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]{1,4})?")

_SHAPE = re.compile(r"([-+]?)([0-9.,' ]*[0-9][.,]?)([eE][-+]?[0-9]{1,4})?")
_TYPOGRAPHY = str.maketrans(
    "\u2212\u2013\u00a0\u2009\u202f\u2019０１２３４５６７８９．－", "--   '0123456789.-"
)
_THOUSANDS_OR_FRACTION = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")
_GROUPS = r"[0-9]*|[1-9][0-9]{0,2}([.,' ])[0-9]{3}(?:\1[0-9]{3})*|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"


class NumberText(str):
    """A text that a step wrote from a number: its point is a decimal mark, whatever the source's is."""

    __slots__ = ()


def to_integer(text: str, decimal: str | None) -> str:
    number = _parse(text, decimal, doubtful=".,")
    if number != number.to_integral_value():
        raise ConversionError(f"'{text}' is not a whole number.")
    if not -(2**63) <= number < 2**63:
        raise ConversionError(
            f"'{text}' is too large for an integer.", "If it is a code, make the property text."
        )
    return str(int(number))


def to_number(text: str, decimal: str | None) -> str:
    # Programs write 1.234 for a fraction, so only the comma leaves doubt.
    number = _parse(text, decimal, doubtful=",")
    if not number:
        return "0"
    # Numbers too small for a float are kept, since p-values get that small.
    if not -9999 <= number.adjusted() <= 307:
        raise ConversionError(f"'{text}' is beyond the range of numbers.")
    digits, mark, exponent = format(number, "f" if -7 < number.adjusted() < 21 else "e").partition("e")
    return (digits.rstrip("0").rstrip(".") if "." in digits else digits) + mark + exponent


def _parse(text: str, decimal: str | None, *, doubtful: str) -> Decimal:
    shape = _SHAPE.fullmatch(text.translate(_TYPOGRAPHY))
    if not shape:
        raise ConversionError(f"'{text}' is not a number.")
    sign, digits, exponent = shape.groups("")
    digits = digits.lstrip()
    either = _THOUSANDS_OR_FRACTION.fullmatch(digits)
    if decimal == UNCLEAR:
        decimal, doubtful = None, ".,"
    if either and either[1] in doubtful and not decimal and not exponent:
        raise ConversionError(
            f"'{text}' is ambiguous: its '{either[1]}' may mark thousands or decimals.",
            "Set read.decimal to the decimal mark, '.' or ','.",
        )
    mark = decimal or _decimal_mark(digits)
    # A point that cannot part thousands has one reading only.
    if mark == "," and not either and re.fullmatch(r"[0-9]*\.[0-9]+", digits):
        mark = "."
    whole, _, fraction = digits.partition(mark)
    if not re.fullmatch(_GROUPS, whole) or not re.fullmatch("[0-9]*", fraction):
        setting = f" with '{decimal}' as read.decimal" if decimal else ""
        raise ConversionError(f"'{text}' is not a number{setting}.")
    return Decimal(f"{sign}0{re.sub('[^0-9]', '', whole)}.{fraction}{exponent}")


def _decimal_mark(digits: str) -> str:
    """The last mark, unless it repeats and so parts thousands."""
    last = "," if digits.rfind(",") > digits.rfind(".") else "."
    return last if digits.count(last) < 2 else {",": ".", ".": ","}[last]
