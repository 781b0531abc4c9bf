"""Reading a data file as OntoWeaver's adapter for it does."""

import csv
import io
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

import pyarrow.parquet as pq

from ingest.readers.base import Batch, Remark
from ingest.readers.files import read
from ingest.readers.registry import format_of
from ingest.readers.spec import ReadSpec
from kgportal.errors import PortalError, did_you_mean
from kgportal.formats.archives import InputFile
from kgportal.formats.errors import errors_in_file
from kgportal.formats.tables import read_text
from kgportal.formats.tables.layout import column_key, placeholder
from kgportal.formats.text import check_encoding, decode
from kgportal.web.downloads import csv_text
from projects.ontoweaver import documents, individuals
from projects.ontoweaver.findings import Findings

NULL_WORDS = ["None", "nan", "NaN", "NAN", "Nan"]
"""What OntoWeaver takes for no value."""
TABLE_NULL_WORDS = [
    *NULL_WORDS, "NA", "N/A", "n/a", "NULL", "null", "<NA>", "#N/A", "#N/A N/A", "#NA", "-NaN", "-nan",
    "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN",
]  # fmt: skip
"""What OntoWeaver or pandas takes for no value in a table."""

_WORKBOOKS = ("xlsx", "xls", "ods")
_FURTHER_ENDINGS = {".dat": "csv", ".json-ld": "rdf"}


@dataclass
class DataFile:
    name: str
    data: bytes
    read: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    """What the project calls each of the mapping's columns that the data has."""
    known: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=lambda: NULL_WORDS)
    format: str = ""
    lists: frozenset[str] = frozenset()
    """The project's columns whose cells are lists."""

    def lacks(self, column: str) -> str:
        return f"{self.name} has no column '{column}'.{did_you_mean(column, self.known)}"

    def row_numbers(self) -> int | list[int]:
        """The number of the first data row or, where blank lines interrupt them, of each."""
        if self.format not in ("csv", "tsv"):
            return 2 if self.format in _WORKBOOKS else 1
        lines = io.StringIO(read_text(self.name, self.data, self.read.get("encoding"))[0], newline="")
        try:
            rows = enumerate(csv.reader(lines, delimiter="\t" if self.format == "tsv" else ","), 1)
            _, *filled = [number for number, cells in rows if len(cells) > 1 or "".join(cells).strip()]
        except csv.Error as error:
            raise PortalError(f"The rows of {self.name} cannot be counted: {error}.") from None
        if filled and filled[-1] - filled[0] >= len(filled):
            return filled
        return filled[0] if filled else 2


def unless_unicode(data: bytes, encoding: str | None) -> str | None:
    """`encoding`, or None if the data is Unicode: one option covers several files, and not all need it."""
    if not encoding:
        return None
    try:
        check_encoding(encoding)
        decode(data)
    except ValueError as error:
        raise PortalError(str(error)) from error
    except PortalError:
        return encoding
    return None


def open_input(
    name: str, data: bytes, columns: list[str], findings: Findings, encoding: str | None = None
) -> DataFile:
    known = format_of(name)
    format = known.name if known else _FURTHER_ENDINGS.get(PurePosixPath(name).suffix.lower())
    if format is None:
        raise PortalError(f"{name}: The name shows no known format. Save it as CSV, Excel or Parquet.")
    found = DataFile(name, data, {} if known else {"format": format}, format=format)
    if format == "rdf":
        found.read["query"], found.columns, found.known = individuals.query(name, data, columns)
        findings.note(name, "Labels keep their first letter, which OntoWeaver puts in lower case.")
    elif format in ("json", "xml"):
        with errors_in_file(name):
            shape = (documents.json_shape if format == "json" else documents.xml_shape)(data, columns)
        if isinstance(shape, documents.RowPaths):
            found.read, found.columns, found.lists = shape.read, shape.columns, shape.lists
        else:
            found = _zipped(found, shape)
            findings.note(
                name,
                f"The queries share no path to a list of rows, so their results were paired by position "
                f"and saved as {found.name}, which the source reads.",
            )
    else:
        if format in ("csv", "tsv") and unless_unicode(data, encoding):
            found.read["encoding"] = encoding
        _table(found, columns, findings)
    return found


def _zipped(original: DataFile, results: dict[str, list[str]]) -> DataFile:
    if len({len(texts) for texts in results.values()}) > 1:
        sizes = ", ".join(f"{query} gives {len(texts):,}" for query, texts in results.items())
        raise PortalError(
            f"{original.name}: The queries share no path to a list of rows, and their results cannot be "
            f"paired by position: {sizes}."
        )
    names = {query: f"query {number}" for number, query in enumerate(results, 1)}
    text = io.StringIO()
    csv.writer(text).writerows([names.values(), *zip(*results.values(), strict=True)])
    name = f"{PurePosixPath(original.name).stem}.csv"
    return DataFile(name, text.getvalue().encode(), {"delimiter": ",", "header_row": 1}, names, format="csv")


def _table(found: DataFile, columns: list[str], findings: Findings) -> None:
    if found.format != "parquet":
        found.missing = TABLE_NULL_WORDS
    if found.format in _WORKBOOKS:
        found.read["sheet"] = "1"
    file = InputFile(found.name, lambda: io.BytesIO(found.data))
    readings = read([file], ReadSpec.model_validate(found.read), expected=columns, every_column=True)
    batch = None
    for reading in readings:
        if isinstance(reading, Batch):
            batch = reading
            break
        if isinstance(reading, Remark) and reading.row is None:
            findings.note(found.name, reading.reason)
    found.known = batch.records.columns() if batch else []
    if found.format == "parquet":
        fields = pq.read_schema(io.BytesIO(found.data))
        found.lists = frozenset(each.name for each in fields if "list" in str(each.type).partition("<")[0])
    spellings = Counter(map(column_key, found.known))
    for column in columns:
        number = column.removeprefix("Unnamed: ")
        name = placeholder(int(number)) if number != column and number.isdecimal() else column
        if batch and batch.records.values(name) is not None:
            found.columns[column] = name
        if spellings[column_key(column)] > 1:
            findings.unconverted.append(
                f"{found.name}: Several headers differ from '{column}' only in case or spaces, and are "
                "read as one column. Rename one of them."
            )


def table_text(rows: dict[str, str]) -> str:
    """A table's file, which replaces each text just as it is spelled. An empty replacement gives no value."""
    cells = ((old, new, "replace" if new else "ignore", "exact") for old, new in rows.items())
    return "".join(csv_text(("value", "replacement", "action", "match"), cells))
