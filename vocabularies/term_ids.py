"""Which ids of records spell a term of an imported ontology. The graph has one node for each such term."""

import re
from collections.abc import Iterable
from typing import Any

from kgportal.db.bulk import each_of
from kgportal.text import key_of, without_tls
from vocabularies.models import Concept, MatchKey, Vocabulary
from vocabularies.ontologies.ids import curie_of
from vocabularies.skos.data import OBO, ConceptData


def prefixes_in(concepts: Iterable[ConceptData]) -> list[str]:
    """Of the concepts that have their CURIE as a code, as terms do, and of their alternative ids."""
    ids: set[str] = set()
    for concept in concepts:
        if (codes := concept.details.get("notation")) and (curie := curie_of(concept.uri)) in codes:
            ids.update(id.partition(":")[0] for id in (curie, *concept.details.get("alternativeId", ())))
    return sorted(ids)


def terms_stamp() -> list[Any]:
    """Changes whenever `term_uris` may. It is empty if the portal has no ontology."""
    ontologies = Vocabulary.objects.exclude(term_prefixes=[]).values_list("pk", "imported_at")
    return [[pk, str(imported_at)] for pk, imported_at in ontologies]


def term_pattern() -> str:
    """A regular expression that is found in every id that may spell a term; empty if none can."""
    prefixes = {each for some in Vocabulary.objects.values_list("term_prefixes", flat=True) for each in some}
    return f"(?i)(^|/)({'|'.join(map(re.escape, sorted(prefixes)))})[:_]" if prefixes else ""


def term_uris(ids: Iterable[str]) -> dict[str, str]:
    """The URI of the term that an id names: as `DOID:1612`, `DOID_1612` or a URI, or by an alternative id."""
    curies = {id: curie for id in ids if (curie := curie_in(id))}
    keys = MatchKey.objects.filter(
        key__in=each_of(set(map(key_of, curies.values()))), kind=MatchKey.Kind.CODE
    )
    # An obsolete term has no match keys.
    purls = each_of({OBO + curie.replace(":", "_", 1) for curie in curies.values()})
    rows = [
        *keys.values_list("concept__uri", "concept__details__alternativeId"),
        *Concept.objects.active().filter(uri__in=purls).values_list("uri", "details__alternativeId"),
    ]
    rows.sort(key=lambda row: row[0])
    uris = {curie_of(uri).lower(): uri for uri, _ in rows}
    # A term that was merged into another may stay behind as an obsolete one, whose id then is the other's.
    uris |= {each.lower(): uri for uri, alternatives in rows for each in alternatives or ()}
    found = {id: uris[curie.lower()] for id, curie in curies.items() if curie.lower() in uris}
    return {
        id: uri
        for id, uri in found.items()
        if "/" not in id or without_tls(id).startswith((OBO, without_tls(uri)))
    }


def curie_in(id: str) -> str:
    """The CURIE that an id would be as a term's; or nothing."""
    if "/" in id:
        return curie_of(without_tls(id))
    return id if ":" in id else curie_of(OBO + id)
