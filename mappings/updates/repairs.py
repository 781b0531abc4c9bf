"""Rules that name a removed or deprecated concept, and what could take its place."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from django.db.models import Q, QuerySet

from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project, User
from kgportal.text import key_of
from mappings.decisions.candidates import targets
from mappings.decisions.wording import listing
from mappings.history.recording import decide
from mappings.models import Decision, Rule
from mappings.suggestions import Ask, suggest_many
from mappings.tables.entries import entries_of
from vocabularies.models import Concept, MatchKey, Vocabulary

_MOST_PROPOSALS = 3
_LONGEST_SUCCESSION = 10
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
    proposals: list[Replacement]
    """The best first."""


def flagged(vocabulary: Vocabulary) -> QuerySet[Concept]:
    """The vocabulary's retired concepts that rules still name."""
    named = Concept.objects.filter(vocabulary=vocabulary, pk__in=Rule.objects.values("concept"))
    retired = named.filter(Q(deprecated=True) | Q(status=Concept.Status.REMOVED))
    return retired.select_related("vocabulary").order_by("-status", "label", "uri")


def repairs(concepts: Sequence[Concept]) -> list[Repair]:
    if not concepts:
        return []
    rules = defaultdict(list)
    for rule in Rule.objects.filter(concept__in=concepts).select_related("table").order_by("value", "id"):
        rules[rule.concept_id].append(rule)
    linked, claimants = _linked(concepts), _claimants(concepts)
    suggested = suggest_many([Ask(concept.label) for concept in concepts], _MOST_PROPOSALS)
    found = []
    for concept, suggestions in zip(concepts, suggested, strict=True):
        options = [Replacement(_successors(concept, linked), "The vocabulary's own replacement")]
        options += [Replacement([each], "Names it as an exact match") for each in claimants[concept.uri]]
        for name, reason in _MATCHES.items():
            matches = (linked[uri] for uri in concept.details.get(name, ()) if uri in linked)
            options += [Replacement([each], reason) for each in matches if not each.retired]
        options += [Replacement([each.concept], f"Suggested: {each.reason}") for each in suggestions]
        distinct: dict[tuple[Concept, ...], Replacement] = {}
        for option in options:
            if option.concepts:
                distinct.setdefault(tuple(option.concepts), option)
        found.append(Repair(concept, rules[concept.pk], list(distinct.values())[:_MOST_PROPOSALS]))
    return found


def replace_concept(user: User | None, uri: str, replacements: Sequence[str], note: str = "") -> Decision:
    """Point every rule that names a retired concept at others. The rest of each rule stays."""
    with Project.lock():
        old = Concept.objects.filter(uri=uri).first()
        if old is None or not old.retired:
            raise PortalError(f"{uri} is no removed or deprecated concept.")
        goals = targets(replacements)
        if retired := [goal for goal in goals if goal.retired]:
            raise PortalError(f"{listing(retired)} is deprecated. Choose a concept that is in use.")
        naming = old.rules.all()
        siblings = Rule.objects.filter(table__in=naming.values("table"), lookup__in=naming.values("lookup"))
        states = {}
        for subject, entry in entries_of(siblings.select_related("table", "concept").order_by("id")).items():
            if uri in entry.concepts:
                rows: dict[str | None, str] = {}
                for target, said in entry.targets:
                    rows |= dict.fromkeys([goal.uri for goal in goals] if target == uri else [target], said)
                states[subject] = replace(entry, targets=tuple(rows.items())).state()
        if not states:
            raise ConflictError(f"No rule names '{old}' any more.")
        return decide(user, "map", f"Replace {listing([old])} by {listing(goals)}", {"rule": states}, note)


def _linked(concepts: Iterable[Concept]) -> dict[str, Concept]:
    """By URI: what these concepts match or are replaced by, and what replaces that in turn."""
    found: dict[str, Concept] = {}
    uris = {
        uri for each in concepts for name in ("isReplacedBy", *_MATCHES) for uri in each.details.get(name, ())
    }
    for _ in range(_LONGEST_SUCCESSION):
        level = list(Concept.objects.filter(uri__in=uris).select_related("vocabulary"))
        found |= {each.uri: each for each in level}
        uris = {uri for each in level for uri in each.details.get("isReplacedBy", ())} - found.keys()
    return found


def _successors(concept: Concept, linked: Mapping[str, Concept]) -> list[Concept]:
    chain = [concept]
    for each in chain:
        if each.retired:
            following = (linked[uri] for uri in each.details.get("isReplacedBy", ()) if uri in linked)
            chain += [other for other in following if other not in chain]
    return [each for each in chain if not each.retired]


def _claimants(concepts: Iterable[Concept]) -> dict[str, list[Concept]]:
    """By URI, the concepts in use that have it as an exact match."""
    keys = MatchKey.objects.filter(kind=MatchKey.Kind.URI, key__in=[key_of(each.uri) for each in concepts])
    found = defaultdict(list)
    for key in keys.select_related("concept__vocabulary").order_by("concept__uri"):
        found[key.text].append(key.concept)
    return found
