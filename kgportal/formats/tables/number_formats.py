"""What Excel's number formats, such as `00000`, `0.00` or `[h]:mm`, make of a cell's number.

Only digits are kept. Thousands separators, currency signs and units depend on the reader's locale or say
nothing of the value; the signs inside a code, as in `000-00-0000` or `"INV-"0000`, stay.
"""

import math
import operator
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cached_property

from kgportal.formats.tables.cells import Number, cell_text, duration_text

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[([<>=]+)(-?\d+(?:\.\d+)?)\]")
_ELAPSED = re.compile(r"\[(h+|m+|s+)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)
_LONGEST_DURATION = 1000
"""In days. A larger number in the format of a time is a date."""


class NumberFormat:
    def __init__(self, code: str, *, from_1904: bool = False) -> None:
        self._from_1904 = from_1904
        self._sections: list[list[str]] = [[]]
        for token in _TOKEN.findall(code[:255]):
            if token == ";":
                self._sections.append([])
            else:
                self._sections[-1].append(token)
        tokens = [token.lower() for token in self._sections[0]]
        elapsed = {found[1][0] for found in map(_ELAPSED.fullmatch, tokens) if found}
        self._units = elapsed | ({*tokens} & {*"ymdhs"})
        self._is_elapsed = bool(elapsed)
        self.is_time = self._is_elapsed or (bool(self._units & {*"hs"}) and not self._units & {*"yd"})
        self.is_date = bool(self._units) and not self.is_time

    @cached_property
    def is_plain(self) -> bool:
        """Whether every number shows as it is."""
        return not self._units and not any(token in _DIGITS for each in self._sections for token in each)

    def cell(self, number: float) -> str | None:
        """None for a date that there is not."""
        if not math.isfinite(number):
            return None
        if not self._units:
            return Number.of(number, None if self.is_plain else self._digits(number))
        try:
            return self._moment(number)
        except OverflowError:
            return None

    def _moment(self, days: float) -> str | None:
        span = timedelta(milliseconds=round(days * 86_400_000))
        is_short = self.is_time and abs(days) < _LONGEST_DURATION
        if self._is_elapsed or (is_short and not (0 <= days < 1 and "h" in self._units)):
            hours = "h" in self._units
            return duration_text(span, hours=hours, seconds="s" in self._units or not hours)
        if is_short or (0 < days < 1 and not self._from_1904):
            return cell_text((datetime.min + span).time())
        if self._from_1904:
            return cell_text(datetime(1904, 1, 1) + span)
        # Excel has a 0 January and a 29 February in 1900. Programs that go further back count without them.
        if days == 0 or 60 <= days < 61:
            return None
        return cell_text(datetime(1899, 12, 31 if 0 < days < 60 else 30) + span)

    def _digits(self, number: float) -> str | None:
        """None where the format hides the digits: in a fraction, a power of ten, thousands or a word."""
        tokens = self._section_for(number)
        places = [index for index, token in enumerate(tokens) if token in _DIGITS]
        if not places:
            return None
        start, end = places[0], places[-1] + 1
        before, body, after = tokens[:start], tokens[start:end], tokens[end:]
        if before[-1:] == ["."]:
            body = [before.pop(), *body]
        if {"E", "e"} & {*body} or ("/" in body and "?" in body) or after[:1] == [","]:
            return None
        percent = "%" * ("%" in tokens)
        value = abs(Decimal(f"{number:.15g}")).scaleb(2 if percent else 0)
        point = body.index(".") if "." in body else len(body)
        whole_part, fraction_part = [token for token in body[:point] if token != ","], body[point + 1 :]
        most = sum(token in _DIGITS for token in fraction_part)
        rounded = _ROUNDING.quantize(value, Decimal(1).scaleb(-most))
        whole, _, fraction = f"{rounded:f}".partition(".")
        whole = whole.zfill(whole_part.count("0"))
        fraction = fraction.rstrip("0").ljust(fraction_part.count("0"), "0")
        sign = "-" * (number < 0 and bool(rounded))
        is_code = whole_part.count("0") > 1 or any(_literal(token).strip() for token in whole_part)
        if is_code and not fraction_part and not percent and "," not in body:
            code = (
                "".join(map(_literal, before)) + _laid_out(whole, whole_part) + "".join(map(_literal, after))
            )
            return sign + code.strip().lstrip("-")
        return f"{sign}{whole}{'.' * bool(fraction)}{fraction}{percent}"

    def _section_for(self, number: float) -> list[str]:
        sections = self._sections[:3]
        if any(_CONDITION.fullmatch(token) for token in sections[0]):
            return next((tokens for tokens in sections if _admits(tokens, number)), [])
        index = 1 if number < 0 else 2 if number == 0 else 0
        return sections[index] if index < len(sections) and "@" not in sections[index] else sections[0]


def _admits(tokens: list[str], number: float) -> bool:
    conditions = filter(None, map(_CONDITION.fullmatch, tokens))
    return all(_COMPARISONS.get(each[1], operator.eq)(number, float(each[2])) for each in conditions)


def _laid_out(digits: str, tokens: list[str]) -> str:
    """The digits in their places, from the right. The first place takes all that are left."""
    text = ""
    for token in reversed(tokens[1:]):
        if token in _DIGITS:
            digits, text = digits[:-1], digits[-1:] + text
        else:
            text = _literal(token) + text
    return digits + text


def _literal(token: str) -> str:
    if token in _DIGITS or token[0] in "[_*":
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')
