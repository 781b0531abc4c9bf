"""Cron lines, read as cron reads them. Celery has no weekday 7, and wants both day and weekday to fit."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import product
from typing import Self

from django.utils import timezone

NICKNAMES = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
PARTS = {"minute": (60, 0), "hour": (24, 0), "day": (31, 1), "month": (12, 1), "weekday": (8, 0)}
"""How many values each part has, and its lowest."""
LEAP_CYCLE_DAYS = 8 * 366


@dataclass(frozen=True)
class Cron:
    minutes: set[int]
    hours: set[int]
    months: set[int]
    days: list[tuple[set[int], set[int]]]
    """Days of the month with weekdays. A date must be in both sets of any one pair."""

    @classmethod
    def parse(cls, line: str) -> Self:
        """Raises `ValueError` with a message for users."""
        from celery.schedules import ParseException, crontab_parser

        words = NICKNAMES.get(line.strip().lower(), line).split()
        if len(words) != len(PARTS):
            raise ValueError(
                f"'{line}' is not a cron line. It has minute, hour, day, month and weekday, "
                "as in '30 2 * * mon'."
            )
        sets = []
        for word, (name, (count, lowest)) in zip(words, PARTS.items(), strict=True):
            try:
                values = crontab_parser(count, lowest).parse(word)
            except (ValueError, ParseException):
                values = set()
            if not values:
                raise ValueError(
                    f"'{line}' is not a cron line: '{word}' is no {name}, "
                    f"which runs from {lowest} to {lowest + count - 1}."
                )
            sets.append(values)
        minutes, hours, days, months, weekdays = sets
        weekdays = {day % 7 for day in weekdays}
        pairs = [(days, weekdays)]
        if not (words[2].startswith("*") or words[4].startswith("*")):
            pairs = [(days, set(range(7))), (set(range(1, 32)), weekdays)]
        # Celery's scheduler would stop, for every source, at a date that never comes.
        pairs = [pair for pair in pairs if any(cls(minutes, hours, months, [pair])._dates(date.today()))]
        if not pairs:
            raise ValueError(f"'{line}' never comes: that month has no such day.")
        return cls(minutes, hours, months, pairs)

    def upcoming(self) -> Iterator[datetime]:
        """In the portal's time zone."""
        now = timezone.localtime()
        for day in self._dates(now.date()):
            for hour, minute in product(sorted(self.hours), sorted(self.minutes)):
                if (moment := datetime.combine(day, time(hour, minute), now.tzinfo)) > now:
                    yield moment

    def _dates(self, start: date) -> Iterator[date]:
        for offset in range(LEAP_CYCLE_DAYS):
            day = start + timedelta(days=offset)
            if day.month in self.months and any(
                day.day in days and day.isoweekday() % 7 in weekdays for days, weekdays in self.days
            ):
                yield day


def checked_line(line: str) -> str:
    """A cron line, or none, with single spaces."""
    if line := " ".join(line.split()):
        Cron.parse(line)
    return line
