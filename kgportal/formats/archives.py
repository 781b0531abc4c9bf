"""Gzip files and zip archives, opened as the files inside them."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from lzma import LZMAError
from tempfile import TemporaryFile
from typing import BinaryIO, cast
from zipfile import BadZipFile, ZipFile, ZipInfo

from kgportal.errors import PortalError

MAX_UNPACKED_BYTES = 2 << 30
MAX_MEMBERS = 200_000
_DAMAGE = (BadZipFile, gzip.BadGzipFile, zlib.error, LZMAError, EOFError)
_BAD_DIRECTORY = (NotImplementedError, ValueError, OSError)
_WORKBOOK_PARTS = {"[Content_Types].xml", "META-INF/manifest.xml"}


@dataclass(frozen=True)
class InputFile:
    name: str
    """Its path within the source, with forward slashes."""
    open: Callable[[], BinaryIO]
    """Opens a seekable stream."""


class Unpacker(ExitStack):
    """Keeps archives open while their members are read, and limits what they unpack to in all."""

    def __init__(self, limit: int, setting: str = "") -> None:
        """`setting` names what changes the limit, for the error."""
        super().__init__()
        self._limit, self._hint = limit, f" ({setting})" if setting else ""
        self._sizes: dict[InputFile, int] = {}
        self._total = 0

    def members(self, file: InputFile, prefix: str = "") -> list[InputFile] | None:
        """The files in a zip archive, by name; None if it is not one."""
        with file.open() as stream:
            zipped = stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
        if not zipped and not file.name.lower().endswith(".zip"):
            return None
        with ExitStack() as opened, explained(*_BAD_DIRECTORY):
            archive = opened.enter_context(ZipFile(opened.enter_context(file.open())))
            if _WORKBOOK_PARTS.intersection(archive.namelist()):
                return None
            members = sorted((m for m in archive.infolist() if not m.is_dir()), key=lambda m: m.filename)
            if len(members) > MAX_MEMBERS:
                raise PortalError(f"The archive holds more than {MAX_MEMBERS:,} files.")
            # zipfile never gives more than a member declares.
            self._count(file, sum(member.file_size for member in members))
            self.enter_context(opened.pop_all())
        return [
            InputFile(prefix + m.filename.replace("\\", "/"), partial(_open, archive, m)) for m in members
        ]

    def plain(self, file: InputFile) -> InputFile:
        """The file without any gzip wrapping, which servers add and remove whatever the name."""
        name = file.name[:-3] if file.name.lower().endswith(".gz") else file.name
        return InputFile(name, partial(self._open_plain, file))

    def _open_plain(self, file: InputFile) -> BinaryIO:
        with ExitStack() as opened, explained():
            stream = opened.enter_context(file.open())
            packed = stream.read(2) == b"\x1f\x8b"
            stream.seek(0)
            if packed:
                with stream, gzip.GzipFile(fileobj=stream, mode="rb") as source:
                    stream = opened.enter_context(TemporaryFile())
                    while block := source.read(1 << 20):
                        stream.write(block)
                        self._count(file, stream.tell())
                stream.seek(0)
            opened.pop_all()
        return stream

    def _count(self, file: InputFile, size: int) -> None:
        others = self._total - self._sizes.get(file, 0)
        if others + size > self._limit:
            raise PortalError(
                f"The data unpacks to more than the limit of {self._limit:,} bytes{self._hint}."
            )
        self._sizes[file], self._total = size, others + size


def _open(archive: ZipFile, member: ZipInfo) -> BinaryIO:
    if member.flag_bits & 1:
        raise PortalError("The file is protected by a password.")
    with explained(*_BAD_DIRECTORY):
        return cast(BinaryIO, archive.open(member))


@contextmanager
def explained(*others: type[Exception]) -> Iterator[None]:
    """Turn the errors of a damaged archive, and any `others`, into a `PortalError`."""
    damage: tuple[type[Exception], ...] = (*_DAMAGE, *others)
    try:
        yield
    except damage as error:
        raise PortalError(
            f"The file cannot be unpacked: it may be damaged or cut short ({error})."
        ) from error
