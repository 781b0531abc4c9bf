"""Finding the concept that a value's candidate is, or became."""

from collections.abc import Mapping

from kgportal.db.bulk import batched, each_of
from kgportal.text import key_of, spelling_of
from mappings.models import Term
from vocabularies.models import Vocabulary

Found = tuple[int, str, bool]
"""A concept's id, its status, and whether it is deprecated."""


def keyed_concepts(vocabulary: Vocabulary, keys: Mapping[str, str]) -> dict[str, Found]:
    """For each text (given with its key), the concept of the vocabulary that began as its candidate.

    Version 0.1.0 made a candidate for each spelling, and keyed it by that. Such a one keeps its own values,
    and takes those of the other spellings that have none.
    """
    spellings = {text: spelling_of(text) for text in keys}
    wanted = {*keys.values(), *spellings.values()}
    for some in batched(set(keys.values())):
        others = Term.objects.filter(key__in=each_of(some)).values_list("text", flat=True)
        wanted.update(spelling_of(text) for text in others if text not in keys)
    rows = vocabulary.concepts.values_list("key", "id", "status", "deprecated")
    found = {
        row[0]: row[1:] for some in batched(wanted) for row in rows.filter(key__gt="", key__in=each_of(some))
    }
    by_key = {key_of(spelling): found[spelling] for spelling in sorted(found, reverse=True)} | found
    return {text: found.get(spellings[text]) or by_key[key] for text, key in keys.items() if key in by_key}
