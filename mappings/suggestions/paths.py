"""The broader concepts above each suggestion, in one recursive query."""

from collections.abc import Collection

from django.db import connection

from kgportal.db.bulk import batched
from vocabularies.models import Concept

_ANCESTRY = """
    WITH RECURSIVE up(child, parent) AS (
        SELECT from_concept_id, to_concept_id FROM {links} WHERE from_concept_id IN ({ids})
        UNION
        SELECT from_concept_id, to_concept_id FROM {links} JOIN up ON from_concept_id = up.parent
    )
    SELECT child, parent, label FROM up JOIN {concepts} concept ON concept.id = parent ORDER BY concept.uri
"""


def paths_of(concepts: Collection[int]) -> dict[int, tuple[str, ...]]:
    """The labels above each concept, from the top. Of several parents, the first by URI stands for all."""
    tables = {"links": Concept.broader.through._meta.db_table, "concepts": Concept._meta.db_table}
    parents: dict[int, tuple[int, str]] = {}
    with connection.cursor() as cursor:
        for ids in batched(concepts):
            cursor.execute(_ANCESTRY.format(ids=", ".join(["%s"] * len(ids)), **tables), ids)
            for child, parent, label in cursor.fetchall():
                parents.setdefault(child, (parent, label))
    return {concept: _path(concept, parents) for concept in concepts}


def _path(concept: int, parents: dict[int, tuple[int, str]]) -> tuple[str, ...]:
    # Published vocabularies do have cycles.
    seen, labels = {concept}, []
    while concept in parents and parents[concept][0] not in seen:
        concept, label = parents[concept]
        seen.add(concept)
        labels.append(label)
    return tuple(reversed(labels))
