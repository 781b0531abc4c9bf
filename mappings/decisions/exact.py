"""Candidates whose text is exactly the label of a concept in another vocabulary."""

from collections.abc import Collection, Sequence
from itertools import chain

from kgportal.errors import ConflictError
from kgportal.models import Project, User
from mappings.decisions.candidates import redirections, undecided
from mappings.decisions.wording import listing
from mappings.history.log import decide
from mappings.models import Decision
from vocabularies.matching import hits_by_key
from vocabularies.models import Concept, MatchKey, Vocabulary
from vocabularies.skos import tiers


def best_matches(
    candidates: Collection[Concept], vocabularies: Collection[int], kinds: Collection[int]
) -> dict[Concept, list[Concept]]:
    """The concepts that each candidate matches by these kinds of key; several if it is ambiguous."""
    hits = hits_by_key([each.key for each in candidates], vocabularies)
    ids = {}
    for each in candidates:
        named = [hit for hit in hits[each.key] if hit.kind in kinds]
        ids[each] = found.concepts if (found := tiers.best_match(each.label, named, "en")) else ()
    concepts = Concept.objects.select_related("vocabulary").in_bulk(set(chain(*ids.values())))
    return {candidate: [concepts[pk] for pk in some] for candidate, some in ids.items()}


def exact_matches(candidates: Collection[Concept]) -> dict[Concept, Concept]:
    """The one concept, if there is one, that has each candidate as its label, synonym or URI.

    Codes do not count: nearly half of all three-letter words are the code of a language.
    """
    everywhere = set(Vocabulary.objects.values_list("id", flat=True))
    matches: dict[Concept, list[Concept]] = {}
    for own in {each.vocabulary_id for each in candidates}:
        members = [each for each in candidates if each.vocabulary_id == own]
        matches |= best_matches(members, everywhere - {own}, set(MatchKey.Kind) - {MatchKey.Kind.CODE})
    return {each: matches[each][0] for each in candidates if len(matches[each]) == 1}


def accept_exact(user: User | None, candidates: Sequence[str], note: str = "") -> Decision:
    """Map each candidate to its exact match."""
    with Project.lock():
        found = undecided(candidates)
        matches = exact_matches(found)
        if others := [concept for concept in found if concept not in matches]:
            raise ConflictError(f"No single concept of another vocabulary matches {listing(others)} exactly.")
        edits = redirections({concept: [goal.uri] for concept, goal in matches.items()}, note)
        return decide(user, "map", f"Accept the exact match of {listing(found)}", edits, note)
