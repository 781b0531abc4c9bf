"""What must be refused before Oxigraph parses it, since it would end the process or fill its memory."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate
from mmap import mmap
from typing import Any

from pyoxigraph import RdfFormat

from kgportal.errors import PortalError
from kgportal.nesting import DEEPEST, TOO_DEEP, levels

MOST_ENTITY_GROWTH = 100
"""How many times its own length a file's entities may stand for."""

_ENTITY = re.compile(r"""<!ENTITY\s*+%?\s*+([^\s<]++)\s++(?:"([^"<]*+)|'([^'<]*+))""")
_REFERENCE = re.compile(r"&([^\s&;]++);")
_TURTLE_TOKEN = re.compile(
    rb"""(<<\()|(\)>>)|<<|<[^<>\s]*+>|\\.|\#[^\r\n]*+
    |"{3}(?:[^"\\]++|\\.|"(?!""))*+"{0,3}|'{3}(?:[^'\\]++|\\.|'(?!''))*+'{0,3}
    |"(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?""",
    re.VERBOSE | re.DOTALL,
)


def check_rdf(name: str, text: str, syntax: RdfFormat) -> None:
    if syntax == RdfFormat.JSON_LD:
        _check_json_ld(name, text)
    elif syntax == RdfFormat.RDF_XML:
        _check_entities(name, text)
    elif "<<(" in text:
        check_triple_terms(name, text.encode())


def check_triple_terms(name: str, turtle: bytes | mmap) -> None:
    """Of all that Turtle can nest, only these are held in one another."""
    if turtle.find(b"<<(") < 0:
        return
    if any(depth > DEEPEST for depth in accumulate(map(_step, _TURTLE_TOKEN.finditer(turtle)))):
        raise PortalError(f"{name} {TOO_DEEP}.")


def _step(token: re.Match[bytes]) -> int:
    return bool(token[1]) - bool(token[2])


def _check_entities(name: str, text: str) -> None:
    """Oxigraph expands an entity where it is declared, even if that is in a comment or it is never used."""
    limit = MOST_ENTITY_GROWTH * len(text) + 100_000
    sizes: dict[str, int] = {}

    def added_to(value: str) -> int:
        return sum(sizes.get(found[1], 0) for found in _REFERENCE.finditer(value))

    for entity, *spellings in _ENTITY.findall(text):
        value = "".join(spellings)
        sizes[entity] = min(max(sizes.get(entity, 0), len(value) + added_to(value)), limit + 1)
    if sizes and added_to(text) > limit:
        raise PortalError(f"{name}: its entities make it over {MOST_ENTITY_GROWTH} times as long.")


def _check_json_ld(name: str, text: str) -> None:
    try:
        list(levels(json.loads(text, parse_int=str, object_pairs_hook=_checked_object)))
    except json.JSONDecodeError as error:
        raise PortalError(f"{name}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise PortalError(f"{name} {TOO_DEEP}, or defines that many terms by one another.") from None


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
