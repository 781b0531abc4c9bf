"""The tables that a converted project has."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from kgportal.errors import PortalError, did_you_mean
from kgportal.formats.tables import read_rows
from kgportal.formats.tables.layout import column_key
from kgportal.text import clean
from projects.ontoweaver.dialect import one
from projects.ontoweaver.findings import Findings
from projects.ontoweaver.inputs import TABLE_NULL_WORDS, unless_unicode


@dataclass
class TranslationTables:
    read_file: Callable[[str], bytes | None]
    findings: Findings
    encoding: str | None = None
    rows: dict[str, dict[str, str]] = field(default_factory=dict)
    """By each table's name: its texts, with their replacements."""

    def add(self, wanted: str, rows: dict[str, str]) -> str:
        """The name of the table that has these rows."""
        stem = name = re.sub(r"[\W_]+", "-", wanted)[:90].strip("-").lower() or "translations"
        number = 1
        while self.rows.setdefault(name, rows) != rows:
            name = f"{stem}-{(number := number + 1)}"
        return name

    def from_file(self, options: dict[str, Any]) -> str:
        path = one(options, "translations_file") or ""
        columns = [one(options, key) or "" for key in ("translate_from", "translate_to")]
        if not all(columns):
            raise PortalError("translations_file needs translate_from and translate_to.")
        if (data := self.read_file(path)) is None:
            raise PortalError(f"The translations file {path} is not there.")
        encoding = unless_unicode(data, self.encoding)
        table = read_rows(PurePosixPath(path).name, data, expected=columns, encoding=encoding)
        self.findings.notes += [each for each in table.remarks if each not in self.findings.notes]
        for column in columns:
            if column_key(column) not in map(column_key, table.header):
                raise PortalError(f"{path} has no column '{column}'.{did_you_mean(column, table.header)}")
        pairs = ([clean(row.get(column_key(column)) or "") for column in columns] for _, row in table)
        rows = {old: "" if new in TABLE_NULL_WORDS else new for old, new in pairs if old}
        return self.add(PurePosixPath(path).stem, rows)
