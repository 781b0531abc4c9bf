"""Bytes to text. Messages leave the file's name to the caller."""

import io
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO

from kgportal.errors import PortalError

LONGEST_LINE = 1 << 26
"""In characters. A streamed file is held a line at a time."""

_ENCODINGS = ["utf-8", "windows-1252", "utf-16le", "utf-16be"]
_SAMPLE_BYTES = 1 << 22
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
ENCODING_ADVICE = "Save it as UTF-8, or name its encoding in read.encoding."

# It warns of replacing characters in text that is refused here.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)


def decode(data: bytes, encoding: str | None = None) -> str:
    """The text in `encoding`; without one, in UTF-8, Windows-1252, or UTF-16 with a byte order mark."""
    with _explained(encoding):
        return data.decode(encoding or _encoding_of(data)).removeprefix("\ufeff")


@contextmanager
def open_text(stream: BinaryIO, encoding: str | None = None) -> Iterator[TextIO]:
    """`decode` for a file that may not fit in memory. Every line end reads as a line feed."""
    with _explained(encoding):
        text = _Lines(stream, encoding or _encoding_of(_sample(stream)))
        text.seek(0)
        if text.read(1) != "\ufeff":
            text.seek(0)
    try:
        yield text
    except UnicodeDecodeError as error:
        raise _undecodable(error) from error


class _Lines(io.TextIOWrapper):
    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(LONGEST_LINE + 1 if size < 0 else size)
        if len(line) > LONGEST_LINE:
            raise PortalError(f"A line is longer than the limit of {LONGEST_LINE:,} characters.")
        return line


def storable(text: str) -> str:
    """The text without NUL characters and lone surrogates, which databases refuse."""
    return _UNSTORABLE.sub(lambda found: "" if found[0] == "\0" else "\ufffd", text)


def _encoding_of(data: bytes) -> str:
    # Statistical detectors misread short texts such as "£5"; this tries the encodings in order.
    from bs4 import UnicodeDammit

    # It takes an empty result for a failure, and overlooks a byte order mark in under four bytes.
    found = UnicodeDammit(data.ljust(4), user_encodings=_ENCODINGS[:2])
    lossy = found.contains_replacement_characters
    marked = found.detector.sniffed_encoding
    if lossy or found.original_encoding not in _ENCODINGS or marked not in (None, found.original_encoding):
        raise PortalError(f"The file is not text in UTF-8, UTF-16 or Windows-1252. {ENCODING_ADVICE}")
    return found.original_encoding


def _sample(stream: BinaryIO) -> bytes:
    """The first block of whole lines that is more than ASCII, and so says something of the encoding."""
    while (block := stream.read(_SAMPLE_BYTES)) and block.isascii():
        pass
    block += stream.readline(LONGEST_LINE)
    # A line of UTF-16 ends one byte after its line feed.
    return block + b"\0" * (len(block) % 2)


@contextmanager
def _explained(encoding: str | None) -> Iterator[None]:
    try:
        yield
    except LookupError as error:
        raise PortalError(f"read.encoding: '{encoding}' is not a known encoding.") from error
    except UnicodeDecodeError as error:
        raise _undecodable(error) from error


def _undecodable(error: UnicodeDecodeError) -> PortalError:
    before = error.object[max(error.start - 30, 0) : error.start].decode(errors="ignore")
    return PortalError(
        f"The byte {error.object[error.start]:#04x} after {before!r} is not {error.encoding} text. "
        + ENCODING_ADVICE
    )
