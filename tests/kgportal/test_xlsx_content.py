import io

from openpyxl import load_workbook

from kgportal.web.downloads import LONGEST_CELL, xlsx_content


def test_a_workbook_is_sent_before_its_rows_are_read_and_keeps_their_text():
    texts = [" <b> & \r\n", "#N/A", "007", "x" * 40_000]
    rows = iter([texts, *[["more"]] * 2000])
    pieces = xlsx_content("abcd", rows, title="Sheet", widths=[10])
    first = next(pieces)
    assert first.startswith(b"PK")
    assert rows.__length_hint__() > 1000
    _, (*whole, cut), *others = load_workbook(io.BytesIO(first + b"".join(pieces))).active.values
    assert (whole, len(others)) == (texts[:3], 2000)
    assert (len(cut), cut[-19:]) == (LONGEST_CELL, "[cut to fit a cell]")
