"""What the text of an XPath shows about where it can look and how long it can take."""

import re
from functools import lru_cache
from typing import NamedTuple

_LONGEST_SIMPLE = 300
_LITERAL = re.compile("'[^']*'|\"[^\"]*\"")
_OUTWARD = re.compile(
    r"\.\.|\b(ancestor|parent|preceding|following)[a-z-]*\s*::|\b(id|lang)\s*\(|(^|[^\w.*\])/])/"
)
_PREDICATE = re.compile(r"\[[^\[\]]*\]")
_STEP = r"(?:\.\.?|@?(?:[\w.-]+::?)*(?:[^\W\d][\w.-]*|\*)(?:\(\))?)"
_PATH = re.compile(rf"/{{0,2}}{_STEP}(?://?{_STEP})*")
_WAY_UP = re.compile(r"//?|(?:\.\./)+")
_CHEAP = re.compile(
    r"^(?:[\w-]+\()?\.//"  # one search of the whole row
    r"|(?:[!<>]?=|[<>])\s*(?:\d|last\(\))"  # a comparison with a constant
    r"|\b(?:contains|substring-before|substring-after)(?=\([^,]*,\s*0\s*\))"  # a search for a constant
)
_MERGE = re.compile(r"//|\|")
_COSTLY = re.compile(r"//|::|[|=<>]|\b(?:concat|contains|substring-before|substring-after|translate)\s*\(")


def reaches_outside(column: str) -> bool:
    """Whether the expression may look beyond its row. It errs towards yes."""
    return bool(_OUTWARD.search(column))


class Cost(NamedTuple):
    way_up: str = ""
    """How a path leaves its row at the start, as in `../title` or `/shelf/@name`."""
    is_linear: bool = False
    """Whether it only walks down from there, and meets no node over and over."""
    is_quadratic: bool = False
    """Whether it stays in its row, and at worst compares each node with each, as `a//b` and `a | b` do."""


@lru_cache(maxsize=512)
def cost_of(expression: str) -> Cost:
    if len(expression) > _LONGEST_SIMPLE:
        return Cost()
    steps = outline = _LITERAL.sub("0", expression.strip())
    while _PREDICATE.search(steps):
        steps = _PREDICATE.sub("", steps)
    found = _WAY_UP.match(outline) if _PATH.fullmatch(steps) else None
    way_up = found[0] if found else ""
    rest = outline.removeprefix(way_up)
    # After a search of the whole file, a second one would meet nodes over and over.
    rest = _CHEAP.sub("x", f"x/{rest}" if way_up else rest)
    if reaches_outside(rest):
        return Cost(way_up)
    merges_in_predicate = len(_MERGE.findall(outline)) > len(_MERGE.findall(steps))
    is_quadratic = not (way_up or merges_in_predicate or _COSTLY.search(_MERGE.sub("/", rest)))
    return Cost(way_up, not _COSTLY.search(rest), is_quadratic)
