"""A random table, written in each format, encoding and dialect, gives its values back or is refused."""

import csv
import io
import json
from collections import Counter

import pyarrow as pa
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from pyarrow import parquet

from kgportal.errors import PortalError
from kgportal.formats.tables import read_rows
from tests.fixtures.styled_workbooks import ods, xls, xlsx
from tests.ingest.readers.support import read_file

NAMES = ["code", "title", "größe", "note"]
PIECES = [
    *["Oak", "Zoë", "£5", "“x”", "007", "1.10", "1,5", "2020-04-03", "null", "NO", "true", "#N/A", "=1+1"],
    *[",", ", ", ";", "\t", "|", '"', '""', "'", "\n", " ", "\\", "<b>", "&amp;", "#", ": ", "- "],
]
BEYOND_WINDOWS_1252 = ["Łódź", "中", "😊"]
UNICODE = ["utf-8", "utf-8-sig", "utf-16"]


@st.composite
def tables(draw, pieces):
    """Its first column is never blank, since a blank row is no record."""
    names = NAMES[: draw(st.integers(1, len(NAMES)))]
    cell = st.lists(st.sampled_from(pieces), max_size=5).map(lambda parts: "".join(parts).strip())
    row = st.tuples(cell.filter(lambda text: text.strip(",;|\t\n ")), *[cell] * (len(names) - 1))
    return names, draw(st.lists(row, min_size=1, max_size=6))


def objects(names, rows):
    return [dict(zip(names, row, strict=True)) for row in rows]


def as_delimited(names, rows, draw):
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=draw(st.sampled_from(",;\t|")),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        lineterminator="\n",
    ).writerows([names, *rows])
    return text.getvalue().replace("\n", draw(st.sampled_from(["\n", "\r\n", "\r"])))


def as_json(names, rows, draw):
    return json.dumps(objects(names, rows), ensure_ascii=draw(st.booleans()))


def as_json_lines(names, rows, draw):
    return "\n".join(json.dumps(each, ensure_ascii=False) for each in objects(names, rows))


def as_yaml(names, rows, draw):
    return yaml.safe_dump(objects(names, rows), allow_unicode=True, default_flow_style=draw(st.booleans()))


def as_xml(names, rows, draw):
    root = etree.Element("table")
    for each in objects(names, rows):
        row = etree.SubElement(root, "row")
        for name, text in each.items():
            etree.SubElement(row, name).text = text
    return etree.tostring(
        root, encoding=draw(st.sampled_from(["utf-8", "utf-16", "cp1252"])), xml_declaration=True
    )


def as_parquet(names, rows, draw):
    table = pa.Table.from_pylist(objects(names, rows))
    parquet.write_table(table, stream := io.BytesIO(), use_dictionary=draw(st.booleans()), row_group_size=2)
    return stream.getvalue()


def as_workbook(write):
    return lambda names, rows, draw: write(data=[names, *([cell or None for cell in row] for row in rows)])


WRITERS = {
    "csv": as_delimited,
    "tsv": as_delimited,
    "xlsx": as_workbook(xlsx),
    "xls": as_workbook(xls),
    "ods": as_workbook(ods),
    "parquet": as_parquet,
    "json": as_json,
    "jsonl": as_json_lines,
    "yaml": as_yaml,
    "xml": as_xml,
}
TABULAR = ("csv", "tsv", "xlsx", "xls", "ods")


def as_a_source(name, data, names):
    result = read_file(name, data, expected=names, records="//row" if name.endswith("xml") else None)
    if result.bad:
        raise PortalError(result.bad[0].reason)
    rows = []
    for batch in result.batches:
        columns = [dict(batch.records.values(each).items()) for each in names]
        rows += [tuple(column.get(index, "") for column in columns) for index in range(len(batch.rows))]
    return rows


def as_a_small_table(name, data, names):
    return [tuple(cells.values()) for _, cells in read_rows(name, data, expected=names)]


@pytest.mark.parametrize("format", WRITERS)
def test_a_table_gives_its_values_or_is_refused(format):
    outcomes = Counter()

    @settings(
        derandomize=True, max_examples=150 if format in ("csv", "tsv") else 30, deadline=None, database=None
    )
    @given(st.data())
    def round_trip(choices):
        draw = choices.draw
        encoding = draw(st.sampled_from([*UNICODE, "cp1252"]))
        names, rows = draw(tables(PIECES + BEYOND_WINDOWS_1252 * (encoding in UNICODE)))
        written = WRITERS[format](names, rows, draw)
        data = written.encode(encoding) if isinstance(written, str) else written
        is_guesswork = encoding == "cp1252" and format in ("json", "jsonl", "yaml") and not data.isascii()
        for read in [as_a_source, *[as_a_small_table] * (format in TABULAR)]:
            try:
                found = read(f"a.{format}", data, names)
            except PortalError:
                outcomes["refused"] += not is_guesswork
            else:
                assert not is_guesswork
                assert found == rows
                outcomes["read"] += 1

    round_trip()
    assert outcomes["refused"] * 10 < outcomes["read"]
