"""The text of a value that may hold HTML, JATS or the like among signs that only look like markup."""

import re
from html import unescape
from html.entities import html5

from kgportal.formats.markup import is_block

_NAME = r"[A-Za-z][\w:-]*+"
_VALUE = r"""(?:"[^"<]*+"|'[^'<]*+'|"[^"]{0,2000}+"|[^\s"'<>]*+)"""
_ATTRIBUTE = rf"\s*+[\w:.@-]++(?:\s*+=\s*+{_VALUE})?"
_TAG = re.compile(rf"<(?P<end>/)?(?P<name>{_NAME})(?P<attributes>(?:{_ATTRIBUTE})*+)\s*+(?P<empty>/)?>")
_HIDDEN_START = re.compile(
    r"<!--|<!\[CDATA\[|<\?[a-z]|<!doctype|<!\[|<(?:script|style)(?=[\s>])", re.IGNORECASE
)
_HIDDEN_ENDS = {
    "<!--": "-->",
    "<![cdata[": r"\]\]>",
    "<script": r"</script\s*>",
    "<style": r"</style\s*>",
}
_REFERENCE = re.compile(r"&(?:#[0-9]{1,8};?|#[xX][0-9a-fA-F]{1,8};?|(\w+;)|(?:amp|lt|gt|quot|nbsp)(?![\w=]))")

_UNPAIRED_NAMES = (
    "a abbr b big blockquote body br center cite code col dd div dl dt em font h1 h2 h3 h4 h5 h6 hr",
    "html i img li ol p pre s small span strong sub sup table tbody td th thead tr tt u ul wbr",
)
_UNPAIRED = frozenset(" ".join(_UNPAIRED_NAMES).split())
"""HTML that is often left open, or whose end was cut off with the rest of an excerpt."""


def plain_text(text: str) -> str:
    """Without tags, comments and scripts. `T<Tc`, `List<String>` and `<ada@example.org>` are no tags."""
    if "<" in text:
        text = _without_tags(_without_hidden(text))
    # Without its semicolon, `&copy` is as likely to be part of an address.
    text = _REFERENCE.sub(
        lambda each: each[0] if each[1] and each[1] not in html5 else unescape(each[0]), text
    )
    return " ".join(text.split())


def _without_hidden(text: str) -> str:
    """Without comments, declarations, scripts and styles. One that never ends is text."""
    pieces, done = [], 0
    absent: set[str] = set()
    for start in _HIDDEN_START.finditer(text):
        opening = start[0].lower()
        closing = _HIDDEN_ENDS.get(opening, ">")
        if start.start() < done or closing in absent:
            continue
        if end := re.compile(closing, re.IGNORECASE).search(text, start.end()):
            content = text[start.end() : end.start()] if opening == "<![cdata[" else ""
            pieces += [text[done : start.start()], content]
            done = end.end()
        else:
            absent.add(closing)
    return "".join([*pieces, text[done:]])


def _without_tags(text: str) -> str:
    closed = {tag["name"].lower() for tag in _TAG.finditer(text) if tag["end"]}

    def replacement(tag: re.Match[str]) -> str:
        if not _is_markup(tag, closed):
            return tag[0]
        return " " if is_block(tag["name"]) else ""

    return _TAG.sub(replacement, text)


def _is_markup(tag: re.Match[str], closed: set[str]) -> bool:
    name, attributes = tag["name"].lower(), tag["attributes"]
    if tag["end"] or tag["empty"]:
        return True
    if attributes:
        if re.search(r"""=\s*["']""", attributes):
            return True
        if re.match(r"\s+[\w-]{3,}=", attributes):
            return name in closed or name in _UNPAIRED
        # Words without values, as in `a<b and c>d`, are mostly prose.
        return len(name) > 1 and (name in closed or name in ("br", "hr"))
    if name in closed or (":" in name and is_block(name)):
        return True
    # A lone letter in brackets, as in `<p>` or `<T>`, may be a mean or a type; only these are usual tags.
    return name in _UNPAIRED and (len(name) > 1 or name == "p" or tag["name"] in ("b", "i", "u"))
