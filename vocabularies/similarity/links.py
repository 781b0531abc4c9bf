"""What can be read from an address: a concept's close match, or a value that is a URI of an older scheme."""

import re
from urllib.parse import unquote_plus

_ADDRESS = re.compile(r"(?:https?://|www\.|info:|urn:)\S+", re.IGNORECASE)
# What differs between the addresses of one page.
_PACKAGING = re.compile(
    r"^https?://(?:www\.)?|^www\.|index\.php|&/.*|/(?:legalcode|deed)\b.*|\.(?:html?|php|rdf|txt)$|[/#]+$"
)
_VERSION = re.compile(r"v?\d{1,2}(?:\.\d+)+")
_WORDS = re.compile(r"[^\W\d_]{2}[^\d?=&.]*(?:\d{1,2}(?:\.\d+)*[^\d?=&.]*)?")


def is_address(text: str) -> bool:
    return bool(_ADDRESS.fullmatch(text))


def address_key(address: str) -> str:
    """What `http://www.example.org/a.html` and `https://example.org/a/` share."""
    return _PACKAGING.sub("", address.lower())


def end_of(address: str) -> str:
    """Its last segment, with the one before if that is only a version: `by-sa 4.0`."""
    address = re.sub(r"(?:/(?:legalcode|deed)\b.*|\.(?:html?|php|rdf|txt)|[/#]+)$", "", address)
    *before, last = map(unquote_plus, re.split("[/#:]", address))
    return f"{before[-1]} {last}" if before and _VERSION.fullmatch(last) else last


def words_of(address: str) -> str:
    """The words that end an address (`…/topic-modeling`, `…#TopicModeling`), unless it ends in an id."""
    end = end_of(address)
    return re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|[-_]", " ", end) if _WORDS.fullmatch(end) else ""
