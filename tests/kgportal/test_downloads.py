import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgportal.formats.formulas import neutralise, restore
from kgportal.web.downloads import csv_download, download


@settings(derandomize=True, deadline=None)
@given(st.text("'=+-@\t\r\n a＝"))
def test_neutralising_is_safe_and_reversible(value):
    assert not neutralise(value).lstrip().startswith(tuple("=+-@＝"))
    assert restore(neutralise(value)) == value


def test_a_spreadsheet_download_changes_only_formulas():
    response = csv_download("a.csv", ["=head", "n"], [["=1+1", -2], ["'tis, é", None]])
    rows = list(csv.reader(io.StringIO(response.getvalue().decode("utf-8-sig"))))
    assert rows == [["'=head", "n"], ["'=1+1", "-2"], ["'tis, é", ""]]


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ('../a "b"\r\n.csv', 'filename="a-b-.csv"'),
        ("é.csv", "filename*=utf-8''%C3%A9.csv"),
        ("..", 'filename="download"'),
    ],
)
def test_a_file_name_is_made_safe(name, header):
    assert download("", name, "text/plain")["Content-Disposition"] == f"attachment; {header}"
