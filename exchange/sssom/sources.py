"""Telling whether an `object_source` is one of the vocabularies in which a table looks for concepts."""

import re

from mappings.resolution.table_scope import table_or_own
from mappings.tables.files import vocabularies_of
from vocabularies.models import Vocabulary


def is_source_of(table: str, source: str) -> bool:
    """The table need not exist yet: the import may be about to make it."""
    return any(_names(source, vocabulary) for vocabulary in _vocabularies(table))


def _vocabularies(name: str) -> list[Vocabulary]:
    if table := table_or_own(name):
        return list(Vocabulary.objects.filter(pk__in=vocabularies_of(table)))
    of_property = Vocabulary.objects.filter(properties__name=name[1:]) if name.startswith("@") else []
    return list(of_property or Vocabulary.objects.all())


def _names(source: str, vocabulary: Vocabulary) -> bool:
    """Whether `source` names a vocabulary, by its scheme, its code, or the namespace of its concepts."""
    bare = _bare(source)
    if bare in map(_bare, filter(None, (vocabulary.scheme, vocabulary.own_namespace(), vocabulary.code))):
        return True
    return vocabulary.concepts.filter(uri__regex=rf"^(https?://)?{re.escape(bare)}[/#_:][^/#]+$").exists()


def _bare(iri: str) -> str:
    return re.sub(r"^https?://", "", iri).rstrip("/#_:")
