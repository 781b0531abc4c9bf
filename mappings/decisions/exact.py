"""Candidates whose text is exactly the label of a concept in another vocabulary."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from kgportal.errors import ConflictError
from kgportal.models import Project, User
from mappings.decisions.candidates import redirections, undecided
from mappings.decisions.wording import listing
from mappings.history.log import decide
from mappings.models import Decision
from vocabularies.matching import hits_by_key
from vocabularies.models import Concept, MatchKey, Vocabulary
from vocabularies.skos import tiers


def exact_matches(candidates: Collection[Concept]) -> dict[Concept, Concept]:
    """The one concept, if there is one, that has each candidate as its label, synonym or URI.

    Codes do not count: nearly half of all three-letter words are the code of a language.
    """
    everywhere = set(Vocabulary.objects.values_list("id", flat=True))
    by_vocabulary = defaultdict(list)
    for candidate in candidates:
        by_vocabulary[candidate.vocabulary_id].append(candidate)
    ids = {}
    for own, members in by_vocabulary.items():
        hits = hits_by_key([member.key for member in members], everywhere - {own})
        for member in members:
            named = [hit for hit in hits.get(member.key, ()) if hit.kind != MatchKey.Kind.CODE]
            if named and (found := tiers.best_match(member.label, named, "en")) and len(found.concepts) == 1:
                ids[member] = found.concepts[0]
    concepts = Concept.objects.select_related("vocabulary").in_bulk(set(ids.values()))
    return {candidate: concepts[ids[candidate]] for candidate in candidates if candidate in ids}


def accept_exact(user: User | None, candidates: Sequence[str], note: str = "") -> Decision:
    """Map each candidate to its exact match."""
    with Project.lock():
        found = undecided(candidates)
        matches = exact_matches(found)
        if others := [concept for concept in found if concept not in matches]:
            raise ConflictError(f"No single concept of another vocabulary matches {listing(others)} exactly.")
        edits = redirections({concept: [goal.uri] for concept, goal in matches.items()}, note)
        return decide(user, "map", f"Accept the exact match of {listing(found)}", edits, note)
