"""The OBO flat file format, parsed by fastobo and put in OWL's words."""

import io
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any
from urllib.parse import quote

import fastobo

from kgportal.formats.errors import PlaceError
from kgportal.text import clean
from vocabularies.ontologies import terms
from vocabularies.ontologies.ids import uri_of
from vocabularies.ontologies.obo_dialects import strict_lines
from vocabularies.skos.data import DCT, IDENTIFIERS, LINKS, OBO, OBO_IN_OWL, OWL, RDFS, SKOS, Scheme, is_uri

_USUAL_SPACES = {
    "owl": OWL,
    "rdfs": RDFS,
    "skos": SKOS,
    "oboInOwl": OBO_IN_OWL,
    "dc": "http://purl.org/dc/elements/1.1/",
    "dcterms": DCT,
    "terms": DCT,
}
"""Files use these without declaring them."""
_PLAIN_PURL = re.compile(rf"{re.escape(OBO)}\w+", re.ASCII)


def read_obo(lines: Iterable[str]) -> Scheme:
    strict, numbers = io.BytesIO(), array("L")
    for number, line in strict_lines(lines):
        numbers.append(number)
        strict.write(f"{line}\n".replace("\0", "").encode())
    strict.seek(0)
    try:
        return _Reader(strict).scheme()
    except SyntaxError as error:
        place = min(error.lineno or 1, len(numbers)) - 1
        line = strict.getvalue().split(b"\n")[place].decode()
        raise PlaceError(f"line {numbers[place]}", f"This is not valid OBO: '{line[:80]}'.") from None


class _Reader:
    def __init__(self, strict: io.BytesIO) -> None:
        self.strict = strict
        self.frames: Any = fastobo.iter(strict, threads=1)
        self.header = list(self.frames.header())
        self.spaces = _USUAL_SPACES | {
            str(each.prefix): str(each.url) for each in self.header if each.raw_tag() == "idspace"
        }
        name = next((each.ontology.strip() for each in self.header if each.raw_tag() == "ontology"), "")
        name = re.sub(r"\.(obo|owl)$", "", name) if "://" not in name else name
        self.uri = name if "://" in name or not name else f"{OBO}{quote(name)}.owl"
        self.spaces[""] = f"{self.uri.removesuffix('.owl') or OBO + 'TEMP'}#"

    def scheme(self) -> Scheme:
        return terms.scheme_of(self.uri, self._said(self.header), self._terms())

    def _terms(self) -> Iterator[tuple[str, terms.Said]]:
        # Taking turns with fastobo term by term is slower.
        while frames := list(islice(self.frames, 500)):
            yield from [
                (self._uri(each.id), self._said(each) | {terms.ID: [("", _plain(each.id))]})
                for each in frames
            ]

    def _said(self, clauses: Iterable[Any]) -> dict[str, list[Any]]:
        said = defaultdict(list)
        for clause in clauses:
            if (tag := clause.raw_tag()) == "xref":
                ids = map(str.strip, clean(clause.xref.desc).split("\t"))
                said[IDENTIFIERS["xref"]] = [("", id) for id in ids if id]
                continue
            predicate, text = self._statement(tag, clause)
            if text := clean(text):
                said[predicate].append(("", text))
        return said

    def _statement(self, tag: str, clause: Any) -> tuple[str, str]:
        match tag:
            case "property_value":
                said = clause.property_value
                value = said.value if isinstance(said.value, str) else self._uri(said.value)
                return uri_of(str(said.relation), self.spaces), value
            case "synonym":
                return f"{OBO_IN_OWL}has{clause.synonym.scope.title()}Synonym", clause.synonym.desc
            case "is_a":
                return terms.PARENT, self._uri(clause.term)
            case "name":
                return terms.LABEL, clause.name
            case "def":
                return terms.DEFINITION, clause.definition
            case "comment":
                return terms.COMMENT, clause.comment
            case "alt_id":
                return IDENTIFIERS["alternativeId"], _plain(clause.alt_id)
            case "is_obsolete":
                return terms.DEPRECATED, str(clause.obsolete)
            case "replaced_by":
                return terms.REPLACED_BY, self._uri(clause.term)
            case "consider":
                return LINKS["consider"], self._uri(clause.term)
        return "", ""

    def _uri(self, id: Any) -> str:
        uri = uri_of(_plain(id), self.spaces)
        if _PLAIN_PURL.fullmatch(uri) or is_uri(uri) or is_uri(uri := quote(uri, safe="/:#")):
            return uri
        before = self.strict.getvalue().partition(str(id).encode())[0]
        raise SyntaxError("", ("", before.count(b"\n") + 1, 0, ""))


def _plain(id: Any) -> str:
    text = str(id)
    return re.sub(r"\\(.)", r"\1", text) if "\\" in text else text
