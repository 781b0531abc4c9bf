import io
from datetime import datetime

import pyarrow as pa
import pytest
from pyarrow import parquet

from kgportal.errors import PortalError
from tests.ingest.readers.support import pairs, read_file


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
