"""Evaluating XPath within limits on time and memory.

libxml2 cannot be interrupted. So an expression is evaluated in this process only if its form shows that it
ends soon, as nearly every column's does. Any other gets a process of its own.
"""

import math
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

from lxml import etree

from kgportal.errors import PortalError
from kgportal.formats.xpath_costs import cost_of, reaches_outside
from kgportal.jobs.cancellation import stop_if_cancelled
from kgportal.subprocess_limits import LimitError, run_limited

# The limits are for one column of one batch of rows. Each grows with the size of those rows.
SECONDS = 10
MEGABYTES = 512
MOST_VALUES = 2_000_000
MOST_CHARACTERS = 100_000_000

_SMALL_ROW_BYTES = 20_000


def evaluate(
    expression: str, namespaces: Mapping[str, str], nodes: Sequence[Any], *, most: int | None = None
) -> list[list[Any]]:
    """What the expression gives from each node, or the first `most`: elements, texts, a number or a truth."""
    evaluation = _Evaluation(expression, namespaces, nodes, most)
    cost = cost_of(expression)
    try:
        if cost.is_linear:
            return list(evaluation.limited_results() if cost.way_up else evaluation.results())
        if cost.is_quadratic and max(evaluation.sizes, default=0) <= _SMALL_ROW_BYTES:
            return list(evaluation.timed_results())
        return evaluation.in_subprocess()
    except LimitError as error:
        advice = " A path that starts with / or // searches the whole file; .// stays in the row."
        raise PortalError(
            f"'{expression}' was stopped. {error}{advice * reaches_outside(expression)}"
        ) from error


class _Place(NamedTuple):
    """An element, as another process can find it."""

    node: int
    from_root: bool
    """Whether the steps start at that node's root, rather than at the node."""
    steps: tuple[int, ...]
    """Positions among the children, downwards."""


@dataclass
class _Evaluation:
    expression: str
    namespaces: Mapping[str, str]
    nodes: Sequence[Any]
    most: int | None

    def results(self) -> Iterator[list[Any]]:
        try:
            path = etree.XPath(
                self.expression, namespaces=dict(self.namespaces), regexp=False, smart_strings=False
            )
            way_up = cost_of(self.expression).way_up
            found = _shared(path, self.nodes, way_up) if way_up else map(_listed, map(path, self.nodes))
            yield from (each[: self.most] for each in found) if self.most else found
        except (etree.XPathError, TypeError, ValueError) as error:
            if "prefix" in str(error):
                cause = "uses a prefix that read.namespaces does not declare"
            elif re.search("(?i)memory", str(error)):
                raise LimitError("It needs too much memory.") from error
            else:
                cause = f"is not an XPath 1.0 expression ({error})"
            raise PortalError(f"'{self.expression}' {cause}.") from error

    def limited_results(self) -> Iterator[list[Any]]:
        """Where every row can get the whole file's values, those grow with the square of the file."""
        values = characters = 0
        length = cache(_length)
        for found in self.results():
            values += len(found)
            characters += sum(map(length, found))
            if values > MOST_VALUES and values > MOST_VALUES + self._bytes // 4:
                raise LimitError(f"It gives over {MOST_VALUES:,} values for {len(self.nodes):,} rows.")
            if characters > MOST_CHARACTERS and characters > MOST_CHARACTERS + self._bytes * 4:
                raise LimitError(f"It gives over {MOST_CHARACTERS:,} characters of text.")
            yield found

    def timed_results(self) -> Iterator[list[Any]]:
        seconds = SECONDS + (self._bytes >> 20)
        deadline = time.thread_time() + seconds
        for found in self.results():
            stop_if_cancelled()
            if time.thread_time() > deadline:
                raise LimitError(f"It takes longer than {seconds:,} s.")
            yield found

    def in_subprocess(self) -> list[list[Any]]:
        size = self._bytes >> 20
        results = run_limited(self._portable_results, seconds=SECONDS + size, megabytes=MEGABYTES + 20 * size)
        children: Callable[[Any], list[Any]] = cache(list)

        @cache
        def element_at(place: _Place) -> Any:
            element = self.nodes[place.node]
            element = element.getroottree().getroot() if place.from_root else element
            for step in place.steps:
                element = children(element)[step]
            return element

        return [
            [element_at(each) if isinstance(each, _Place) else each for each in found] for found in results
        ]

    def _portable_results(self) -> list[list[Any]]:
        places = {node: _Place(number, False, ()) for number, node in enumerate(self.nodes)}
        positions = cache(lambda parent: {child: position for position, child in enumerate(parent)})

        def place_of(element: Any, node: int) -> _Place:
            if element not in places:
                if (parent := element.getparent()) is None:
                    places[element] = _Place(node, True, ())
                else:
                    above = place_of(parent, node)
                    places[element] = above._replace(steps=(*above.steps, positions(parent)[element]))
            return places[element]

        return [
            [place_of(each, node) if etree.iselement(each) else each for each in found]
            for node, found in enumerate(self.limited_results())
        ]

    @cached_property
    def sizes(self) -> list[int]:
        """Of the distinct nodes, in bytes."""
        return [len(etree.tostring(node, encoding="utf-8")) for node in set(self.nodes)]

    @cached_property
    def _bytes(self) -> int:
        return sum(self.sizes)


def _shared(path: Callable[[Any], Any], nodes: Sequence[Any], way_up: str) -> Iterator[list[Any]]:
    """Evaluate once for all the nodes that the way up leads to the same place."""
    known: dict[Any, list[Any]] = {}
    levels = way_up.count("..")
    for node in nodes:
        above = [node, *node.iterancestors()]
        # Above the root element, only the node itself tells how far above.
        start = above[levels or -1] if levels < len(above) else (node,)
        if start not in known:
            known[start] = _listed(path(node))
        yield known[start]


def _listed(result: Any) -> list[Any]:
    if isinstance(result, list):
        return result
    return [] if result == "" or (isinstance(result, float) and math.isnan(result)) else [result]


def _length(value: Any) -> int:
    if etree.iselement(value):
        return len(etree.tostring(value, method="text", encoding="unicode", with_tail=False))
    return len(str(value))
