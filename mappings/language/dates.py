"""Dates as people write them. A ConversionError carries the reason for refusing one.

General parsers fill in a missing day and settle 03/04 by a default, and either would be a silent guess here.
"""

import re
from contextlib import suppress
from datetime import date

from kgportal.text import without_accents
from mappings.language.errors import ConversionError

# English, French, German, Spanish, Portuguese, Italian and Dutch, without accents.
_MONTH_NAMES = (
    "january janvier januar janner enero janeiro gennaio januari",
    "february fevrier februar febrero fevereiro febbraio februari",
    "march mars marz mrz marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juin juni junio junho giugno",
    "july juillet juli julio julho luglio",
    "august aout agosto augustus",
    "september septembre septiembre setembro settembre",
    "october octobre oktober octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december decembre dezember diciembre dezembro dicembre",
)
_TIME = re.compile(
    r"(?:t|,? (?:at )?)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]\.?m\.?)? ?(?:z|[a-z]{2,3}t|utc)?"
    r"(?:[-+]\d\d(?::?\d\d)?)?$|(?<=\d{8})t\d{4,6}z?$|(?<=-\d\d-\d\d)(?:z|[-+]\d\d:\d\d)$"
)
_FILLER = re.compile(
    r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(?<=\d)(?:st|nd|rd|th|er|o)\b|\b(?:of|the|de|del)\b"
)
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\. ?\d{4}\.?")
_DASH = "[\u2012-\u2015\u2212]"
_SPAN = re.compile(
    rf"\d{{4}}(?: ?(?:{_DASH}|--) ?| - )\d{{1,4}}"  # 1824--7, or with a dash
    r"|\d{4}[-/]\d{4}"
    rf"|.*\d ?(?:[-/]+|{_DASH}|\.\.+)"  # It has no end.
    rf"|\d{{4}}(?:[/., ]+\d\d?-|-\d\d?[/,] ?)\d\d?"  # 1824/5-6
    rf"|[^\u2012-\u2015\u2212]*\d ?{_DASH} ?\d[^\u2012-\u2015\u2212]*"  # One dash among other marks
    r"|[a-z]+\.? \d\d?-\d\d?"  # May 10-12
)
_YEAR_AND_NUMBER = re.compile(r"\d\d(?P<year>\d\d)(?P<mark>[-/., ]+)(?P<number>\d\d?)\.?")
_FIRST_SHORT_YEAR = 1930
"""As spreadsheets read a two-digit year."""


def to_date(text: str, order: str | None) -> str:
    plain = without_accents(text.lower())
    plain = _FILLER.sub(" ", _TIME.sub("", " ".join(plain.split()))).replace("\u2010", "-")
    if short := re.fullmatch(r"(\d{4})(?:[.,]0|(\d\d)(\d\d))", plain):
        plain = "-".join(filter(None, short.groups()))
    if re.fullmatch(r"[1-6]\d{4}(\.\d+)?", plain):
        raise ConversionError(
            f"'{text}' may be a spreadsheet's number for a day.", "Format its column as dates."
        )
    _refuse_span(text, plain.strip(), order)
    parts = re.findall(r"[0-9]+|[a-z]+", plain)
    if not re.fullmatch(r"[ ,]*[0-9a-z][0-9a-z ,./\u2012\u2013年月日-]*", plain) or len(parts) > 3:
        raise ConversionError(f"'{text}' is not a date.")
    # Wherever dates are written with dots, the day comes first.
    readings = _readings(parts, order or ("dmy" if _DOTTED.fullmatch(plain) else None))
    if not readings:
        setting = f" with {order} as read.date_order" if order and _readings(parts, None) else ""
        raise ConversionError(f"'{text}' is not a date{setting}.")
    if not order and not any(len(part) == 4 and part.isdigit() for part in parts):
        raise ConversionError(
            f"'{text}' is ambiguous: its year has two digits.",
            "Write four, or set read.date_order, "
            f"which reads such years as {_FIRST_SHORT_YEAR} to {_FIRST_SHORT_YEAR + 99}.",
        )
    if len(readings) > 1:
        raise ConversionError(
            f"'{text}' is ambiguous: it may be {' or '.join(readings)}.", "Set read.date_order to dmy or mdy."
        )
    return readings[0]


def _refuse_span(text: str, plain: str, order: str | None) -> None:
    advice = "Use the step extract to take one year from it, or make the property text."
    span = ConversionError(f"'{text}' is not a date but a span of time.", advice)
    if _SPAN.fullmatch(plain):
        raise span
    if not (found := _YEAR_AND_NUMBER.fullmatch(plain)):
        return
    year, number = int(found["year"]), int(found["number"])
    cause = f"'{text}' is ambiguous: it may be a month or a span of years."
    if len(found["number"]) == 1:
        raise ConversionError(cause, f"Write a month with two digits. {advice}")
    if not 1 <= number <= 12 and (number > year or (year, number) == (99, 0)):
        raise span
    # ISO 8601 writes a month with a hyphen; `2011/12` is how a season or an academic year is written.
    if "/" in found["mark"] and number == year + 1 and order != "ymd":
        raise ConversionError(cause, "If it is a month, set read.date_order to ymd.")


def _readings(parts: list[str], order: str | None) -> list[str]:
    """The different dates that the parts can stand for."""
    full_year = any(len(part) == 4 and part.isdigit() for part in parts)
    if len(parts) < 3:
        orders = [["y"], ["ym", "my"]][len(parts) - 1] if full_year else []
    elif full_year and (len(parts[0]) == 4 or order == "ymd" or any(map(str.isalpha, parts))):
        orders = ["ymd", "dmy", "mdy"]
    elif order and any(map(str.isalpha, parts)):
        orders = ["mdy" if parts[0].isalpha() else "ymd" if order == "ymd" else "dmy"]
    else:
        orders = [order] if order else ["dmy", "mdy", "ymd"]
    found = []
    for letters in orders:
        with suppress(ValueError, OverflowError):
            found.append(_iso(dict(zip(letters, parts, strict=True))))
    return list(dict.fromkeys(found))


def _iso(parts: dict[str, str]) -> str:
    year, month, day = parts["y"], parts.get("m", "1"), parts.get("d", "1")
    if len(year) not in (2, 4) or len(day) > 2 or (month.isdigit() and len(month) > 2):
        raise ValueError
    number = int(year) if len(year) == 4 else _FIRST_SHORT_YEAR + (int(year) - _FIRST_SHORT_YEAR) % 100
    whole = date(number, int(month) if month.isdigit() else _month(month), int(day))
    return "-".join(whole.isoformat().split("-")[: len(parts)])


def _month(word: str) -> int:
    """The one month that has a name starting with these letters."""
    [month] = [n for n, names in enumerate(_MONTH_NAMES, 1) if len(word) > 2 and f" {word}" in f" {names}"]
    return month
