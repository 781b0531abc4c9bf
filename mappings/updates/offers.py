"""Candidates that a vocabulary has a label for, but that come from fields which do not search it."""

from collections.abc import Sequence

from django.db.models import QuerySet

from kgportal.errors import ConflictError
from kgportal.models import Project, User
from mappings.decisions.candidates import redirections, undecided
from mappings.decisions.exact import best_matches
from mappings.decisions.wording import listing
from mappings.history.log import decide
from mappings.models import Decision
from vocabularies.models import Concept, MatchKey, Vocabulary

# Codes do not count: nearly half of all three-letter words are the code of a language.
_LABELS = (MatchKey.Kind.PREFERRED, MatchKey.Kind.ALTERNATIVE, MatchKey.Kind.DECODED)


def matching_candidates(vocabulary: Vocabulary) -> QuerySet[Concept]:
    keys = MatchKey.objects.filter(concept__vocabulary=vocabulary, kind__in=_LABELS).values("key")
    return (
        Concept.objects.awaiting().filter(key__in=keys).select_related("vocabulary").order_by("-uses", "id")
    )


def offers(vocabulary: Vocabulary, candidates: Sequence[Concept]) -> dict[Concept, list[Concept]]:
    """The vocabulary's concept for each candidate; several if it is ambiguous."""
    return best_matches(candidates, [vocabulary.pk], _LABELS)


def accept_offers(user: User | None, vocabulary: Vocabulary, candidates: Sequence[str]) -> Decision:
    """Map each candidate to its one concept in the vocabulary, as one decision."""
    with Project.lock():
        found = offers(vocabulary, undecided(candidates))
        if unclear := [candidate for candidate, goals in found.items() if len(goals) != 1]:
            raise ConflictError(f"No single concept of {vocabulary.code} matches {listing(unclear)}.")
        edits = redirections({candidate: [goals[0].uri] for candidate, goals in found.items()}, "")
        return decide(user, "map", f"Map {listing(list(found))} to {vocabulary.code}", edits)
