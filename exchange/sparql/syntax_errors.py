"""Putting the store's syntax errors into words that help to mend a query."""

import re
from collections.abc import Mapping

_TOKEN = re.compile(
    r"""
    \#.* | <[^<>\s]*> | [?$]\w+ | _:[\w.-]*
    | (?P<long>'''|\"\"\") (?:\\.|(?!(?P=long))[\s\S])* (?P=long)?
    | (?P<short>['"]) (?:\\.|(?!(?P=short)).)* (?P=short)?
    | (?P<prefix>(?:\w[\w.-]*)?) : (?:[\w.:%-]|\\.)*
    | (?P<word>\w[\w.-]*)
    """,
    re.VERBOSE,
)
_CHARACTER_CLASS = re.compile(r"""("(?:\\.|[^"\\])*")|,? ?\[(?:'(?:\\.[^']*|.)'|[^\]'])*\]""")


def undeclared_prefix(query: str, known: Mapping[str, str]) -> str:
    """A message about the first one, if any. The store's parser often reports something else for it."""
    declared, declaring = set(), False
    for token in _TOKEN.finditer(query):
        if (prefix := token["prefix"]) is not None:
            if declaring:
                declared.add(prefix)
            elif prefix not in declared:
                line = query.count("\n", 0, token.start()) + 1
                column = token.start() - query.rfind("\n", 0, token.start())
                return (
                    f"Line {line}, column {column}: The prefix '{prefix}:' is not declared. "
                    f"Start the query with: PREFIX {prefix}: <{known.get(prefix, '…')}>"
                )
        if not token[0].startswith("#"):
            declaring = (token["word"] or "").upper() == "PREFIX"
    return ""


def reworded(message: str, lines_added: int) -> str:
    """The store's message with the query's own line number, and without its lists of Unicode ranges."""
    if not (found := re.fullmatch(r"error at (\d+):(\d+): expected (?:one of )?(.*)", message)):
        return message[:300]
    expected = _CHARACTER_CLASS.sub(lambda each: each[1] or "", found[3]).strip(" ,")
    place = f"Line {int(found[1]) - lines_added}, column {found[2]}"
    return f"{place}: expected {expected[:300]}" if expected else f"{place}: It cannot be read from here on."
