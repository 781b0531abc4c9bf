"""Learning from the portal's decisions, and how often the recommendations have been right.

A recommendation stays as it was when its value was decided. What the curator did is read from how the value
resolves now, so it does not matter how the decision came about, and an undone one leaves no trace.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.utils import timezone

from curation.recommendations.weighing import Advice, Evidence, Verdict, advise, learn
from kgportal.db.bulk import each_of
from mappings.models import Calibration, Decision, Link, Recommendation, Rule, Term
from mappings.suggestions.confidence import BANDS, strength_of
from mappings.suggestions.ranking import learnt_weights
from vocabularies.models import Concept

MOST_LESSONS = 2000
"""The latest so many decided values are learnt from."""
DECIDED = "decided"
"""The `basis` of a recommendation that is kept as a lesson."""
PASSED_OVER = "passed over in "
"""With a decision's id, the `basis` of the copy of a recommendation that the decision left out."""
_BULK = 10


class Band(NamedTuple):
    label: str
    least: float
    decided: int
    right: int
    """How many of the decided went just as recommended."""


class Lesson(NamedTuple):
    recommendation: Recommendation
    evidence: Evidence
    verdict: Verdict
    right: bool
    """Whether the curator did just what was recommended."""


def track_record() -> list[Band]:
    """How each band of confidence has fared in this portal, the surest first."""
    record = Calibration.objects.values_list("record", flat=True).first() or [(0, 0)] * len(BANDS)
    return [
        Band(name.capitalize(), least, *counts)
        for (name, least), counts in zip(BANDS.items(), record, strict=True)
    ]


def alternatives(recommendations: Iterable[Recommendation]) -> list[list[Advice]]:
    """For each, what else could be done with its value, the most probable first."""
    learnt = learnt_weights()
    return [
        [
            each
            for each in advise(Evidence(**row.evidence), learnt)
            if (each.action, each.concepts) != (row.action, row.concepts)
        ]
        for row in recommendations
    ]


def decided() -> Q:
    """The condition on recommendations whose value a curator has mapped, split, rejected or approved."""
    ruled = Q(origin__rule__action__in=[Rule.Action.MAP, Rule.Action.IGNORE]) & ~Q(
        origin__state=Term.State.STALE
    )
    return ruled | Q(concept__status=Concept.Status.ACTIVE)


def note_passed_over(news: Collection[int], decision: int, waiting: QuerySet[Recommendation]) -> None:
    """If a decision accepted nearly all above some confidence, keep the few that it left out as lessons.

    A curator who unticks the wrong rows would otherwise teach the portal that it is always right.
    """
    lessons = _lessons(Recommendation.objects.filter(pk__in=each_of(news)))
    accepted = [each.recommendation for each in lessons if each.right]
    if len(accepted) < _BULK:
        return
    left = (
        waiting.exclude(origin=None)
        .exclude(origin__in=_passed_over().values("origin"))
        .filter(
            confidence__gte=min(row.confidence for row in accepted),
            action__in={row.action for row in accepted},
            property__in={row.property for row in accepted},
        )
    )
    if left.count() * 3 <= len(accepted):
        copies = list(left)
        for row in copies:
            row.pk = row.concept = row.term = None
            row.basis, row.assessed = f"{PASSED_OVER}{decision}", timezone.now()
        Recommendation.objects.bulk_create(copies, batch_size=500)


def still_passed_over() -> Q:
    """The condition on those copies: the decision stands, and their own value is not decided yet."""
    names = set(_passed_over().values_list("basis", flat=True))
    standing = Decision.objects.standing().filter(pk__in=[name.removeprefix(PASSED_OVER) for name in names])
    undecided = Q(origin__rule=None, origin__uses__gt=0)
    learnt = Recommendation.objects.filter(basis=DECIDED).exclude(origin=None).values("origin")
    return Q(basis__in=[f"{PASSED_OVER}{each.pk}" for each in standing]) & undecided & ~Q(origin__in=learnt)


def _passed_over() -> QuerySet[Recommendation]:
    return Recommendation.objects.filter(basis__startswith=PASSED_OVER)


def lessons() -> list[Lesson]:
    return _lessons(Recommendation.objects.filter((decided() & Q(basis=DECIDED)) | still_passed_over()))


def _lessons(recommendations: QuerySet[Recommendation]) -> list[Lesson]:
    rows = list(recommendations.select_related("origin").order_by("-assessed", "-id")[:MOST_LESSONS])
    links = Link.objects.filter(term__in=each_of([row.origin_id for row in rows if row.origin_id]))
    targets, coined = defaultdict(set), set()
    for term, concept, key in links.values_list("term", "concept", "concept__key"):
        targets[term].add(concept)
        if key:
            coined.add(concept)
    lessons = []
    for row in rows:
        evidence = Evidence(**row.evidence)
        concepts = frozenset(targets[row.origin_id] if row.origin_id else ())
        rejected = bool(row.origin and row.origin.state == Term.State.IGNORED)
        # It was approved, by itself or merged with its variants, if its concept was not there to be found.
        approved = len(concepts) == 1 and concepts <= coined and concepts.isdisjoint(evidence.concepts)
        approved |= row.concept_id in concepts
        verdict = Verdict() if approved else Verdict(concepts, rejected)
        if row.basis.startswith(PASSED_OVER):
            # The parts of a split have no ids yet; all that counts is that they are several.
            verdict = Verdict(frozenset(row.concepts or range(len(row.parts))), passed_over=True)
        joined = approved and concepts == set(row.concepts) and not verdict.passed_over  # With its variant.
        lessons.append(Lesson(row, evidence, verdict, joined or verdict.agrees(row.action, row.concepts)))
    return lessons


def weights_from(lessons: Iterable[Lesson]) -> dict[str, float]:
    return learn([(each.evidence, each.verdict) for each in lessons])


def record_of(lessons: Iterable[Lesson]) -> list[tuple[int, int]]:
    marks = defaultdict(list)
    for each in lessons:
        if not each.evidence.hindsight:
            marks[strength_of(each.recommendation.confidence)].append(each.right)
    return [(len(marks[name]), sum(marks[name])) for name in BANDS]
