"""Decisions that name a removed or deprecated concept, and what could take its place."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project, User
from kgportal.text import key_of
from mappings.decisions.candidates import targets
from mappings.decisions.unused import idle_candidates
from mappings.decisions.wording import listing
from mappings.history import references
from mappings.history.log import decide
from mappings.history.references import Mention
from mappings.models import Decision, Rule
from mappings.resolution.replacements import linked_to, successors
from mappings.suggestions import Ask, suggest_many
from vocabularies.models import Concept, MatchKey, Vocabulary

_MOST_PROPOSALS = 3
_MATCHES = {
    "exactMatch": "Its exact match",
    "closeMatch": "Its close match",
    "broadMatch": "Its broader match",
}


@dataclass(frozen=True)
class Replacement:
    concepts: list[Concept]
    reason: str


@dataclass(frozen=True)
class Repair:
    concept: Concept
    rules: list[Rule]
    others: list[Mention]
    """What else names it: corrections of records, own concepts, and waiting proposals."""
    proposals: list[Replacement]
    """The best first."""


def flagged(vocabulary: Vocabulary) -> QuerySet[Concept]:
    """The vocabulary's retired concepts that decisions in force still name, and superseded candidates."""
    retired = vocabulary.concepts.filter(Q(deprecated=True) | Q(status=Concept.Status.REMOVED))
    found = references.uses_in_force(references.concepts(retired.values_list("uri", flat=True)))
    named = {use.reference.name for use in found} | _superseded(vocabulary)
    listed = Concept.objects.filter(uri__in=named).select_related("vocabulary")
    return listed.order_by("-status", "label", "uri")


def _superseded(vocabulary: Vocabulary) -> set[str]:
    """Candidates that corrections name, and whose values have moved to a concept by matching it."""
    keys = MatchKey.objects.filter(concept__vocabulary=vocabulary).values("key")
    uris = idle_candidates().filter(key__in=keys).values_list("uri", flat=True)
    found = references.uses_in_force(references.concepts(uris))
    return {use.reference.name for use in found if use.kind == "record"}


def repairs(concepts: Sequence[Concept]) -> list[Repair]:
    if not concepts:
        return []
    rules = defaultdict(list)
    for rule in Rule.objects.filter(concept__in=concepts).select_related("table").order_by("value", "id"):
        rules[rule.concept_id].append(rule)
    others = defaultdict(list)
    for use in references.uses(references.concepts(concept.uri for concept in concepts)):
        if use.kind != "rule" or use.decision:
            others[use.reference.name].append(use)
    linked, claimants = linked_to(concepts, *_MATCHES), _claimants(concepts)
    suggested = suggest_many([Ask(concept.label) for concept in concepts], _MOST_PROPOSALS)
    found = []
    for concept, suggestions in zip(concepts, suggested, strict=True):
        options = [Replacement(successors(concept, linked), "The vocabulary's own replacement")]
        options += [Replacement([each], "Names it as an exact match") for each in claimants[concept.uri]]
        for name, reason in _MATCHES.items():
            matches = (linked[uri] for uri in concept.details.get(name, ()) if uri in linked)
            options += [Replacement([each], reason) for each in matches if not each.retired]
        options += [Replacement([each.concept], f"Suggested: {each.reason}") for each in suggestions]
        distinct: dict[tuple[Concept, ...], Replacement] = {}
        for option in options:
            if option.concepts:
                distinct.setdefault(tuple(option.concepts), option)
        best = list(distinct.values())[:_MOST_PROPOSALS]
        found.append(Repair(concept, rules[concept.pk], others[concept.uri], best))
    return found


def replace_concept(user: User | None, uri: str, replacements: Sequence[str], note: str = "") -> Decision:
    """Point all that names a retired concept at others. The rest of each rule or correction stays."""
    with Project.lock():
        old = Concept.objects.filter(uri=uri).first()
        if old is None or not (old.retired or idle_candidates().filter(pk=old.pk).exists()):
            raise PortalError(f"{uri} is no removed or deprecated concept.")
        goals = targets(replacements)
        if retired := [goal for goal in goals if goal.retired]:
            raise PortalError(f"{listing(retired)} is deprecated. Choose a concept that is in use.")
        if not (edits := references.redirected({uri: [goal.uri for goal in goals]})):
            raise ConflictError(f"No rule or correction names '{old}' any more.")
        return decide(user, "map", f"Replace {listing([old])} by {listing(goals)}", edits, note)


def _claimants(concepts: Iterable[Concept]) -> dict[str, list[Concept]]:
    """By URI, the concepts in use that have it as an exact match."""
    keys = MatchKey.objects.filter(kind=MatchKey.Kind.URI, key__in=[key_of(each.uri) for each in concepts])
    found = defaultdict(list)
    for key in keys.select_related("concept__vocabulary").order_by("concept__uri"):
        found[key.text].append(key.concept)
    return found
