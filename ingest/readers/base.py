"""What every reader takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import numpy.typing as npt
import pandas as pd

Positions = npt.NDArray[np.int64]


@dataclass(frozen=True)
class InputFile:
    name: str
    """Its path within the source, with forward slashes."""
    open: Callable[[], BinaryIO]
    """Opens a seekable stream."""


class Records(ABC):
    """Some records of one kind, read column by column. Positions count from 0."""

    tabular = False
    """Whether a header declares the columns, so that a missing one is an error."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def values(self, column: str) -> "pd.Series[str] | None":
        """A column's texts, untrimmed, indexed by ascending position; None if no record has the column.

        A position repeats where a record holds a list, and is absent where it holds nothing.
        """

    @abstractmethod
    def columns(self) -> list[str]:
        """The columns that a mapping could name, in the order of the file."""

    @abstractmethod
    def contents(self) -> Sequence[bytes]:
        """For each record, bytes that differ whenever any of its values or their column names do."""

    @abstractmethod
    def take(self, positions: Positions) -> "Records":
        """The records at these positions, which may repeat, numbered from 0 again."""

    def parts(self, column: str) -> "tuple[Positions, Records] | None":
        """The objects or elements in a column as records of their own, each with its parent's position.

        In the result, the column `""` is a part's own text, `.name` a JSON part's key and `/tei:surname`
        a path from an XML part. None where the column holds nothing but plain text.
        """
        return None


@dataclass(frozen=True)
class Batch:
    records: Records
    files: Sequence[str]
    """The name of each record's file."""
    rows: Positions
    """Each record's place in its file: the row that a spreadsheet would show, else its number from 1."""


@dataclass(frozen=True)
class BadRecord:
    """A record that could not be read. It counts as read and rejected, and the run goes on."""

    file: str
    row: int
    reason: str


@dataclass(frozen=True)
class BrokenFile:
    """One of several files that could not be read. None of its records was given."""

    file: str
    reason: str


@dataclass(frozen=True)
class Remark:
    """Something worth telling that costs no record, such as a skipped file or a padded row."""

    file: str
    row: int | None
    reason: str


Reading = Batch | BadRecord | BrokenFile | Remark
