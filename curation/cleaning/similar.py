"""Searching one vocabulary with the labels of concepts."""

from collections.abc import Sequence

from django.conf import settings

from mappings.suggestions.ranking import require_model
from vocabularies.models import Vocabulary
from vocabularies.similarity.entries import Hit

AT_ONCE = 500
"""So many searches take about two seconds."""


def similar_in(vocabulary: Vocabulary, labels: Sequence[str], limit: int) -> list[list[Hit]]:
    from mappings.suggestions.catalogue import CATALOGUE
    from vocabularies.similarity.index import Preference

    index, meanings = CATALOGUE.current()
    only = Preference([vocabulary.pk], elsewhere=0)
    found = index.search_many([(label, only) for label in labels], limit, meanings)
    return [[hit for hit in hits if hit.score > 0] for hits in found]


def by_meaning() -> bool:
    """Whether searches now use the embedding model, so that findings made without it are made again."""
    from mappings.suggestions.catalogue import CATALOGUE

    if not settings.KGPORTAL_EMBEDDING_MODEL:
        return False
    require_model()
    return CATALOGUE.current()[1] is not None
