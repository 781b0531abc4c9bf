"""Parsing XML, whole or a block at a time. No other file is ever read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from html.entities import html5
from typing import Any, BinaryIO

from lxml import etree

from kgportal.errors import PortalError
from kgportal.formats.errors import PlaceError
from kgportal.formats.text import SOURCE_SETTING, encoding_advice

_BLOCK_BYTES = 1 << 18
_LOG_LENGTH = 100
_LATE_DECLARATION = re.compile(rb"\A(\xef\xbb\xbf|)(\s+)(<\?xml\s[^>]*>)")
_FALSE_UTF_16 = re.compile(rb"""\A([^>]*<\?xml\s[^>]*encoding=["'])utf-16""", re.IGNORECASE)
_HARMLESS = (etree.ErrorTypes.WAR_NS_URI, etree.ErrorTypes.DTD_ID_REDEFINED, etree.ErrorTypes.DTD_XMLID_VALUE)
"""A namespace with letters beyond ASCII, which RDF allows, and faults in `xml:id`. They lose nothing."""
_UNDEFINED_ENTITY = re.compile(r"Entity '(.*)' not defined")


class XmlFile:
    """A file that is parsed while `blocks` is iterated. Comments and processing instructions are dropped."""

    root: Any = None
    """The root element, once the file has been read to its end."""

    def __init__(
        self, stream: BinaryIO, encoding: str | None = None, setting: str | None = SOURCE_SETTING
    ) -> None:
        """`setting` is what the user calls the choice of an encoding, if there is one."""
        self._stream, self._encoding, self._setting = stream, encoding, setting

    def blocks(self, event: str | None = None, tag: str | None = None) -> Iterator[list[Any]]:
        """After each block, the elements with that tag whose `start` or `end` was in it."""
        parser = self._parser(event, tag)
        self._stream.seek(0)
        # Pasted and templated XML often has blank lines before its declaration.
        block = _LATE_DECLARATION.sub(rb"\1\3\2", self._stream.read(_BLOCK_BYTES))
        # .NET declares UTF-16 in what is then saved as UTF-8. In real UTF-16 these bytes would not match.
        block = _FALSE_UTF_16.sub(rb"\1utf-8", block)
        while True:
            with self._explained(parser):
                parser.feed(block)
                if not (block := self._stream.read(_BLOCK_BYTES)):
                    self.root = parser.close()
            yield [element for _, element in parser.read_events()]
            if not block:
                return

    def parse(self) -> Any:
        """The root element."""
        for _ in self.blocks():
            pass
        return self.root

    def _parser(self, event: str | None, tag: str | None) -> Any:
        try:
            parser = etree.XMLPullParser(
                events=[event] if event else [],
                tag=tag,
                encoding=self._encoding,
                # Only entities whose text is at hand, and libxml2 limits what those expand to.
                resolve_entities="internal",
                load_dtd=True,
                no_network=True,
                # Which errors refuse the file is decided from the log.
                recover=True,
                remove_comments=True,
                remove_pis=True,
            )
        except LookupError as error:
            raise PortalError(
                f"{self._setting}: {error}. Try its standard name, such as iso-8859-1."
            ) from error
        parser.resolvers.add(_StandardEntities())
        return parser

    @contextmanager
    def _explained(self, parser: Any) -> Iterator[None]:
        """libxml2 goes on after an error, and leaves out what it could not read. Its log has them."""
        raised = []
        try:
            yield
        except etree.XMLSyntaxError as error:
            raised.append((error.lineno, error.msg or ""))
        errors = parser.feed_error_log.filter_from_errors()
        # Once the log is full, a harmful error would go unseen.
        ignored = _HARMLESS if len(errors) < _LOG_LENGTH else ()
        logged = [(each.line, each.message) for each in errors if each.type not in ignored]
        for line, message in [*logged, *raised]:
            raise PlaceError(f"line {line or 1}", self._cause(message))

    def _cause(self, message: str) -> str:
        if entity := _UNDEFINED_ENTITY.match(message):
            return (
                f"The entity '{entity[1]}' names another file, or is not defined in this one. "
                "Other files are never read, so write its text in place."
            )
        cause = re.sub(r"\s*, line \d+, column \d+$", "", message).strip().rstrip(".")
        advice = f" {encoding_advice(self._setting)}" if re.search("encoding|UTF-8", cause) else ""
        return f"This is not valid XML: {cause}.{advice}"


class _StandardEntities(etree.Resolver):
    """Stands in for whichever DTD a file names. Those of XHTML, JATS, DocBook and DBLP agree on `&uuml;`."""

    def resolve(self, url: str, public_id: str, context: Any) -> Any:
        return self.resolve_string(_entity_declarations(), context)


@cache
def _entity_declarations() -> str:
    # An entity's text is parsed twice, so the ampersand of a character reference is itself escaped.
    return "".join(
        f'<!ENTITY {name[:-1]} "{"".join(f"&#38;#{ord(character)};" for character in text)}">'
        for name, text in html5.items()
        if name.endswith(";") and name[:-1] not in ("lt", "gt", "amp", "quot", "apos")
    )
