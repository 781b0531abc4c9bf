"""Converting a mapping, and writing the result as a project folder."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from kgportal.errors import PortalError
from kgportal.files.draft_folders import draft_folder
from kgportal.formats.documents import Document, to_yaml
from kgportal.formats.errors import errors_in_file
from kgportal.formats.text import decode
from mappings.language.spec import MappingSpec
from projects.ontoweaver.dialect import read_mapping
from projects.ontoweaver.findings import Findings
from projects.ontoweaver.graph import Affix, Builder
from projects.ontoweaver.inputs import open_input, table_text
from projects.ontoweaver.transformers import columns_read
from projects.ontoweaver.translations import TranslationTables

AFFIXES = ("none", "prefix", "suffix")


@dataclass(frozen=True)
class Conversion:
    schema: dict[str, Any]
    """`types`, `properties` and `relations`."""
    source: dict[str, Any]
    """A source's definition, without `fetch`."""
    tables: dict[str, str]
    """The text of each table's file, by the table's name."""
    data_name: str
    data: bytes
    """What the source reads: the given file, unless that had to be rewritten as a table."""
    notes: list[str]
    unconverted: list[str]


def convert(
    mapping: str,
    data_name: str,
    data: bytes,
    *,
    affix: str = "none",
    separator: str = ":",
    encoding: str | None = None,
    files: Mapping[str, bytes] | Callable[[str], bytes | None] | None = None,
) -> Conversion:
    """`files` gives the translation files: a map from their names, or a function of the path as written.

    `encoding` is that of those of the data and the translation files that are not Unicode.
    """
    if affix not in AFFIXES:
        raise PortalError(f"The affix '{affix}' is none of {', '.join(AFFIXES)}.")

    def read_file(path: str) -> bytes | None:
        if callable(files):
            return files(path)
        return (files or {}).get(path) or (files or {}).get(PurePosixPath(path).name)

    findings = Findings()
    tables = TranslationTables(read_file, findings, encoding)
    parsed = read_mapping(mapping, findings)
    columns = list(dict.fromkeys(column for each in parsed.transformers() for column in columns_read(each)))
    input = open_input(data_name, data, columns, findings, encoding)
    builder = Builder(parsed, input, Affix(affix, separator), tables, findings)
    # Through JSON, so that no two places share a list, which YAML would write as an alias.
    definition = json.loads(json.dumps(builder.mapping()))
    Document(definition, "The converted mapping").read_as(MappingSpec)
    return Conversion(
        builder.schema(),
        ({"read": input.read} if input.read else {}) | definition,
        {name: table_text(rows) for name, rows in tables.rows.items()},
        input.name,
        input.data,
        findings.notes,
        findings.unconverted,
    )


def convert_files(
    mapping: Path, data: Path, *, affix: str = "none", separator: str = ":", encoding: str | None = None
) -> Conversion:
    """A translation file is sought in the working directory, as OntoWeaver does, then beside these two."""

    def beside(path: str) -> bytes | None:
        folders = (Path(), mapping.parent, data.parent)
        places = [folder / name for name in (path, Path(path).name) for folder in folders]
        return next((_read(place) for place in places if place.is_file()), None)

    if str(mapping) == "automap" and not mapping.exists():
        raise PortalError(
            "automap is not converted, since it has no mapping. Write a source that reads the file."
        )
    written = _read(mapping)
    with errors_in_file(mapping.name):
        text = decode(written, setting=None)
    return convert(
        text, data.name, _read(data), affix=affix, separator=separator, encoding=encoding, files=beside
    )


def write_project(conversion: Conversion, folder: Path, *, force: bool = False) -> None:
    """The folder stands on its own: it has a copy of the data."""
    name = re.sub(r"[\W_]+", "-", conversion.data_name.partition(".")[0])[:90].strip("-") or "data"
    file = "files/" + re.sub(r"[*?\[\]]", "_", conversion.data_name)
    remarks = [f"Not converted: {each}" for each in conversion.unconverted] + conversion.notes
    comments = "".join(f"# {' '.join(remark.split())}\n" for remark in remarks)
    schema = {section: each for section, each in conversion.schema.items() if each}
    texts = {
        "project.yaml": to_yaml({"name": name} | schema),
        f"sources/{name}.yaml": comments + to_yaml({"fetch": {"file": file}} | conversion.source),
    } | {f"tables/{table}.csv": text for table, text in conversion.tables.items()}
    with draft_folder(folder, force=force) as draft:
        for path, content in (
            {path: text.encode() for path, text in texts.items()} | {file: conversion.data}
        ).items():
            (draft / path).parent.mkdir(exist_ok=True)
            (draft / path).write_bytes(content)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise PortalError(f"Cannot read {path}: {error.strerror}.") from None
