"""Which ids of records spell a term of an imported ontology. Exports make one node of each such term."""

import re
from collections.abc import Iterable

from kgportal.db.bulk import batched
from kgportal.text import key_of, without_tls
from vocabularies.models import Concept, MatchKey
from vocabularies.ontologies.ids import curie_of
from vocabularies.skos.data import OBO

TERM_ID = r"^(https?://\S+/)?[A-Za-z][A-Za-z0-9._-]*[:_][A-Za-z0-9._-]+$"
"""Every id that `term_uris` can know has this form."""


def term_uris(ids: Iterable[str]) -> dict[str, str]:
    """The URI of the term that an id names by its CURIE, `DOID_1612`, an alternative id or its URI."""
    terms = Concept.objects.active().filter(details__has_key="notation")
    curies = {id: _curie(id) for id in filter(re.compile(TERM_ID).match, ids)}
    uris: dict[str, str] = {}
    for some in batched(set(curies.values()) - {""}):
        keys = MatchKey.objects.filter(key__in=map(key_of, some), kind=MatchKey.Kind.CODE)
        rows = [*keys.values_list("concept__uri", "concept__details__alternativeId")]
        # An obsolete term has no match keys.
        purls = [OBO + curie.replace(":", "_", 1) for curie in some]
        rows += [(uri, ()) for uri in terms.filter(uri__in=purls).values_list("uri", flat=True)]
        for uri, alternatives in sorted(rows, key=lambda row: row[0]):
            uris[curie_of(uri).lower()] = uri
            for each in alternatives or ():
                uris.setdefault(each.lower(), uri)
    found = {id: uris[curie.lower()] for id, curie in curies.items() if curie and curie.lower() in uris}
    return {
        id: uri
        for id, uri in found.items()
        if "/" not in id or without_tls(id).startswith((OBO, without_tls(uri)))
    }


def _curie(id: str) -> str:
    if "/" in id:
        return curie_of(without_tls(id))
    return id if ":" in id else curie_of(OBO + id)
