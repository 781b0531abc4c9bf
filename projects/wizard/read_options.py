"""Proposing a source's `read` options, from a sample file."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from lxml import etree

from ingest.readers.elements import lineage, name_in_path
from ingest.readers.files import reason_to_skip
from ingest.readers.json import parse_json
from ingest.readers.objects import MAX_DEPTH, path_step
from ingest.readers.registry import format_named, format_of
from ingest.readers.spec import ReadSpec
from ingest.readers.xml import parse_xml
from ingest.readers.yaml import parse_yaml
from kgportal.errors import PortalError
from kgportal.formats.archives import MAX_UNPACKED_BYTES, InputFile, Unpacker, explained
from kgportal.formats.errors import errors_in_file
from kgportal.formats.tables.workbooks import Workbook, is_workbook
from kgportal.formats.text import decode, opening

MAX_PROPOSALS = 8
_OPENINGS = {
    "PAR1": "parquet",
    r"(?i:@?(?:prefix \S*:|base) *<)|<https?://[^\s>]*> ": "rdf",
    r"\{.*\}\s*\n\{": "jsonl",
    r"[{\[]": "json",
    "<": "xml",
}


@dataclass(frozen=True)
class Proposal:
    format: str | None = None
    sheets: list[str] = field(default_factory=list)
    """Those that are not empty, the likeliest first."""
    records: list[tuple[str, int]] = field(default_factory=list)
    """Expressions, the likeliest first, each with how many rows it finds. `""` stands for no setting."""
    namespaces: dict[str, str] = field(default_factory=dict)


def propose(file: InputFile, spec: ReadSpec | None = None) -> Proposal:
    """For a zip archive, the proposal is for its first file of a known format."""
    spec = spec or ReadSpec()
    with errors_in_file(file.name), explained(), Unpacker(MAX_UNPACKED_BYTES) as unpacker:
        members = unpacker.members(file) or []
        file = next((m for m in members if format_of(m.name) and not reason_to_skip(m.name, ())), file)
        with unpacker.plain(file).open() as stream:
            known = format_named(spec.format) if spec.format else format_of(file.name)
            start = stream.read(1024)
            stream.seek(0)
            try:
                return _propose(known.name if known else _format_by_content(start), start, stream, spec)
            except RecursionError as error:
                raise PortalError("The file is nested too deeply.") from error


def _propose(name: str | None, start: bytes, stream: BinaryIO, spec: ReadSpec) -> Proposal:
    if name in ("xlsx", "xls", "ods") and is_workbook(start):
        return Proposal(name, sheets=Workbook(stream).filled())
    if name in ("json", "yaml"):
        text = decode(stream.read(), spec.encoding)
        documents = [parse_json(text)] if name == "json" else parse_yaml(text)
        return Proposal(name, records=_object_paths(documents))
    if name in ("xml", "oai-pmh"):
        root = parse_xml(stream, spec.encoding)
        namespaces = _namespaces(root, spec.namespaces)
        return Proposal(name, records=_element_paths(root, namespaces), namespaces=namespaces)
    return Proposal(name)


def _format_by_content(start: bytes) -> str | None:
    if is_workbook(start):
        return "xlsx"
    text = opening(start)
    return next((name for pattern, name in _OPENINGS.items() if re.match(pattern, text)), None)


def _object_paths(documents: list[Any]) -> list[tuple[str, int]]:
    """Lists of objects. One that is not inside another comes first, then the longer."""
    counts = Counter(path for document in documents for path in _lists_in(document, "", MAX_DEPTH))
    inner = {
        path for path in counts if any(path != other and path.startswith(f"{other}.") for other in counts)
    }
    best = sorted(counts, key=lambda path: (path in inner, -counts[path]))[:MAX_PROPOSALS]
    found = [(path.removesuffix("[]") if path.count("[]") == 1 else path, counts[path]) for path in best]
    return (
        found
        if "[]" in counts or isinstance(next(iter(documents), []), list)
        else [*found, ("", len(documents))]
    )


def _lists_in(value: Any, path: str, depth: int) -> Iterator[str]:
    """The path of each object that is an item of a list."""
    if isinstance(value, list):
        for item in value:
            if isinstance(item, dict):
                yield f"{path}[]"
            yield from _lists_in(item, f"{path}[]", depth)
    elif isinstance(value, dict) and depth:
        for key, inner in value.items():
            yield from _lists_in(inner, f"{path}.{path_step(key)}".removeprefix("."), depth - 1)


def _namespaces(root: Any, declared: dict[str, str]) -> dict[str, str]:
    """A prefix for each namespace in use. XPath has no default namespace, so that gets one too."""
    found = dict(declared)
    for element in root.iter(etree.Element):
        used = {etree.QName(name).namespace for name in (element.tag, *element.attrib)}
        for prefix, uri in element.nsmap.items():
            if uri in used and uri not in found.values():
                stem = prefix or etree.QName(element).localname.lower().split("-")[0]
                found[stem if stem not in found else f"{stem}{len(found)}"] = uri
    return found


def _element_paths(root: Any, namespaces: dict[str, str]) -> list[tuple[str, int]]:
    """Elements with something inside. Those that repeat come first, the outermost before the others."""
    counts: Counter[tuple[str, ...]] = Counter()
    repeats = set()
    for element in root.iterdescendants(etree.Element):
        if len(element) or element.attrib:
            tags = lineage(element)
            counts[tags] += 1
            if tags not in repeats and next(element.itersiblings(element.tag), None) is not None:
                repeats.add(tags)
    best = sorted(counts, key=lambda tags: (tags not in repeats, len(tags), -counts[tags]))[:MAX_PROPOSALS]
    found = [("".join(f"/{name_in_path(tag, namespaces)}" for tag in tags), counts[tags]) for tags in best]
    return [*found, ("", 1)]
