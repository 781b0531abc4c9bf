"""Noticing the columns that a mapping names and no row has."""

from ingest.mapper.columns import PLACE_COLUMNS, BatchColumns
from ingest.readers.base import Records
from kgportal.errors import did_you_mean
from kgportal.formats.documents import Problem
from mappings.language.spec import ColumnUse, MappingSpec
from mappings.language.values import POSITION, ForEach


class Presence:
    def __init__(self, spec: MappingSpec) -> None:
        self.unseen = [use for use in spec.column_uses() if not _always_there(use)]
        self.headers = {use.column: None for use in self.unseen}
        """The columns that readers should expect: in a table's header, or reaching out of an XML element."""
        self._known: dict[str, None] = {}
        self._files: dict[str, None] = {}
        self.tabular = False

    def look(self, columns: BatchColumns) -> None:
        records = columns.batch.records
        if not len(records) and not records.tabular:
            return
        self.tabular |= records.tabular
        self.unseen = [use for use in self.unseen if not _found(use, columns)]
        if self.unseen:
            self._known |= dict.fromkeys(records.columns())
            for loop in (use.within for use in self.unseen if use.within):
                if parts := _parts(loop, columns):
                    self._known |= dict.fromkeys(loop.alias + name for name in parts.columns())
            self._files |= dict.fromkeys(columns.batch.files)

    def errors(self) -> list[Problem]:
        return [self._problem(use) for use in self._missing() if self.tabular or use.for_id]

    def warnings(self) -> list[Problem]:
        return [self._problem(use) for use in self._missing() if not (self.tabular or use.for_id)]

    def _missing(self) -> list[ColumnUse]:
        return self.unseen if self._files or self.tabular else []

    def _problem(self, use: ColumnUse) -> Problem:
        where = next(iter(self._files)) if len(self._files) == 1 else "the input"
        hint = did_you_mean(use.column, [*self._known, *PLACE_COLUMNS])
        if not hint and self._known:
            hint = f" It has: {', '.join(list(self._known)[:30])}."
        return Problem(use.path, f"There is no column '{use.column}' in {where}.{hint}")


def _always_there(use: ColumnUse) -> bool:
    if use.within:
        return use.within.reach(use.column) in ("", f".{POSITION}", f"/{POSITION}")
    return use.column.strip() in PLACE_COLUMNS


def _found(use: ColumnUse, columns: BatchColumns) -> bool:
    if use.within is None:
        return columns.find(use.column) is not None
    parts = _parts(use.within, columns)
    return parts is not None and parts.values(use.within.reach(use.column) or "") is not None


def _parts(loop: ForEach, columns: BatchColumns) -> Records | None:
    parts = columns.batch.records.parts(loop.column or "") if loop.untouched else None
    return parts[1] if parts else None
