"""The geometry of line charts, in percent of the plot, so that they stretch while their text does not."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.utils import dateformat, timezone


class Point(NamedTuple):
    x: float
    y: float
    time: datetime
    text: str


class Tick(NamedTuple):
    position: float
    text: str


@dataclass(frozen=True)
class Chart:
    points: list[Point]
    levels: list[Tick]

    @property
    def line(self) -> str:
        return " ".join(f"{point.x:g},{point.y:g}" for point in self.points)

    @property
    def area(self) -> str:
        return f"{self.points[0].x:g},100 {self.line} {self.points[-1].x:g},100"

    @property
    def first(self) -> Point:
        return self.points[0]

    @property
    def last(self) -> Point:
        return self.points[-1]

    @property
    def times(self) -> list[Tick]:
        """Under the first point, the middle one and the last."""
        same_day = timezone.localdate(self.first.time) == timezone.localdate(self.last.time)
        labelled = [self.first, *([self.points[len(self.points) // 2]] if len(self.points) > 4 else [])]
        return [
            Tick(point.x, dateformat.format(timezone.localtime(point.time), "H:i" if same_day else "j M"))
            for point in labelled
            if point is not self.last
        ] + [Tick(self.last.x, "now")]


def share_chart(series: Sequence[tuple[datetime, float]]) -> Chart | None:
    """Of shares from 0 to 1."""
    levels = [Tick(100 - level, f"{level}%") for level in (0, 50, 100)]
    return _chart([(time, share, f"{share:.1%}") for time, share in series], levels)


def count_chart(series: Sequence[tuple[datetime, int]]) -> Chart | None:
    half = _round_up(max((count for _, count in series), default=0) / 2)
    levels = [Tick(100 - 50 * step, _short(half * step)) for step in range(3)]
    return _chart([(time, count / (2 * half), f"{count:,}") for time, count in series], levels)


def _chart(series: Sequence[tuple[datetime, float, str]], levels: list[Tick]) -> Chart | None:
    """Points are evenly spaced: a morning's review would be invisible beside a month without change."""
    steps = len(series) - 1
    points = [
        Point(round(100 * index / steps, 2) if steps else 100, round(100 - 100 * height, 2), time, text)
        for index, (time, height, text) in enumerate(series)
    ]
    return Chart(points, levels) if points else None


def _round_up(value: float) -> int:
    unit = 10 ** math.floor(math.log10(max(value, 1)))
    return max(math.ceil(value / unit), 1) * unit


def _short(count: int) -> str:
    return f"{count / 1e6:g}M" if count >= 1e6 else f"{count / 1000:g}k" if count >= 10_000 else f"{count:,}"
