"""Files for the browser to save."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

# Leading apostrophes count as part of a formula, so that a value which has its own comes back whole.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
# Excel reads a file as UTF-8 only if it starts with a byte-order mark.
_MARK = "\ufeff"


def neutralise(value: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{value}" if _FORMULA.match(value) else value


def restore(cell: str) -> str:
    """The inverse of `neutralise`, for reading a download back in."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def safe_name(name: str) -> str:
    """A file name with no path, control character or anything else that a file system refuses."""
    return re.sub(r"[^\w.+()-]+", "-", name).strip(".-")[-150:] or "download"


def download(
    content: str | bytes | Iterable[str] | Iterable[bytes], name: str, content_type: str
) -> HttpResponseBase:
    """An attachment. Text and bytes are sent whole; an iterable or an open file is streamed."""
    headers = {"Content-Disposition": content_disposition_header(True, safe_name(name))}
    if isinstance(content, str | bytes):
        return HttpResponse(content, content_type=content_type, headers=headers)
    return StreamingHttpResponse(content, content_type=content_type, headers=headers)


def csv_download(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> HttpResponseBase:
    """A streamed CSV file for spreadsheets, with formulas neutralised."""
    return download(chain([_MARK], csv_text(header, rows)), name, "text/csv; charset=utf-8")


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """The text of a CSV file in pieces, with formulas neutralised."""
    rows = chain([header], rows)
    while batch := list(islice(rows, 1000)):
        chunk = io.StringIO()
        csv.writer(chunk).writerows(
            [neutralise(c) if isinstance(c, str) else c for c in row] for row in batch
        )
        yield chunk.getvalue()
