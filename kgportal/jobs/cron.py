"""Cron lines, read by cronsim as Debian's cron reads them."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import chain

from cronsim import CronSim, CronSimError
from django.utils import timezone

NICKNAMES = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
PARTS = {
    "minute": range(60),
    "hour": range(24),
    "day": range(1, 32),
    "month": range(1, 13),
    "weekday": range(8),
}


def upcoming(line: str, after: datetime | None = None) -> Iterator[datetime]:
    """The line's times, in the portal's time zone. Raises `ValueError` with a message for users."""
    words = NICKNAMES.get(line.strip().lower(), line).split()
    if len(words) != len(PARTS):
        raise ValueError(
            f"'{line}' is not a cron line. It has minute, hour, day, month and weekday, as in '30 2 * * mon'."
        )
    plain = []
    for word, (part, values) in zip(words, PARTS.items(), strict=True):
        terms = [_plain(term, part) for term in word.split(",")]
        if not all(terms):
            raise ValueError(
                f"'{line}' is not a cron line: '{word}' is no {part}, "
                f"which runs from {values[0]} to {values[-1]}."
            )
        plain.append(",".join(terms))
    with suppress(CronSimError, StopIteration):
        times = CronSim(" ".join(plain), timezone.localtime(after))
        return chain([next(times)], times)
    raise ValueError(f"'{line}' never comes: that month has no such day.")


def checked_line(line: str) -> str:
    """A cron line, or none, with single spaces."""
    if line := " ".join(line.split()):
        upcoming(line)
    return line


def _plain(term: str, part: str) -> str:
    """A term as cronsim takes it, or "" if it is wrong. Celery spells out `monday` and `fri-mon` for it."""
    with suppress(CronSimError):
        CronSim(" ".join(term if each == part else "*" for each in PARTS), timezone.now())
        return term
    from celery.schedules import ParseException, crontab_parser

    with suppress(ValueError, ParseException):
        return ",".join(map(str, crontab_parser(len(PARTS[part]), PARTS[part].start).parse(term)))
    return ""
