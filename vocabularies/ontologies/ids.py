"""The spellings of a term's id: `DOID:1612` (a CURIE), `DOID_1612` and its URI."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from vocabularies.skos.data import OBO, code_of

_IN_OBO = re.compile(r"([A-Za-z][A-Za-z0-9.-]*(?:_[A-Z]+(?=_\d))?)_([^/#]+)")
"""Nearly every prefix ends at the first underscore. APOLLO_SV is among those that do not."""
_ELSEWHERE = re.compile(r"([A-Za-z]+)_(\d{3,})|([A-Z]+|Orphanet)_(\d+)")


def curie_of(uri: str) -> str:
    """Nothing if the URI does not end in a prefix and an id, as those of plain OWL seldom do."""
    found = _IN_OBO.fullmatch(uri, len(OBO)) if uri.startswith(OBO) else _ELSEWHERE.fullmatch(code_of(uri))
    return ":".join(filter(None, found.groups())) if found else ""


def uri_of(id: str, spaces: Mapping[str, str]) -> str:
    """`spaces` has the start of the URIs for each prefix that does not live among the OBO PURLs."""
    prefix, colon, rest = id.partition(":")
    if rest.startswith("//") or prefix == "urn":
        return id
    if not colon:
        prefix, _, rest = (curie_of(OBO + id) or f":{id}").partition(":")
    return spaces.get(prefix, f"{OBO}{prefix}_" if prefix else OBO) + rest


def space_of(uri: str) -> str:
    """What the URI shares with those of the other terms of its ontology."""
    if uri.startswith(OBO) and (found := _IN_OBO.fullmatch(uri, len(OBO))):
        return uri[: found.start(2)]
    return uri.removesuffix(curie_of(uri).partition(":")[2] or code_of(uri))


def home_space(ontology: str, uris: Iterable[str]) -> str:
    """Where an ontology's own terms are, as against imported ones: the space named like it, else the fullest.

    EFO, for one, imports more terms from Mondo than it has of its own.
    """
    sizes = Counter(map(space_of, uris))
    name = re.split(r"[/.#-]", ontology.removeprefix(OBO) if ontology.startswith(OBO) else code_of(ontology))[
        0
    ]

    def rank(space: str) -> tuple[bool, int, str]:
        is_named = code_of(space).lower() == f"{name.lower()}_" or space.rstrip("/#") == ontology.rstrip("/#")
        return is_named, sizes[space], space

    return max(sizes, key=rank, default="")
