"""IANA's media types from mimemapper, with unregistered and obsolete ones from content-types."""

from collections import defaultdict
from collections.abc import Iterator

import content_types
from mimemapper.lib import MIME_TO_EXT_MAP

from vocabularies.ready_made.entries import Entry

_BASE = "https://www.iana.org/assignments/media-types/"
_CONTAINERS = {"text/plain", "application/xml", "application/json", "application/zip", "application/gzip"}
"""What a server calls many formats that are built on them. A `.c` file is more than plain text."""
_WITH_CHARSET = {"application/json", "application/xml", "text/csv", "text/html", "text/plain", "text/xml"}
"""Those that are often copied from a server's header."""
_UNKNOWN = "application/octet-stream"
_WORDS = {"raw", "man", "me", "ms", "dot", "key", "lock", "map"}
"""Extensions that mean something else without their dot."""
_ALSO_CALLED = {
    "application/geo+json": ["GeoJSON", ".geojson"],
    "application/ld+json": ["JSON-LD", "jsonld", ".jsonld"],
    "application/rdf+xml": ["RDF/XML", ".rdf"],
    "application/tei+xml": ["TEI", "TEI XML", ".tei"],
    "audio/wav": ["audio/x-wav", "audio/wave", "audio/vnd.wave"],
    "text/plain": ["plain text", "plaintext"],
    "text/turtle": ["Turtle"],
}
"""Names in wide use that neither package has."""


def entries() -> Iterator[Entry]:
    obsolete = content_types._CONTENT_TYPE_ALIASES
    registered = {name.lower(): name for name in MIME_TO_EXT_MAP}
    names = {name.lower(): name for name in content_types.EXTENSION_TO_CONTENT_TYPE.values()} | registered
    found = {
        key: Entry(_BASE + name, name, codes=[name], synonyms=[*_ALSO_CALLED.get(key, ())])
        for key, name in names.items()
        if obsolete.get(key) not in names
    }
    for key, entry in found.items():
        entry.hidden.append(f"https://w3id.org/spar/mediatype/{entry.label}")
        if key in _WITH_CHARSET:
            entry.hidden += [f"{key};{space}charset=utf-8" for space in ("", " ")]
        entry.note = "" if key in registered else "It is in use, but may not be registered with IANA."
    for old, new in obsolete.items():
        if new in found:
            found[new].synonyms.append(old)
            found[new].hidden += [_BASE + old] if old in registered else []
    for extension, name in _extensions().items():
        entry = found[obsolete.get(name, name)]
        entry.synonyms.append(f".{extension}")
        entry.hidden += [extension] if len(extension) > 1 and extension not in _WORDS else []
    yield from found.values()


def _extensions() -> dict[str, str]:
    """The type that each file extension means, where that is one type."""
    found = {
        extension: name.lower()
        for extension, name in content_types.EXTENSION_TO_CONTENT_TYPE.items()
        if name != _UNKNOWN
        and (name not in _CONTAINERS or content_types.guess_extension(name, with_dot=False) == extension)
    }
    claims = defaultdict(list)
    for name, extensions in MIME_TO_EXT_MAP.items():
        for extension in extensions:
            claims[extension.lower()].append(name.lower())
    # A registration's extensions are free text, and a vendor's may be anyone's. These few are sure.
    sure = {
        extension: name
        for extension, (name, *rivals) in claims.items()
        if not rivals and (extension == name.partition("/")[2].partition("+")[0] or _is_linked_data(name))
    }
    return sure | found


def _is_linked_data(name: str) -> bool:
    return name == "text/turtle" or name.startswith(("application/n-", "application/sparql-"))
