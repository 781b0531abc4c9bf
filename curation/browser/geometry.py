"""Where the boxes and arrows of the graph's pictures go. Coordinates are whole pixels."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

Point = complex

PADDING = 10
LABEL_SIZE, DETAIL_SIZE = 13, 11
"""Font sizes, as portal.css has them."""


@dataclass(frozen=True)
class Box:
    label: str
    detail: str
    url: str
    tone: str = ""
    x: int = 0
    y: int = 0
    width: int = 250
    height: int = 40

    @property
    def centre(self) -> Point:
        return complex(self.x + self.width / 2, self.y + self.height / 2)

    @property
    def short(self) -> str:
        return _shortened(self.label, (self.width - 2 * PADDING) / LABEL_SIZE)

    @property
    def short_detail(self) -> str:
        return _shortened(self.detail, (self.width - 2 * PADDING) / DETAIL_SIZE)

    def at(self, centre: Point) -> "Box":
        return replace(self, x=round(centre.real - self.width / 2), y=round(centre.imag - self.height / 2))

    def border(self, towards: Point) -> Point:
        way = towards - self.centre
        return self.centre + way / max(
            abs(way.real) / (self.width / 2 + 3), abs(way.imag) / (self.height / 2 + 3)
        )


class Arrow(NamedTuple):
    path: str
    label: str
    x: int
    y: int
    anchor: str
    directed: bool
    dashed: bool = False


class Picture(NamedTuple):
    left: int
    top: int
    width: int
    height: int
    boxes: list[Box]
    arrows: list[Arrow]


class Spoke(NamedTuple):
    box: Box
    label: str
    outgoing: bool
    directed: bool = True


class Tie(NamedTuple):
    start: str
    end: str
    label: str
    directed: bool = True
    dashed: bool = False


def star(centre: Box, left: Sequence[Spoke], right: Sequence[Spoke]) -> Picture:
    """A node between two columns of neighbours, which no label can overlap."""
    hub = centre.at(0)
    boxes, arrows = [hub], []
    for side, spokes in ((-1, left), (1, right)):
        for index, spoke in enumerate(spokes):
            box = spoke.box.at(complex(side * 440, (index - (len(spokes) - 1) / 2) * 48))
            inner = complex(side * (hub.width / 2 + 3), 0)
            outer = box.centre - side * (box.width / 2 + 3)
            bend = outer - side * 100
            points = [inner, inner + side * 45, bend - side * 45, bend, outer]
            shape = "M{} C{} {} {} L{}" if spoke.outgoing else "M{4} L{3} C{2} {1} {0}"
            label = outer - side * 10 - 5j
            anchor = "end" if side > 0 else "start"
            boxes.append(box)
            arrows.append(Arrow(_path(shape, points), spoke.label, *_whole(label), anchor, spoke.directed))
    return _framed(boxes, arrows, [])


def ring(boxes: dict[str, Box], ties: Sequence[Tie]) -> Picture:
    """Boxes on an ellipse. Ties between the same two bend apart; a tie to itself loops outside."""
    radius = max(130, 24 * len(boxes)) if len(boxes) > 1 else 0
    placed = {}
    for index, (name, box) in enumerate(boxes.items()):
        angle = math.pi + 2 * math.pi * index / len(boxes)
        placed[name] = box.at(complex(2.3 * radius * math.cos(angle), radius * math.sin(angle)))
    total = Counter(frozenset(tie[:2]) for tie in ties)
    drawn: Counter[frozenset[str]] = Counter()
    arrows, reach = [], []
    for tie in ties:
        start, end, pair = placed[tie.start], placed[tie.end], frozenset(tie[:2])
        if tie.start == tie.end:
            away, size = (1j if start.centre.imag > 1 else -1j), 45 + 30 * drawn[pair]
            foot = start.centre + away * (start.height / 2 + 3)
            points = [foot - 25, foot - size + away * size, foot + size + away * size, foot + 25]
            path, label = _path("M{} C{} {} {}", points), foot + away * (size * 0.75 + 9) + 4j
        else:
            way = (end.centre - start.centre) * (1 if tie.start < tie.end else -1)
            offset = drawn[pair] - (total[pair] - 1) / 2
            control = (start.centre + end.centre) / 2 + 1j * way / abs(way) * 70 * offset
            points = [start.border(control), control, end.border(control)]
            # Off the middle, where ties across the ring would all put their labels.
            t = 0.4 if offset == 0 else 0.5 + 0.15 * offset / max(total[pair] - 1, 1) * way.real / abs(way)
            label = (1 - t) ** 2 * points[0] + 2 * t * (1 - t) * control + t**2 * points[2] + 4j
            path = _path("M{} Q{} {}", points)
        drawn[pair] += 1
        reach += [label - 4 * len(tie.label) - 12j, label + 4 * len(tie.label) + 6j]
        arrows.append(Arrow(path, tie.label, *_whole(label), "middle", tie.directed, tie.dashed))
    return _framed(list(placed.values()), arrows, reach)


def _shortened(text: str, ems: float) -> str:
    """The text, or its start and an ellipsis, so that it fits that width."""
    if len(text) <= 4 * ems and sum(map(_width, text)) <= ems:
        return text
    return text[: bisect(list(accumulate(map(_width, text[: int(4 * ems)]))), ems - 1)] + "…"


def _width(character: str) -> float:
    """In ems, as in a wide bold font, since the server does not know which one the reader has."""
    if character in " .,:;'|ijlI":
        return 0.4
    if character in "frt-/()":
        return 0.5
    if character in "mwMW@%" or (not character.isascii() and not "\u00c0" <= character <= "\u00ff"):
        return 1.15
    return 0.85 if character.isupper() or character in "&#+=<>~" else 0.72


def _framed(boxes: list[Box], arrows: list[Arrow], reach: list[Point]) -> Picture:
    corners = [complex(box.x + k * box.width, box.y + k * box.height) for box in boxes for k in (0, 1)]
    xs, ys = zip(*map(_whole, corners + reach), strict=True)
    return Picture(min(xs) - 12, min(ys) - 12, max(xs) - min(xs) + 24, max(ys) - min(ys) + 24, boxes, arrows)


def _whole(point: Point) -> tuple[int, int]:
    return round(point.real), round(point.imag)


def _path(shape: str, points: Sequence[Point]) -> str:
    return shape.format(*("{},{}".format(*_whole(point)) for point in points))
