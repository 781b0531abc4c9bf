"""RDF/XML, rewritten into the plain form that Oxigraph reads rightly.

Oxigraph reads a file that is cut short without complaint, limits neither depth nor entities, knows only
UTF-8, and refuses some valid spellings. So libxml2 reads the file first, a few descriptions at a time.
"""

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any
from urllib.parse import urljoin

from lxml import etree

from kgportal.errors import PortalError
from kgportal.formats.xml import XmlFile
from kgportal.formats.xml_text import text_of

NO_LANGUAGE = "x-kgportal-none"
"""Stands in for `xml:lang=""`, which Oxigraph refuses. The parser takes it off again."""

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_XML = "{http://www.w3.org/XML/1998/namespace}"
_OWL_XML_ROOT = "{http://www.w3.org/2002/07/owl#}Ontology"
_UNPREFIXED = ("about", "ID", "resource", "parseType", "type")
"""Attributes that early RDF wrote without `rdf:`, and that the standard still accepts."""
_OUTSIDE_LITERALS = "[not(ancestor::*/@rdf:parseType[. != 'Resource' and . != 'Collection'])]"
_TAG_START = re.compile(rb"(?=<[^/])")


class RdfXml:
    def __init__(self, file: XmlFile, base: str | None, *, markup_as_text: bool) -> None:
        self._file, self._base, self._markup_as_text = file, base, markup_as_text
        self.has_no_language = False
        """Whether `NO_LANGUAGE` is in what has been given so far."""

    def blocks(self) -> Iterator[bytes]:
        return (text for _, text in self._parts())

    def tags(self) -> Iterator[tuple[int, bytes]]:
        """The same text, cut before each start tag, with the line of the file that the tag is on."""
        for lines, text in self._parts(numbered=True):
            start, *tags = _TAG_START.split(text)
            yield 0, start
            yield from zip(lines, tags, strict=True)

    def _parts(self, *, numbered: bool = False) -> Iterator[tuple[list[int], bytes]]:
        """Stretches of the text, each with the lines of its elements if they are asked for."""
        end_tag = b""
        for tree in self._trees():
            self._rewrite(tree)
            lines = [element.sourceline or 0 for element in tree.iter()] if numbered else []
            text = etree.tostring(tree, encoding="utf-8")
            if end_tag:
                lines, text = lines[1:], text[text.index(b">") + 1 :]
            if len(tree):
                cut = text.rindex(b"<")
                text, end_tag = text[:cut], text[cut:]
            yield lines, text
        yield [], end_tag

    def _trees(self) -> Iterator[Any]:
        """Copies of `rdf:RDF`, each with the descriptions that are complete by then. Else the one root."""
        root: Any = None
        empty, given = None, False
        for started in self._file.blocks("start", f"{{{RDF}}}RDF"):
            if root is None and started and started[0].getparent() is None:
                root, empty = started[0], deepcopy(started[0])
                del empty[:]
            if root is not None and (complete := root[:-1] if self._file.root is None else root[:]):
                tree: Any = deepcopy(empty)
                tree.extend(complete)
                given = True
                yield tree
        if not given:
            # RDF/XML may also start with owl:Ontology, and then names it by rdf:about.
            if self._file.root.tag == _OWL_XML_ROOT and f"{{{RDF}}}about" not in self._file.root.attrib:
                raise PortalError("The file is OWL/XML, which is not RDF. Save it as RDF/XML or Turtle.")
            yield self._file.root

    def _rewrite(self, tree: Any) -> None:
        def having(attribute: str) -> list[Any]:
            path = f"descendant-or-self::*/{attribute}/parent::*{_OUTSIDE_LITERALS}"
            return tree.xpath(path, namespaces={"rdf": RDF})

        for element in having("@*[not(namespace-uri())]"):
            for name in _UNPREFIXED:
                if name in element.attrib:
                    element.set(f"{{{RDF}}}{name}", element.attrib.pop(name))
        for element in having("@xml:lang[. = '']"):
            element.set(f"{_XML}lang", NO_LANGUAGE)
            self.has_no_language = True
        for element in having("@xml:base[not(contains(., ':'))]"):
            outer = element.xpath("string(ancestor::*[@xml:base][1]/@xml:base)") or self._base or ""
            element.set(f"{_XML}base", urljoin(outer, element.get(f"{_XML}base")))
        for element in having("@rdf:parseType[. != 'Resource' and . != 'Collection']"):
            self._rewrite_literal(element)

    def _rewrite_literal(self, element: Any) -> None:
        text = text_of(element)
        if self._markup_as_text:
            # As plain text it keeps its xml:lang, which an XML literal cannot have.
            del element.attrib[f"{{{RDF}}}parseType"], element[:]
            element.text = text
        elif text or len(element):
            # Oxigraph drops a value whose parseType it does not know. The standard makes it a literal.
            element.set(f"{{{RDF}}}parseType", "Literal")
        else:
            del element.attrib[f"{{{RDF}}}parseType"]
            element.set(f"{{{RDF}}}datatype", f"{RDF}XMLLiteral")
