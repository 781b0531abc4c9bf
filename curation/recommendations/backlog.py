"""The values that need a recommendation, and what their recommendations depend on."""

from collections.abc import Iterator
from hashlib import sha1
from typing import Any

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet, Sum
from django.db.models.expressions import RawSQL
from django.utils import timezone

from curation.recommendations.evidence import Subject
from curation.recommendations.hiding import hiding
from curation.recommendations.learning import DECIDED, MOST_LESSONS
from kgportal.db.bulk import each_of
from kgportal.models.jobs import JobStatus
from mappings.decisions.exact import exact_matches
from mappings.models import Change, Decision, Field, Link, Property, Recommendation, Rule, Term
from mappings.suggestions.confidence import starting_weights
from vocabularies.models import Answer, Authority, Concept, Vocabulary

_CONCEPT_EDITS = ("concept", "merge", "import", "sheet")


def basis(meaning: bool) -> str:
    """A digest of what all rankings rest on. A verdict is not in it, as that moves only the like values."""
    vocabularies = Vocabulary.objects.order_by("pk").values_list(
        "closed", "revision", "authority", "checksum", "imported_at"
    )
    editing = Decision.objects.standing().filter(action__in=_CONCEPT_EDITS)
    edits = Change.objects.filter(decision__in=editing, kind="concept").order_by("-decision")
    edits = edits.filter(Q(before__isnull=True) | ~Q(before__status=Concept.Status.CANDIDATE.value))
    return _digest(
        meaning,
        starting_weights(meaning),
        # Each approval raises an open vocabulary's revision, and each chosen answer an authority's.
        [(service or (closed and revision), *rest) for closed, revision, service, *rest in vocabularies],
        list(Property.objects.order_by("pk", "vocabularies").values_list("name", "vocabularies")),
        edits.values_list("decision", flat=True).first(),
    )


def stamp(basis: str) -> str:
    """What tells, cheaply, whether anything has happened that recommendations must follow."""
    queue = (Concept.objects.awaiting(), Term.objects.waiting(), hiding())
    sizes = [each.aggregate(size=Count("pk"), ids=Sum("pk")) for each in queue]
    return f"{_digest(basis, sizes, _answers().aggregate(last=Max('answered')))}:{latest_decision()}"


def _answers() -> QuerySet[Answer]:
    """What services have offered. While they are being asked, that counts by the minute."""
    answers = Answer.objects.exclude(answered=None).exclude(offers=[])
    this_minute = timezone.now().replace(second=0, microsecond=0)
    return answers.exclude(authority__status=JobStatus.RUNNING, answered__gte=this_minute)


def take_in_answers() -> None:
    """Make the values due for which a service has offered something since they were ranked."""
    if Authority.objects.exists():
        newer = _answers().filter(text=OuterRef("value"), answered__gte=OuterRef("assessed"))
        Recommendation.objects.filter(waiting(), Exists(newer)).exclude(basis=DECIDED).update(basis="")


def latest_decision() -> int:
    taken = Decision.objects.filter(status=Decision.Status.TAKEN)
    return taken.values_list("pk", flat=True).first() or 0


def waiting() -> Q:
    """The condition on recommendations that await a curator."""
    terms = Q(term__in=Term.objects.waiting().values("pk")) | Q(term__in=hiding().values("pk"))
    return Q(Exists(Concept.objects.awaiting().filter(pk=OuterRef("concept")))) | terms


def due(basis: str) -> tuple[QuerySet[Concept], QuerySet[Term], QuerySet[Term]]:
    """The candidates, the waiting terms and the hiding ones that have to be ranked."""
    stale = ~Q(recommendation__basis=basis)
    return (
        Concept.objects.awaiting().filter(stale),
        Term.objects.waiting().filter(stale),
        hiding().filter(stale),
    )


def next_due(basis: str, most: int) -> list[tuple[Recommendation, Subject]]:
    """Unsaved recommendations for the most used of what is due, then for what was decided without one."""
    due_candidates, *due_terms = due(basis)
    ordered = due_candidates.select_related("vocabulary").order_by("-uses", "id")
    found = _for_candidates(list(ordered[:most]))
    for terms, hidden in zip(due_terms, (False, True), strict=True):
        found += [
            (Recommendation(term=term, exact=False), Subject(term.text, term, hidden=hidden))
            for term in terms.select_related("field__property").order_by("-uses", "id")[: most - len(found)]
        ]
    return found + (_in_hindsight(most - len(found)) if len(found) < most else [])


def values_due(basis: str, most: int) -> Iterator[str]:
    """The values that `next_due` will give, in that order."""
    for things, field in zip(due(basis), ("label", "text", "text"), strict=True):
        yield from things.order_by("-uses", "id").values_list(field, flat=True)[:most]


def _for_candidates(candidates: list[Concept]) -> list[tuple[Recommendation, Subject]]:
    links = Link.objects.filter(concept__in=each_of([each.pk for each in candidates]))
    # Last comes the most used term that is the value itself, rather than sent here by a rule.
    ordered = links.order_by("term__uses", "-term").select_related("term__field__property")
    origins = {link.concept_id: link.term for link in sorted(ordered, key=lambda link: not link.term.rule_id)}
    exact = exact_matches(candidates)
    return [
        (
            Recommendation(concept=each, exact=each in exact),
            Subject(each.label, origins.get(each.pk), approvable=not each.vocabulary.closed),
        )
        for each in candidates
    ]


def _in_hindsight(most: int) -> list[tuple[Recommendation, Subject]]:
    """Values that were decided before they had a recommendation: by `load`, say, or through the API."""
    approvals = Change.objects.standing().filter(kind="concept", subject=OuterRef("uri"))
    approved = Concept.objects.active().filter(Exists(approvals), key__gt="", uses__gt=0).order_by("-pk")
    unlearnt = Concept.objects.filter(pk__in=_latest(approved), recommendation=None)
    found = _for_candidates(list(unlearnt.select_related("vocabulary")[:most]))
    # What confirms or overrides an automatic match is about a value that never waited.
    rules = Rule.objects.exclude(decision__action__in=("confirm", "override")).order_by("-pk")
    rules = rules.exclude(match=Rule.Match.PATTERN).exclude(action=Rule.Action.REPLACE)
    known = Recommendation.objects.exclude(origin=None)
    terms = Term.objects.used().filter(rule__in=_latest(rules)).exclude(state=Term.State.STALE)
    terms = terms.exclude(key__in=known.values("origin__key")).select_related(
        "field__property", "rule__decision"
    )
    for term in {term.key: term for term in terms.order_by("uses", "-id")}.values():
        # A table cannot approve, so only a verdict shows that rejecting was preferred to approving.
        verdict = term.rule and term.rule.decision and term.rule.decision.action in ("reject", "sheet")
        coining = term.field.unmatched in (Field.Unmatched.KEYWORD, Field.Unmatched.VOCABULARY)
        found.append((Recommendation(exact=False), Subject(term.text, term, bool(verdict and coining))))
    return [(row, subject._replace(decided=True)) for row, subject in found[:most]]


def _latest(things: QuerySet[Any]) -> RawSQL:
    return each_of(list(things.values_list("pk", flat=True)[:MOST_LESSONS]))


def _digest(*things: object) -> str:
    return sha1(repr(things).encode(), usedforsecurity=False).hexdigest()[:20]
