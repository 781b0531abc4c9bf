"""What every reader takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import BinaryIO, Self

import numpy as np
import numpy.typing as npt
import pandas as pd

from ingest.readers.spec import ReadSpec
from kgportal.formats.archives import InputFile

Positions = npt.NDArray[np.int64]

BATCH_SIZE = 10_000
SHEET_MARK = "#"
"""A sheet after the first goes by `FILE#SHEET`, so that a file's name and a number still tell one row."""


class Records(ABC):
    """Some rows of one format, read column by column. Positions count from 0."""

    tabular = False
    """Whether a header declares the columns, so that a missing one is an error."""
    has_paths = False
    """Whether columns reach into rows, which are then compared by the values read and not by `contents`."""

    @property
    def nbytes(self) -> int:
        """The memory that they take, if that is quick to tell."""
        return 0

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def values(self, column: str) -> "pd.Series[str] | None":
        """A column's texts, untrimmed, indexed by ascending position; None if no row has the column.

        A position repeats where a row holds a list, and is absent where it holds nothing.
        """

    def numbers(self, column: str) -> "pd.Series[str] | None":
        """The true value of each text of `values` that the file holds as a number; None if it has no such.

        The result has the length and index of `values(column)`, and is missing (NaN) beside plain text.
        A number is spelled as `decimal.Decimal` reads it, so no decimal mark applies to it. Its text may
        differ: a spreadsheet's cell that shows `01067` or `12%` holds `1067` or `0.1234`.
        """
        return None

    @abstractmethod
    def columns(self) -> list[str]:
        """The columns that a mapping could name, in the order of the file."""

    @abstractmethod
    def contents(self) -> Sequence[bytes]:
        """For each row, bytes that differ whenever any of its values or their column names do."""

    def contents_of(self, columns: Collection[str]) -> Sequence[bytes]:
        """Like `contents`, but it may leave out whatever these columns cannot reach."""
        return self.contents()

    @abstractmethod
    def take(self, positions: Positions) -> "Records":
        """The rows at these positions, which may repeat, numbered from 0 again."""

    def filled(self) -> Mapping[str, Sequence[int] | Positions]:
        """The columns that hold plain values, each with the distinct positions at which it is not blank."""
        found = {column: self.values(column) for column in self.columns()}
        return {
            column: np.unique(values.index[values.str.strip() != ""])
            for column, values in found.items()
            if values is not None
        }

    def parts(self, column: str) -> "tuple[Positions, Records] | None":
        """The objects or elements in a column as rows of their own, each with its parent's position.

        In the result, the column `""` is a part's own text, `.name` a JSON part's key and `/tei:surname`
        a path from an XML part. None where the column holds nothing but plain text.
        """
        return None

    def kind(self) -> Hashable | None:
        """What the rows of small files must share to be joined in one batch; None keeps them apart."""
        return None

    def join(self, others: Sequence[Self]) -> "Records":
        """These rows, followed by others of the same kind."""
        raise NotImplementedError


class SheetPath(str):
    """The name that a workbook's sheet after the first goes by."""

    sheet: str

    @classmethod
    def of(cls, file: str, sheet: str) -> Self:
        path = cls(f"{file}{SHEET_MARK}{sheet}")
        path.sheet = sheet
        return path


@dataclass(frozen=True)
class Batch:
    records: Records
    files: Sequence[str]
    """The name of each row's file."""
    rows: Positions
    """Each row's place in its file: its number as a spreadsheet would show it, else counted from 1."""

    def places(self) -> list[str]:
        """The column `_row`, which differs within a file: in a sheet after the first it is `SHEET!ROW`."""
        return [
            f"{file.sheet}!{row}" if isinstance(file, SheetPath) else str(row)
            for file, row in zip(self.files, self.rows.tolist(), strict=True)
        ]

    def take(self, positions: Positions) -> "Batch":
        files = [self.files[each] for each in positions.tolist()]
        return Batch(self.records.take(positions), files, self.rows[positions])


@dataclass(frozen=True)
class BadRecord:
    """A row that could not be read. It counts as read and rejected, and the run goes on."""

    file: str
    row: int
    reason: str


@dataclass(frozen=True)
class BrokenFile:
    """One of several files that could not be read. None of its rows was given."""

    file: str
    reason: str


@dataclass(frozen=True)
class Remark:
    """Something worth telling that loses no row, such as that one was padded."""

    file: str
    row: int | None
    reason: str


@dataclass(frozen=True)
class SkippedFile(Remark):
    """One of several files that was left unread on purpose."""


Reading = Batch | BadRecord | BrokenFile | Remark


class Reader(ABC):
    """Reads the files of one format for one run."""

    every_column = False
    """Whether columns beyond the `expected` ones are wanted, in a format that can leave them unread."""

    def __init__(self, spec: ReadSpec, expected: Collection[str]) -> None:
        self.spec = spec
        self.expected = expected

    def survey(self, files: Sequence[InputFile]) -> None:  # noqa: B027
        """Look over all the files first, where one can overrule another."""

    @abstractmethod
    def read(self, name: str, stream: BinaryIO) -> Iterator[Reading]:
        """Read one file. A PortalError says what is wrong with it; the caller adds its name."""


def batch_of(records: Records, file: str, rows: Sequence[int] | Positions) -> Batch:
    return Batch(records, [file] * len(records), np.asarray(rows, dtype=np.int64))


def texts_at(positions: Sequence[int], texts: Sequence[str]) -> "pd.Series[str]":
    """What `Records.values` gives."""
    return pd.Series(texts, index=np.asarray(positions, dtype=np.int64), dtype="str")
