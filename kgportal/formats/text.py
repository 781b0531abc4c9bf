"""The one place where bytes become text. Messages leave the file's name to the caller.

`setting` is what the user would call the choice of an encoding, such as `read.encoding` or `--encoding`.
It is None where there is no such choice.
"""

import codecs
import io
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import BinaryIO, TextIO

from charset_normalizer import from_bytes

from kgportal.errors import PortalError
from kgportal.formats.errors import PlaceError

LONGEST_LINE = 1 << 26
"""In characters. A streamed file is held a line at a time."""

SOURCE_SETTING = "read.encoding"
WINDOWS_1252 = "cp1252"
ENCODING_HELP = "Only if accented letters come out wrong: the file's encoding, such as windows-1250."

_BLOCK_BYTES = 1 << 20
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_MARKED_BYTE = re.compile("[\udc80-\udcff]")
_WORD = re.compile(r"[^\x00-\x2f:-@\[-`{-\x7f]+")
# In Windows-1252, a word's accented last letter and the marks after it (Fuß“, été ») are UTF-8 by chance.
_END_OF_A_WORD = re.compile(
    rb"[\xc8-\xdf\xe0\xe1\xe8-\xed](?<=[A-Za-z].)[\x85\x91-\x94\x96\x97\x99\xa0\xab\xae\xbb]+"
)


def decode(data: bytes, encoding: str | None = None, *, setting: str | None = SOURCE_SETTING) -> str:
    """The text in `encoding`; without one, in UTF-8, or UTF-16 after a byte order mark.

    Nothing is guessed: a byte that does not fit is refused with its line and column.
    """
    encoding = _checked(encoding, setting) if encoding else _encoding_of(data[:4])
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise _bad_byte(io.BytesIO(data), encoding, setting) from error


@contextmanager
def open_text(
    stream: BinaryIO, encoding: str | None = None, *, setting: str | None = SOURCE_SETTING
) -> Iterator[TextIO]:
    """`decode` for a seekable stream that may not fit in memory. Every line end reads as a line feed."""
    stream.seek(0)
    encoding = _checked(encoding, setting) if encoding else _encoding_of(stream.read(4))
    try:
        with _lines(stream, encoding, "strict") as text:
            yield text
    except UnicodeError as error:
        raise _bad_byte(stream, encoding, setting) from error


def opening(start: bytes) -> str:
    """A file's first characters after any white space, as far as they can be read. They tell its syntax."""
    return start.decode(_encoding_of(start[:4]), "ignore").removeprefix("\ufeff").lstrip()


def table_encoding(stream: BinaryIO) -> str:
    """The encoding of a table that names none: UTF-8, UTF-16, or `WINDOWS_1252` as Excel saves it.

    Nearly any bytes are valid Windows-1252, so it is no candidate for a file with UTF-8 anywhere in it.
    """
    first = next(later := _blocks_beyond_ascii(stream), b"")
    blocks = (_END_OF_A_WORD.sub(b" ", block) for block in chain([first], later))
    others = [WINDOWS_1252] if all(block.decode(errors="ignore").isascii() for block in blocks) else []
    return _encoding_of(first, *others)


def sample_words(stream: BinaryIO, encoding: str) -> list[str]:
    """The first few words that are more than ASCII, which show a person whether `encoding` is right."""
    words = dict.fromkeys(
        word[:40]
        for block in islice(_blocks_beyond_ascii(stream), 2)
        for word in _WORD.findall(block.decode(encoding, "replace"))
        if not word.isascii() and word.strip()
    )
    return list(words)[:5]


def check_encoding(name: str) -> str:
    """The name, if it is that of a text encoding. Raises ValueError."""
    try:
        "a".encode(name)
    except (LookupError, ValueError) as error:
        raise ValueError(f"'{name}' is not a known encoding.") from error
    return name


def encoding_advice(setting: str | None = SOURCE_SETTING) -> str:
    return f"Save it as UTF-8, or name its encoding in {setting}." if setting else "Save it as UTF-8."


def storable(text: str) -> str:
    """The text without NUL characters and lone surrogates, which databases refuse."""
    return _UNSTORABLE.sub(lambda found: "" if found[0] == "\0" else "\ufffd", text)


def _encoding_of(sample: bytes, *others: str) -> str:
    """UTF-8, UTF-16 or one of the others. If the sample is valid in none, UTF-8 will name the bad byte."""
    allowed = ["utf_8", "utf_16", *others]
    # Scoring how natural the text looks is turned off: it refuses `£5`, and misreads UTF-8 full of symbols.
    match = from_bytes(
        sample, cp_isolation=allowed, threshold=math.inf, steps=1, chunk_size=1, preemptive_behaviour=False
    ).best()
    return match.encoding if match else "utf_8"


def _blocks_beyond_ascii(stream: BinaryIO) -> Iterator[bytes]:
    """Blocks of whole lines. Plain ASCII says nothing of an encoding."""
    stream.seek(0)
    while block := stream.read(_BLOCK_BYTES) + stream.readline(LONGEST_LINE):
        if not block.isascii():
            # A line of UTF-16 ends one byte after its line feed.
            yield block + b"\0" * (len(block) % 2)


def _checked(encoding: str, setting: str | None) -> str:
    try:
        return check_encoding(encoding)
    except ValueError as error:
        raise PortalError(f"{setting}: {error}" if setting else str(error)) from error


class _Lines(io.TextIOWrapper):
    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(LONGEST_LINE + 1 if size < 0 else size)
        if len(line) > LONGEST_LINE:
            raise PortalError(f"A line is longer than the limit of {LONGEST_LINE:,} characters.")
        return line


@contextmanager
def _lines(stream: BinaryIO, encoding: str, errors: str) -> Iterator[TextIO]:
    """The stream's text after any byte order mark. The stream stays open."""
    stream.seek(0)
    text = _Lines(stream, encoding, errors)
    try:
        if text.read(1) != "\ufeff":
            text.seek(0)
        yield text
    finally:
        if not stream.closed:
            text.detach()


def _bad_byte(stream: BinaryIO, encoding: str, setting: str | None) -> PortalError:
    name = codecs.lookup(encoding).name.upper().replace("CP125", "Windows-125")
    advice = encoding_advice(setting)
    # In UTF-16, for one, no single byte is at fault.
    with suppress(UnicodeError), _lines(stream, encoding, "surrogateescape") as text:
        for number, line in enumerate(text, 1):
            if found := _MARKED_BYTE.search(line):
                column, byte = found.start(), ord(found[0]) - 0xDC00
                after = f" after {line[max(column - 30, 0) : column]!r}" if column else ""
                cause = f"The byte {byte:#04x}{after} is not {name}. {advice}"
                return PlaceError(f"line {number}, column {column + 1}", cause)
    return PortalError(f"The file is not {name} text. {advice}")
