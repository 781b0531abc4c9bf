import io
from datetime import datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import parquet

from ingest.readers import parquet as reader
from kgportal.errors import PortalError
from tests.ingest.readers.support import pairs, read_file, read_files


def written(**columns):
    parquet.write_table(pa.table(columns), stream := io.BytesIO())
    return read_file("a.parquet", stream.getvalue())


def test_typed_columns_read_as_text():
    result = written(
        Id=["007", "a\0b"],
        big=[2**62, None],
        year=[2019.0, float("nan")],
        share=pa.array([0.1, None], pa.float32()),
        day=[datetime(2020, 4, 3), None],
        open=[True, False],
        kind=pa.array(["x", None]).dictionary_encode(),
    )
    first, second = ({name: value for name, [value] in record.items()} for record in result.table())
    assert list(first.values()) == ["007", str(2**62), "2019", "0.1", "2020-04-03", "true", "x"]
    assert second == {"id": "ab", "open": "false"}


def test_lists_and_structures():
    records = written(Tags=[["a", "b"], None], authors=[[{"name": "Jo"}], []]).records
    assert pairs(records.take([1, 0]).values("tags")) == [(1, "a"), (1, "b")]
    assert pairs(records.values("authors[].name")) == [(0, "Jo")]


def test_no_rows_still_give_the_columns():
    assert written(id=pa.array([], pa.string())).records.columns() == ["id"]


def test_a_damaged_file_is_named():
    with pytest.raises(PortalError, match=r"^a\.parquet: The file is not Parquet"):
        read_file("a.parquet", "id,name\n1,a\n")


def file_of(table, **options):
    parquet.write_table(table, stream := io.BytesIO(), **options)
    return stream.getvalue()


def repeated(text, times):
    return pa.DictionaryArray.from_arrays(pa.array([0] * times, pa.int32()), pa.array([text]))


def test_numbers_are_marked_as_such():
    table = pa.table(
        {"mass": [1.234, float("inf"), None], "price": [Decimal("2.500")] * 3, "code": ["1.234"] * 3}
    )
    records = read_file("a.parquet", file_of(table), decimal=",").records
    assert pairs(records.values("mass")) == [(0, "1,234"), (1, "inf")]
    assert pairs(records.numbers("mass").fillna("")) == [(0, "1.234"), (1, "")]
    assert records.numbers("price").tolist() == ["2.500"] * 3
    assert records.numbers("code") is None
    nested = written(part=[{"mass": 1.234, "code": "1.234"}]).records
    assert (nested.numbers("part.mass").tolist(), nested.numbers("part.code")) == (["1.234"], None)


def test_unmapped_columns_are_not_read():
    data = file_of(pa.table({"id": range(3000), "scan": repeated("x" * 1_000_000, 3000)}), store_schema=False)
    result = read_file("a.parquet", data, expected=["ID"])
    assert result.column("id") == [str(number) for number in range(3000)]
    assert (result.records.columns(), result.records.values("scan")) == (["id", "scan"], None)
    assert result.remarks[0].reason == "These columns are not mapped, and were not read: scan."
    assert "too large to show" in read_file("a.parquet", data).remarks[0].reason
    with pytest.raises(PortalError, match=r"column 'scan', the file unpacks to more than the limit"):
        read_file("a.parquet", data, expected=["id", "scan"])


def test_a_path_reads_the_column_that_it_starts_from():
    data = file_of(pa.table({"id": ["a"], "authors": [[{"name": "Jo"}]], "note": ["x"]}))
    records = read_file("a.parquet", data, expected=["Authors[].name"]).records
    assert (records.values("Authors[].name").tolist(), records.values("note")) == (["Jo"], None)
    whole = read_files({"a.parquet": data}, expected=["id"], every_column=True).records
    assert whole.values("note").tolist() == ["x"]


@pytest.mark.parametrize(
    ("cell", "options"),
    [
        ("x" * 5000, {}),
        (["x" * 5000], {}),
        ({"text": "x" * 5000}, {}),
        ("x" * 5000, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}),
    ],
    ids=["text", "list", "structure", "prefixes"],
)
def test_the_limit_counts_every_repetition(monkeypatch, cell, options):
    data = file_of(pa.table({"a": [cell] * 100}), row_group_size=30, **options)
    assert len(read_file("a.parquet", data, expected=["a"]).column("a")) == 100
    monkeypatch.setattr(reader, "MAX_UNPACKED_BYTES", 400_000)
    with pytest.raises(PortalError, match="limit of 400,000 bytes"):
        read_file("a.parquet", data, expected=["a"])
