"""What must be refused before Oxigraph parses it, since it would overflow its stack and end the process."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import Any, TextIO

from kgportal.errors import PortalError
from kgportal.formats.errors import PlaceError
from kgportal.formats.nesting import DEEPEST, TOO_DEEP, levels

_BLOCK = 1 << 20
_TURTLE_TOKEN = re.compile(
    r"""(<<\()|(\)>>)|<<|<[^<>\s]*+>|\\.|\#[^\r\n]*+
    |"{3}(?:[^"\\]++|\\.|"(?!""))*+"{0,3}|'{3}(?:[^'\\]++|\\.|'(?!''))*+'{0,3}
    |"(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)


def check_triple_terms(turtle: TextIO) -> None:
    """Limit the nesting of `<<( … )>>`. Of all that Turtle can nest, only these are held in one another."""
    depth, open_quotes = 0, ""
    while block := turtle.read(_BLOCK) + turtle.readline():
        text, open_quotes = open_quotes + block, ""
        for token in _TURTLE_TOKEN.finditer(text):
            depth += bool(token[1]) - bool(token[2])
            if depth > DEEPEST:
                raise PortalError(f"The file {TOO_DEEP}.")
            # A block ends with its line, so only a string that goes on in the next block reaches its end.
            if token.end() == len(text):
                open_quotes = token[0][:3]


def has_triple_terms(turtle: TextIO) -> bool:
    """A quick look that spares most files `check_triple_terms`. It errs towards yes."""
    end = ""
    while block := turtle.read(_BLOCK):
        if "<<(" in end + block:
            return True
        end = block[-2:]
    return False


def check_json_ld(text: str) -> None:
    try:
        list(levels(json.loads(text, parse_int=str, object_pairs_hook=_checked_object)))
    except json.JSONDecodeError as error:
        raise PlaceError(f"line {error.lineno}", f"This is not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise PortalError(f"The file {TOO_DEEP}, or defines that many terms by one another.") from None


def _checked_object(pairs: list[tuple[str, Any]]) -> dict[Any, Any]:
    for key, value in pairs:
        if key == "@context":
            for context in value if isinstance(value, list) else [value]:
                if isinstance(context, dict):
                    _follow_definitions(context)
    # Oxigraph reads each value of a repeated key.
    last: dict[Any, Any] = dict(pairs)
    return last if len(last) == len(pairs) else last | {n: value for n, (_, value) in enumerate(pairs)}


def _follow_definitions(context: dict[Any, Any]) -> None:
    """Raises RecursionError if a term is defined by a term that is defined by a term, and so on too far."""
    needs = {term: (set(_terms_in(term, value)) - {term}) & context.keys() for term, value in context.items()}
    order, left = TopologicalSorter(needs), len(needs)
    with suppress(CycleError):
        order.prepare()
    for _ in range(DEEPEST):
        order.done(*(defined := order.get_ready()))
        left -= len(defined)
    # Only chains and cycles are left. Oxigraph reports a short cycle itself.
    if left > DEEPEST:
        raise RecursionError


def _terms_in(term: object, definition: object) -> Iterator[str]:
    parts = definition.values() if isinstance(definition, dict) else [definition]
    for text in (term, *parts):
        if isinstance(text, str):
            yield from (text, text.partition(":")[0])
