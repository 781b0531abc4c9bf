"""From a vocabulary's file, in whichever format and however packed, to a scheme."""

import io
import re
from pathlib import PurePath

from django.conf import settings

from kgportal.errors import PortalError
from kgportal.formats.archives import InputFile, Unpacker, explained
from kgportal.formats.errors import errors_in_file
from kgportal.formats.rdf import syntaxes
from kgportal.formats.rdf.parser import read_statements
from kgportal.formats.text import decode, open_text, opening
from vocabularies.ontologies.ids import curie_of
from vocabularies.ontologies.owl import classes_in, read_classes
from vocabularies.skos import spreadsheets
from vocabularies.skos.data import Scheme
from vocabularies.skos.graph import SkosGraph
from vocabularies.skos.reader import NoConceptsError, scheme_in

SUFFIXES = (*syntaxes.SUFFIXES, ".obo", *spreadsheets.SUFFIXES)

_OBO = re.compile(r"(!.*\s+)*(format-version:|\[Term\])")
_OBO_GRAPHS = re.compile(rb'"graphs"\s*:')


def unpacked(name: str, data: bytes, setting: str = "KGPORTAL_IMPORT_MAX_MB") -> tuple[str, bytes]:
    """The name and content of a file without its gzip wrapping, or of the one vocabulary in a zip archive."""
    file = InputFile(name, lambda: io.BytesIO(data))
    limit = getattr(settings, setting) << 20
    with errors_in_file(name), Unpacker(limit, setting) as unpacker, explained(OSError):
        if not is_sheet(name, data) and (members := unpacker.members(file)) is not None:
            visible = [each for each in members if not PurePath(each.name).name.startswith(".")]
            found = [each for each in visible if each.name.lower().endswith((*syntaxes.SUFFIXES, ".obo"))]
            if len(found) != 1:  # Of several, nothing tells which hold the vocabulary.
                raise PortalError(
                    f"It is a zip archive with {len(found)} RDF or OBO files, and not with one."
                )
            [file] = found
        file = unpacker.plain(file)
        with file.open() as stream:
            return file.name, stream.read()


def is_sheet(name: str, data: bytes) -> bool:
    return name.lower().endswith(spreadsheets.SUFFIXES) and not _is_obo(name, data)


def read_file(name: str, data: bytes, namespace: str, *, encoding: str | None = None) -> Scheme:
    """For a file that is unpacked. Concepts without full URIs get theirs in `namespace`."""
    # These two readers are imported late, since few files need their libraries.
    if _is_obo(name, data):
        from vocabularies.ontologies.obo import read_obo

        with errors_in_file(name), open_text(io.BytesIO(data), encoding, setting="encoding") as lines:
            return read_obo(lines)
    if is_sheet(name, data):
        return spreadsheets.read_spreadsheet(name, data, namespace, encoding=encoding)
    if opening(data[:4096]).startswith("{") and _OBO_GRAPHS.search(data):
        from vocabularies.ontologies.obo_graphs import read_obo_graphs

        with errors_in_file(name):
            return read_obo_graphs(decode(data, encoding, setting="encoding"))
    if PurePath(name).suffix.lower() not in ("", *SUFFIXES):
        raise PortalError(f"{name}: the name does not tell the format. Use one of {', '.join(SUFFIXES)}.")
    return _read_rdf(
        name, SkosGraph(read_statements(name, data, namespace, encoding=encoding, setting="encoding"))
    )


def _is_obo(name: str, data: bytes) -> bool:
    return name.lower().endswith(".obo") or bool(_OBO.match(opening(data[:4096])))


def _read_rdf(name: str, graph: SkosGraph) -> Scheme:
    """A thesaurus may declare classes for its concepts, and an ontology may have a few SKOS concepts."""
    classes = classes_in(graph)
    try:
        scheme = scheme_in(name, graph)
    except NoConceptsError:
        if not classes:
            raise NoConceptsError(f"{name}: the file has no skos:Concept with a URI, and no class.") from None
    else:
        if sum(bool(curie_of(uri)) for uri in classes.keys() - scheme.concepts.keys()) <= len(
            scheme.concepts
        ):
            return scheme
    with errors_in_file(name):
        return read_classes(graph)
