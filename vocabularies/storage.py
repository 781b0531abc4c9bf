"""Loading and saving concepts in bulk, with what is derived from them: parents, match keys, search text."""

import json
from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import replace
from typing import Any

from django.db import connection
from django.db.models import F, QuerySet

from kgportal.db import bulk
from kgportal.text import key_of
from vocabularies.models import Concept, MatchKey, Vocabulary, Wording
from vocabularies.signals import concepts_changed
from vocabularies.skos.data import ACTIVE, ConceptData
from vocabularies.skos.search_keys import wording_of
from vocabularies.skos.tiers import entries_of

Parent = Concept.broader.through


def load(concepts: QuerySet[Concept]) -> dict[str, ConceptData]:
    rows = concepts.values_list("id", "uri", "label", "status", "deprecated", "key", "details", "imported")
    by_id = {
        pk: ConceptData(uri, label, status, deprecated, key, details, added_in_portal=not imported)
        for pk, uri, label, status, deprecated, key, details, imported in rows
    }
    for batch in bulk.batched(by_id):
        links = Parent.objects.filter(from_concept__in=batch).values_list("from_concept", "to_concept__uri")
        for child, parent in sorted(links):
            by_id[child].broader.append(parent)
    return {concept.uri: concept for concept in by_id.values()}


def with_parents_split(concept: ConceptData, members: Container[str]) -> ConceptData:
    """Split a concept's parents: those among `members` stay in `broader`, and others go into `details`."""
    if "broader" not in concept.details and all(uri in members for uri in concept.broader):
        return concept
    parents = concept.parents
    details = {name: value for name, value in concept.details.items() if name != "broader"}
    if outside := [uri for uri in parents if uri not in members]:
        details["broader"] = outside
    return replace(concept, details=details, broader=[uri for uri in parents if uri in members])


def update(fields: Collection[str], rows: Iterable[tuple[Any, ...]]) -> None:
    """Each row holds database values for the fields, and then the concept's id."""
    quote = connection.ops.quote_name
    assignments = ", ".join(f"{quote(field)} = %s" for field in fields)
    with connection.cursor() as cursor:
        for batch in bulk.batched(rows):
            cursor.executemany(
                f"UPDATE {quote(Concept._meta.db_table)} SET {assignments} WHERE id = %s", batch
            )


FIELDS = ("label", "status", "deprecated", "key", "details")


def row_of(concept: ConceptData) -> tuple[Any, ...]:
    return concept.label, concept.status, concept.deprecated, concept.key, json.dumps(concept.details)


def delete_derived(ids: Iterable[int]) -> None:
    """Drop what is derived from these concepts."""
    for batch in bulk.batched(ids):
        MatchKey.objects.filter(concept__in=batch).delete()
        Wording.objects.filter(concept__in=batch).delete()
        Parent.objects.filter(from_concept__in=batch).delete()


def write_derived(vocabulary: Vocabulary, concepts: Collection[ConceptData], ids: Mapping[str, int]) -> None:
    """Insert what is derived from these concepts. `ids` has theirs and their parents', by URI."""
    bulk.insert(
        Parent,
        ("from_concept", "to_concept"),
        ((ids[concept.uri], ids[parent]) for concept in concepts for parent in concept.broader),
    )
    bulk.insert(
        MatchKey,
        ("concept", "kind", "text", "key", "language"),
        ((ids[concept.uri], *entry) for concept in concepts for entry in entries_of(concept)),
    )
    bulk.insert(
        Wording,
        ("concept", "vocabulary", "deprecated", "text"),
        ((ids[c.uri], vocabulary.pk, c.deprecated, wording_of(c)) for c in concepts if c.status == ACTIVE),
    )


def keys_of(concepts: Iterable[ConceptData]) -> set[str]:
    """The keys of all the values that these concepts could stand for."""
    keys = set()
    for concept in concepts:
        keys |= {key_of(concept.key), *(entry.key for entry in entries_of(concept))}
    return keys - {""}


def notify_changed(
    vocabulary: Vocabulary, concepts: list[int] | None = None, keys: Collection[str] | None = None
) -> None:
    """Raise the vocabulary's revision, and send `concepts_changed`."""
    Vocabulary.objects.filter(pk=vocabulary.pk).update(revision=F("revision") + 1)
    vocabulary.refresh_from_db(fields=["revision"])
    concepts_changed.send(
        Vocabulary, vocabulary=vocabulary, concepts=concepts, keys=None if keys is None else sorted(keys)
    )
