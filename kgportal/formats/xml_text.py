"""The text of marked-up content. Paragraphs and line breaks part words; inline markup does not."""

from enum import Enum, auto
from functools import lru_cache
from typing import Any

from lxml import etree

from kgportal.formats.markup import is_block

_INLINE_NAMES = (
    # HTML
    "a abbr b bdi bdo big cite code del dfn em font i ins kbd mark q s samp small span strike strong sub sup",
    "tt u var wbr",
    # JATS and Elsevier
    "bold ext-link inf italic monospace named-content overline roman sans-serif sc scp styled-content target",
    "underline xref",
    # MathML, apart from fractions and tables, whose parts would run together
    "mi mn mo mrow msub msubsup msup mtext",
    # TEI and EAD
    "add am anchor c choice damage emph ex g gap handshift hi milestone pc ptr seg subst supplied unclear",
    # DocBook and OpenDocument
    "bookmark bookmark-end bookmark-start emphasis literal phrase soft-page-break subscript superscript",
)
_INLINE = frozenset(" ".join(_INLINE_NAMES).split())
_BLOCK_OR_PHRASE = frozenset(("title", "subtitle", "label", "address"))
"""A `title` heads a section in JATS, and names a work in the middle of a sentence in TEI."""
_HIDDEN = frozenset(("script", "style"))


class _Role(Enum):
    BLOCK = auto()
    BLOCK_OR_PHRASE = auto()
    INLINE = auto()
    UNKNOWN = auto()


def text_of(element: Any) -> str:
    """All the text inside an lxml element, with a space wherever only markup keeps two words apart."""
    if not len(element):
        return element.text or ""
    text = _Text()
    text.add_content(element)
    return "".join(text.pieces)


def text_of_xml(markup: str) -> str:
    """The text of an XML fragment. One that is not well-formed, as with `&nbsp;`, is read as HTML."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        return text_of(etree.fromstring(f"<div>{markup}</div>", parser))
    except etree.XMLSyntaxError:
        return text_of_html(markup)


def text_of_html(markup: str) -> str:
    if "<" not in markup and "&" not in markup:
        return markup
    parser = etree.HTMLParser(remove_comments=True, remove_pis=True, huge_tree=True)
    page = etree.fromstring(f"<div>{markup}</div>", parser)
    etree.strip_elements(page, *_HIDDEN, with_tail=False)
    return text_of(page)


class _Text:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._break = False
        """Whether the next text is parted from the last."""
        self._break_between_words = False
        """The same, unless punctuation stands between them."""
        self._join = False
        """Whether the next text goes on with the last word."""

    def add_content(self, element: Any) -> None:
        self._add(element.text)
        touches_field = False
        for child in element:
            role = _role(child.tag)
            if child.get("break") == "no":
                # TEI's line or page break inside a word.
                self._join = True
            elif role == _Role.INLINE:
                self.add_content(child)
            else:
                # Unknown elements side by side are fields, as with <forename> and <surname>.
                # In the middle of a text they are phrases, as with <persName>, unless they are empty.
                self._break |= touches_field
                is_empty = not len(child) and not child.text
                self._mark_edge(role, is_empty=is_empty)
                self.add_content(child)
                self._mark_edge(role, is_empty=is_empty)
            touches_field = role != _Role.INLINE and not child.tail
            self._add(child.tail)

    def _mark_edge(self, role: _Role, *, is_empty: bool) -> None:
        self._break |= role == _Role.BLOCK
        self._break_between_words |= role == _Role.BLOCK_OR_PHRASE or is_empty

    def _add(self, text: str | None) -> None:
        if self._join:
            text = (text or "").lstrip()
        if not text:
            return
        if self._join:
            while self.pieces and self.pieces[-1].isspace():
                self.pieces.pop()
            self.pieces[-1:] = [piece.rstrip() for piece in self.pieces[-1:]]
        elif self.pieces and self._needs_space(self.pieces[-1][-1], text[0]):
            self.pieces.append(" ")
        self.pieces.append(text)
        self._break = self._break_between_words = self._join = False

    def _needs_space(self, before: str, after: str) -> bool:
        if before.isspace() or after.isspace():
            return False
        starts_word = after.isalnum() and (before.isalnum() or before in ".,:;!?)")
        return self._break or (self._break_between_words and starts_word)


@lru_cache(maxsize=1024)
def _role(tag: str) -> _Role:
    name = tag.rpartition("}")[2].rpartition(":")[2].lower()
    if name in _BLOCK_OR_PHRASE:
        return _Role.BLOCK_OR_PHRASE
    if is_block(name):
        return _Role.BLOCK
    return _Role.INLINE if name in _INLINE else _Role.UNKNOWN
