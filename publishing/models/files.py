"""The files that a release or its public copy offers."""

from pathlib import PurePath
from typing import NamedTuple

from exchange.models.exports import FORMATS

VOCABULARIES = "vocabularies.zip"
DCAT = "dcat.ttl"
CITATION = "CITATION.cff"
LICENCE = "LICENSE.txt"
CHECKSUMS = "SHA256SUMS"

_TITLES = {
    VOCABULARIES: ("Vocabularies", "Each as SKOS, in Turtle."),
    DCAT: ("DCAT description", "For data catalogues."),
    CITATION: ("Citation", "For reference managers and archives."),
    LICENCE: ("Licence", "The terms of use."),
    CHECKSUMS: ("Checksums", "For sha256sum -c."),
} | {f"{name}.zip": (format.title, format.purpose) for name, format in FORMATS.items()}
_MEDIA_TYPES = {".zip": "application/zip", ".ttl": "text/turtle"}


class ReleaseFile(NamedTuple):
    name: str
    size: int
    sha256: str

    @property
    def format(self) -> str:
        """The export format that it holds, if any."""
        stem = self.name.removesuffix(".zip")
        return stem if stem in FORMATS else ""

    @property
    def title(self) -> str:
        return _TITLES[self.name][0]

    @property
    def purpose(self) -> str:
        return _TITLES[self.name][1]

    @property
    def media_type(self) -> str:
        return _MEDIA_TYPES.get(PurePath(self.name).suffix, "text/plain")
