"""Scoring and clustering what awaits review, ahead of the pages that filter by it."""

from collections import defaultdict
from datetime import datetime
from itertools import groupby

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from kgportal.db.bulk import batched
from kgportal.jobs import runner
from kgportal.jobs.claims import Claim
from kgportal.jobs.kinds import JobKind
from mappings.decisions.exact import exact_matches
from mappings.decisions.splits import parts_of
from mappings.models import KEYWORD, Decision, Link, Recommendation, Scoring, Term
from mappings.suggestions.ranking import Ask, suggest_many
from vocabularies.models import Concept, Vocabulary
from vocabularies.similarity.variants import clusters, variant_key

AT_ONCE = 2000
"""A queue of this length takes a few seconds: a request may do that, and a task does no more in one go."""


class Scorings(JobKind[Scoring]):
    """A slice at a time, so that a run need not wait for a long queue to be scored."""

    model = Scoring

    def perform(self, claim: Claim[Scoring]) -> None:
        if assess():
            claim.postpone("More values are waiting.", counts=False)

    def line(self, pk: int) -> QuerySet[Scoring]:
        return self.queued()


def keep_up() -> str:
    """Assess a short queue now, and leave a long one to a worker. Gives a notice if the filters lag."""
    candidates, terms = _due()
    due = candidates.count() + terms.count()
    if not due:
        return ""
    if Concept.objects.awaiting().count() + Term.objects.waiting().count() <= AT_ONCE:
        assess()
        return ""
    notice = f"{due:,} values have yet to be scored, so scores, variants and exact matches are incomplete."
    job = runner.request(Scoring, pk=1)
    if job.error or job.message == runner.NO_BROKER:
        return f"{notice} {job.message}"
    return f"{notice} A worker sees to that, the most used first."


def assess() -> bool:
    """Assess the most used of what is due. Says whether more is."""
    now = timezone.now()
    due_candidates, due_terms = _due()
    candidates = list(due_candidates.order_by("-uses", "id").select_related("recommendation")[:AT_ONCE])
    terms = list(due_terms.select_related("field__property").order_by("-uses")[:AT_ONCE])
    if not candidates and not terms:
        return False
    links = Link.objects.filter(concept__in=candidates).order_by("term__uses", "-term")
    aimed_at = dict(links.values_list("concept", "term__field__property__name"))
    exact = exact_matches(candidates)
    asks = [Ask(each.label, aimed_at.get(each.pk)) for each in candidates]
    asks += [Ask(each.text, each.field.property, each.choices or ()) for each in terms]
    rows = [
        Recommendation(concept_id=each.pk, exact=each in exact, cluster=cluster_of(each))
        for each in candidates
    ]
    rows += [Recommendation(term_id=each.pk, exact=False) for each in terms]
    for row, ask, best in zip(rows, asks, suggest_many(asks, 1), strict=True):
        row.value, row.property = ask.value, str(ask.property or KEYWORD)
        if best and (best[0].score >= 0.6 or row.term_id):
            row.action, row.concepts = "map", [best[0].concept.pk]
            row.confidence, row.reason = best[0].score, best[0].reason
        elif len(parts := parts_of(ask.value)) > 1:
            row.action, row.parts, row.confidence, row.reason = "split", parts, 0.5, "It looks like a list"
        else:
            row.action = "reject" if row.term_id else "approve"
            row.confidence, row.reason = 0.5, "No concept fits"
        row.score, row.suggestion = (best[0].score, best[0].concept.label) if best else (0, "")
        row.assessed = now
    with transaction.atomic():
        Recommendation.objects.filter(Q(concept__in=candidates) | Q(term__in=terms)).delete()
        Recommendation.objects.bulk_create(rows, batch_size=1000, ignore_conflicts=True)
    if any(each.exists() for each in _due()):
        return True
    _regroup()
    return False


def cluster_of(candidate: Concept) -> str:
    return candidate.recommendation.cluster if hasattr(candidate, "recommendation") else ""


def _due() -> tuple[QuerySet[Concept], QuerySet[Term]]:
    due = Q(recommendation=None)
    if since := _last_change():
        due |= Q(recommendation__assessed__lt=since)
    return Concept.objects.awaiting().filter(due), Term.objects.waiting().filter(due)


def _last_change() -> datetime | None:
    """A new version of a vocabulary counts at once. Decisions move few scores, so they count hourly."""
    now = timezone.now()
    earlier = Decision.objects.filter(created__lt=now.replace(minute=0, second=0, microsecond=0))
    imports = Vocabulary.objects.filter(imported_at__lte=now)
    times = [
        earlier.values_list("created", flat=True).first(),
        imports.aggregate(last=Max("imported_at"))["last"],
    ]
    return max(filter(None, times), default=None)


def _regroup() -> None:
    awaiting = Concept.objects.awaiting().order_by("vocabulary", "id")
    rows = awaiting.values_list("vocabulary", "id", "label", "recommendation__cluster")
    moves = defaultdict(list)
    for vocabulary, group in groupby(rows, key=lambda row: row[0]):
        members = list(group)
        names = {
            label: f"{vocabulary}:{variant_key(cluster[0])[:500]}"
            for cluster in clusters(label for _, _, label, _ in members)
            for label in cluster
        }
        for _, id, label, old in members:
            if names.get(label, "") != old:
                moves[names.get(label, "")].append(id)
    for some in batched(moves.items(), 500):
        with transaction.atomic():
            for name, ids in some:
                for part in batched(ids):
                    Recommendation.objects.filter(concept__in=part).update(cluster=name)
