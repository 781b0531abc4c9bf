"""Opening a vocabulary's dump, which publishers often compress."""

import gzip
import zlib
from lzma import LZMAError
from pathlib import PurePath
from typing import IO
from zipfile import BadZipFile, ZipFile

from django.template.defaultfilters import filesizeformat

from kgportal.formats.rdf.syntaxes import SUFFIXES
from kgportal.outbound import OutboundError

# zipfile raises RuntimeError for a password and for a method of compression that it lacks.
_DAMAGE = (BadZipFile, OSError, EOFError, RuntimeError, ValueError, zlib.error, LZMAError)


def unpacked(name: str, file: IO[bytes], limit: int) -> tuple[str, bytes]:
    """The name and content of the RDF in a file that may be gzipped or a zip archive."""
    file.seek(0)
    start = file.read(4)
    file.seek(0)
    try:
        if start.startswith(b"\x1f\x8b"):
            with gzip.GzipFile(fileobj=file, mode="rb") as stream:
                data = stream.read(limit + 1)
        elif start == b"PK\x03\x04":
            with ZipFile(file) as archive, archive.open(name := _member(archive)) as member:
                data = member.read(limit + 1)
        else:
            data = file.read()
    except _DAMAGE as error:
        raise OutboundError(f"It cannot be unpacked ({error}).") from None
    if len(data) > limit:
        raise OutboundError(f"It unpacks to more than {filesizeformat(limit)} (KGPORTAL_HTTP_MAX_MB).")
    return name, data


def _member(archive: ZipFile) -> str:
    """Of several, nothing tells which hold the vocabulary."""
    paths = [PurePath(name) for name in archive.namelist()]
    found = [path for path in paths if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")]
    if len(found) != 1:
        raise OutboundError(f"It is a zip archive with {len(found)} RDF files, and not with one.")
    return archive.namelist()[paths.index(found[0])]
