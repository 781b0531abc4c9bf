"""The columns of a batch, trimmed and normalised."""

from pathlib import PurePosixPath

import numpy as np

from ingest.mapper.cells import Cells
from ingest.mapper.series import Texts, cleaned, numbered, slots_of, texts
from ingest.readers.base import Batch, Records

PLACE_COLUMNS = ("_path", "_stem", "_row")


class Columns:
    """The clean values of some rows, each column read once."""

    def __init__(self, records: Records | None, known: dict[str, Cells] | None = None) -> None:
        self.records = records
        self._read: dict[str, Texts | None] = {name: each.values for name, each in (known or {}).items()}
        self._numbers = {name: each.numbers for name, each in (known or {}).items()}

    def find(self, column: str) -> Texts | None:
        """None if no row has the column."""
        if column not in self._read:
            values = self._fetch(column)
            self._read[column] = None if values is None else cleaned(values)
        return self._read[column]

    def add(self, columns: dict[str, Texts]) -> None:
        self._read |= columns
        self._numbers |= dict.fromkeys(columns)

    def get(self, column: str) -> Texts:
        values = self.find(column)
        return texts() if values is None else values

    def numbers(self, column: str) -> Texts | None:
        """Beside each of the column's values its typed number, or empty text; None if it has none."""
        if column not in self._numbers:
            found = (
                self.records.numbers(column) if self.records and column.strip() not in PLACE_COLUMNS else None
            )
            if found is not None and len(found) != len(self.get(column)):
                written = self._fetch(column)
                found = None if written is None else found.iloc[slots_of(cleaned(numbered(written)))]
            self._numbers[column] = None if found is None else found.fillna("")
        return self._numbers[column]

    def _fetch(self, column: str) -> Texts | None:
        return None if self.records is None else self.records.values(column)


class BatchColumns(Columns):
    """With the `PLACE_COLUMNS`, which say where each row stands."""

    def __init__(self, batch: Batch) -> None:
        super().__init__(batch.records)
        self.batch = batch

    def _fetch(self, column: str) -> Texts | None:
        positions = np.arange(len(self.batch.records))
        match column.strip():
            case "_path":
                return texts(list(self.batch.files), positions)
            case "_stem":
                stems = {name: PurePosixPath(name.removesuffix(".gz")).stem for name in set(self.batch.files)}
                return texts([stems[name] for name in self.batch.files], positions)
            case "_row":
                return texts(self.batch.places(), positions)
        return super()._fetch(column)
