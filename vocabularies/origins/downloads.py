"""Getting the present version of a vocabulary from its origin."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from django.conf import settings

from kgportal.errors import PortalError
from kgportal.formats.rdf.syntaxes import MEDIA_TYPES
from kgportal.formats.text import storable
from kgportal.outbound import OutboundError, keys
from kgportal.outbound.client import Client, Limits, resolve
from kgportal.outbound.replies import Reply
from vocabularies.files import SUFFIXES
from vocabularies.imports import checksum_of, read_version
from vocabularies.models import Concept, Origin, Vocabulary
from vocabularies.skos.data import Scheme
from vocabularies.skosmos.download import download

_ACCEPT = "text/turtle, application/rdf+xml, application/ld+json;q=0.9, */*;q=0.5"
_SUFFIXES_BY_TYPE = {name: syntax.suffixes[0] for name, syntax in MEDIA_TYPES.items()} | {
    "text/csv": ".csv",
    "text/tab-separated-values": ".tsv",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
}


class Download(NamedTuple):
    scheme: Scheme | None
    """None if the file is that of the vocabulary's present version."""
    checksum: str = ""


def file_address(url: str) -> str:
    url = resolve(url, "")
    if "@" in urlsplit(url).netloc or keys.in_address(url):
        raise PortalError("The address holds a password or a key. Only open files can be followed.")
    return url


def name_in(url: str) -> str:
    return storable(PurePosixPath(unquote(urlsplit(url).path)).name)


def fetch(origin: Origin, vocabulary: Vocabulary, tick: Callable[[str], None]) -> Download:
    """Neither the origin nor the vocabulary need be saved yet."""
    if origin.remote_id:
        own = Concept.objects.filter(vocabulary__code=origin.code, imported=True).active()
        known = list(own.values_list("uri", flat=True))
        return Download(
            download(origin.url, origin.remote_id, known=known, trusted=origin.trusted, tick=tick)
        )
    limits = Limits(max_bytes=settings.KGPORTAL_IMPORT_MAX_MB << 20)
    with Client(trusted=origin.trusted, limits=limits, tick=tick) as client, TemporaryFile() as file:
        reply = client.get(origin.url, headers={"Accept": _ACCEPT}, into=file)
        if reply.is_web_page():
            raise OutboundError(f"{reply.server} sent a web page. Give the address of the file itself.")
        name, data = _file_name(origin.url, reply), reply.content
    checksum = checksum_of(data, origin.encoding)
    if checksum == vocabulary.checksum:
        return Download(None, checksum)
    tick(f"Reading {name}")
    return Download(read_version(vocabulary, name, data, origin.encoding or None), checksum)


def _file_name(url: str, reply: Reply) -> str:
    """A name that tells the format, if anything does. Without an ending, the content has to."""
    offered = re.search(r'filename="?([^";]+)', reply.headers.get("Content-Disposition", ""))
    names = [name_in(offered[1] if offered else ""), name_in(reply.url), name_in(url)]
    for name in names:
        if name.lower().removesuffix(".gz").endswith((*SUFFIXES, ".zip")):
            return name
    return (names[-1].partition(".")[0] or "vocabulary") + _SUFFIXES_BY_TYPE.get(reply.media_type, "")
