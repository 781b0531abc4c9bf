"""OBO as it is found, rewritten into the strict OBO 1.4 that fastobo reads.

Files in use follow 1.0, 1.2 or their editor's habits: synonyms with no scope, braces in chemical names,
spaces in cross-references, tags of their own. What a vocabulary does not keep is left out, so that a
flaw there refuses nothing. A line that is beyond mending stays, for fastobo to report.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from kgportal.formats.errors import PlaceError

Line = tuple[int, str]
"""Its number in the file, and its text."""

_OTHER_LINE = re.compile(r"!|[\w.-]+\s*:")
_STANZA = re.compile(r"\[(\w+)\]\s*(!.*)?")
_ENDING = re.compile(r'\s+(\{\s*[^\s={}]+\s*=(?:"(?:[^"\\]|\\.)*+"|[^"{}])*+\}\s*(!.*)?|!(\s.*)?)$')
"""Qualifiers, a comment, or both."""
_QUOTED = re.compile(r'"((?:[^"\\]++|\\.)*+)"(.*)')
_SLOPPILY_QUOTED = re.compile(r'"(.*?)"(\s+(?:[A-Z]+\s+(?:\S+\s+)?)?\[.*)')
_AFTER_QUOTES = re.compile(r"\s*($|[\[{!]|(exact|broad|narrow|related)\b|[\w:]+\s*\[)", re.IGNORECASE)
_SCOPE = re.compile(r"\s*(exact|broad|narrow|related)\b", re.IGNORECASE)
_NEEDS_ESCAPE = re.compile(r'[!{}"\\](?:(?<=\\)(.))?')
_KEPT_PROPERTY = re.compile(
    r"Match|IAO.(0000118|0100001)|alternative_term|definition|title|description|licen"
)


def strict_lines(lines: Iterable[str]) -> Iterator[Line]:
    stanza: list[Line] = []
    xrefs: list[Line] = []
    mends: dict[str, Callable[[str], str]] = _IN_HEADER
    for number, line in enumerate(map(str.strip, lines), 1):
        tag, _, value = line.partition(":")
        if mend := mends.get(tag.rstrip()):
            try:
                if (value := value.lstrip()) and (mended := mend(value)):
                    (xrefs if mend is _xref else stanza).append((number, mended))
            except ValueError as error:
                raise PlaceError(f"line {number}", f"This is not valid OBO: {error}.") from None
        elif found := _STANZA.fullmatch(line):
            yield from _id_first(stanza) + _in_one_line(xrefs)
            xrefs = []
            stanza, mends = ([(number, "[Term]")], _IN_TERM) if found[1].lower() == "term" else ([], {})
        elif line and not _OTHER_LINE.match(line):
            raise PlaceError(f"line {number}", "This is not valid OBO: a line is `tag: value`, or `[Term]`.")
    yield from _id_first(stanza) + _in_one_line(xrefs)


def _in_one_line(xrefs: list[Line]) -> list[Line]:
    """With tabs between, as one description: fastobo refuses many ids that are in use, and is slow."""
    text = _escaped(" \t".join(id for _, id in xrefs))
    return [(xrefs[0][0], f'xref: x "{text}"')] if xrefs else []


def _id_first(stanza: list[Line]) -> list[Line]:
    if stanza and stanza[0][1] == "[Term]":
        ids = [place for place, (_, line) in enumerate(stanza) if line.startswith("id: ")]
        if not ids:
            raise PlaceError(f"line {stanza[0][0]}", "This term has no id.")
        if len(ids) > 1:
            raise PlaceError(
                f"line {stanza[ids[1]][0]}", "This is the term's second id. Is a [Term] missing?"
            )
        stanza.insert(1, stanza.pop(ids[0]))
    return stanza


def _bare(value: str) -> str:
    return _ENDING.sub("", value) if "!" in value or "{" in value else value


def _escaped(text: str) -> str:
    if not _NEEDS_ESCAPE.search(text):
        return text
    # Version 1.2 writes a space as \W.
    return _NEEDS_ESCAPE.sub(lambda found: found[0].replace("W", " ") if found[1] else f"\\{found[0]}", text)


def _text(tag: str) -> Callable[[str], str]:
    return lambda value: f"{tag}: {_escaped(_bare(value))}" if value[0] != "!" else ""


def _id(tag: str) -> Callable[[str], str]:
    def mend(value: str) -> str:
        if (id := _bare(value)).endswith("\\"):  # fastobo would take the next line to be part of it.
            raise ValueError("an id cannot end in a backslash")
        return f"{tag}: {id}"

    return mend


def _parent(value: str) -> str:
    # With gci_relation, it is said only of some of the term's instances.
    return "" if "gci_relation" in value else _id("is_a")(value)


def _xref(value: str) -> str:
    return _bare(value).partition(' "')[0]


def _quoted(value: str) -> tuple[str, str]:
    """The text, in which quotes may lack their backslashes, and what follows it."""
    found = _QUOTED.match(value)
    if found and not _AFTER_QUOTES.match(found[2]):
        found = _SLOPPILY_QUOTED.match(value)
    if not found:  # fastobo would look for its end in the lines that follow.
        raise ValueError("its text belongs between two quotation marks")
    return _escaped(found[1]), found[2]


def _synonym(scope: str) -> Callable[[str], str]:
    def mend(value: str) -> str:
        text, rest = _quoted(value)
        stated = _SCOPE.match(rest)
        return f'synonym: "{text}" {stated[1].upper() if stated else scope} []'

    return mend


def _property(value: str) -> str:
    name, *rest = value.split(maxsplit=1)
    if not (rest and _KEPT_PROPERTY.search(name)):
        return ""
    found = _QUOTED.match(rest[0])
    text = found[1] if found else rest[0].split()[0]
    if found or "://" in text:
        return f'property_value: {name} "{_escaped(text)}" xsd:string'
    return f"property_value: {name} {text}"


_IN_HEADER = {
    "ontology": _text("ontology"),
    "idspace": lambda value: " ".join(["idspace:", *value.split()[:2]]) if "://" in value else "",
    "property_value": _property,
}
_IN_TERM = {
    **{tag: _id(tag) for tag in ("id", "alt_id", "replaced_by", "consider")},
    **{tag: _text(tag) for tag in ("name", "comment")},
    **{f"{scope}_synonym": _synonym(scope.upper()) for scope in ("exact", "broad", "narrow", "related")},
    **dict.fromkeys(("xref", "xref_analog", "xref_unk", "xref_unknown"), _xref),
    "synonym": _synonym("RELATED"),
    "def": lambda value: f'def: "{_quoted(value)[0]}" []',
    "is_a": _parent,
    "is_obsolete": lambda value: f"is_obsolete: {_bare(value).lower()}",
    "use_term": _id("consider"),
    "property_value": _property,
}
