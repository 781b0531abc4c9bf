"""Bringing the stored recommendations in line with the decisions, without ranking again."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from curation.recommendations import backlog, learning
from curation.recommendations.evidence import usable
from curation.recommendations.families import Member, families
from curation.recommendations.weighing import Advice, Evidence, advise
from kgportal.db import bulk
from kgportal.db.bulk import batched, each_of
from mappings.models import Decision, Recommendation
from mappings.suggestions.confidence import Weights
from vocabularies.similarity.variants import clusters, variant_key
from vocabularies.similarity.words import STOP_WORDS, WORD, fold, stem

_ADVISED = ("action", "concepts", "parts", "confidence", "reason", "score", "suggestion")
_MOST_ALIKE = 1000
_AT_ONCE = 2000
_LONGEST_NAME = 500
_SAME_AS_VARIANT = 0.9
"""How often a curator who keeps two variants makes one concept of them."""

_SAME_AS_BARE = 0.7
_QUALIFIERS = re.compile(r"(?i)\s*\([^()]*\)$|^(?:partial|part|manual|automatical|most|main|ful)ly ")
_UNFIT = "No concept fits, and it"

_Outcome = tuple[str, list[int], float]
"""The action, concepts and confidence of a recommendation."""
Leaders = Mapping[str, tuple[int, str]]
"""By cluster, and by variant key, the id and label of the most used candidate."""


def settle(since: int) -> None:
    """Set aside what was decided, drop what has left the queue otherwise, and mark what must be ranked.

    `since` is the last decision that has been learnt from.
    """
    rows, waiting = Recommendation.objects.all(), _waiting()
    copies = Q(basis__startswith=learning.PASSED_OVER)
    gone = rows.exclude(pk__in=waiting.values("pk"))
    decided = gone.filter(learning.decided() & ~copies)
    news = dict(decided.exclude(basis=learning.DECIDED).values_list("pk", "value"))
    undone = dict(waiting.filter(basis=learning.DECIDED).values_list("pk", "value"))
    kept = Q(pk__in=decided.values("pk")) | learning.still_passed_over()
    dropped = list(gone.exclude(pk__in=rows.filter(kept).values("pk")).values_list("pk", flat=True))
    if not (news or dropped or undone):
        return
    alike = _alike([*news.values(), *undone.values()], waiting.values_list("pk", "value"))
    recent = Decision.objects.standing().filter(pk__gt=since).values_list("pk", flat=True)[:2]
    with transaction.atomic():
        if len(recent) == 1:
            learning.note_passed_over(news, recent[0], waiting)
        rows.filter(pk__in=each_of(news)).update(basis=learning.DECIDED, assessed=timezone.now())
        rows.filter(pk__in=each_of([*alike, *undone])).update(basis="")
        rows.filter(pk__in=each_of(dropped)).delete()


def _alike(decided: Collection[str], waiting: Iterable[tuple[int, str]]) -> list[int]:
    """The waiting values that share most of their word stems with a decided one, the closest first."""

    def stems(text: str) -> frozenset[str]:
        return frozenset(stem(word)[:7] for word in WORD.findall(fold(text)) if word not in STOP_WORDS)

    having = defaultdict(list)
    for known in set(map(stems, decided)):
        for each in known:
            having[each].append(known)
    found = []
    for id, value in waiting if having else ():
        own = stems(value)
        shares = (len(own & other) / len(own | other) for each in own for other in having.get(each, ())[:50])
        if (share := max(shares, default=0)) >= 0.5:
            found.append((-share, id))
    return [id for _, id in sorted(found)[:_MOST_ALIKE]]


def fill_in(rows: Sequence[Recommendation], learnt: Weights, leaders: Leaders) -> list[Recommendation]:
    """Work out each one's action and confidence from its evidence. Gives those that name a lost concept."""
    evidence = [Evidence(**row.evidence) for row in rows]
    labels = _labels({id for each in evidence for id in (*each.concepts, *each.part_concepts)})
    lost = []
    for row, each in zip(rows, evidence, strict=True):
        advice, *_ = everything = advise(each, learnt)
        if advice.action == "approve" and row.concept_id:
            advice = _joining(row, advice, leaders)
        row.action, row.concepts, row.parts, _, row.reason = advice
        row.confidence = round(advice.confidence, 3)
        best = next((option for option in everything if len(option.concepts) == 1), None)
        row.score, row.suggestion = (
            (round(best.confidence, 3), labels.get(best.concepts[0], "")) if best else (0, "")
        )
        if not labels.keys() >= {*each.concepts, *each.part_concepts}:
            lost.append(row)
    return lost


def _joining(row: Recommendation, approval: Advice, leaders: Leaders) -> Advice:
    """Of candidates that are one term in several forms, only one is to be approved."""
    bare = _QUALIFIERS.sub("", row.value).strip()
    for key, share, how in (
        (variant_key(bare) if bare != row.value else "", _SAME_AS_BARE, "only qualifies"),
        (row.cluster, _SAME_AS_VARIANT, "is a variant of"),
    ):
        if (leader := leaders.get(key)) and leader[0] != row.concept_id:
            reason = f"{_UNFIT} {how} the candidate “{leader[1]}”"
            return Advice("map", [leader[0]], [], approval.confidence * share, reason)
    return approval


def weigh_again(learnt: Weights) -> list[int]:
    """Apply new weights to all that waits. Gives the ids of those that name a lost concept."""
    leaders, lost = _cluster(), []
    leading = {id for id, _ in leaders.values()}
    outcomes: dict[int, _Outcome] = {}
    joiners = []
    for ids in batched(list(_waiting().values_list("pk", flat=True)), _AT_ONCE):
        rows = list(Recommendation.objects.filter(pk__in=each_of(ids)))
        before = [_advised(row) for row in rows]
        lost += [row.pk for row in fill_in(rows, learnt, leaders)]
        changed = []
        for old, row in zip(before, rows, strict=True):
            if row.concept_id:
                outcomes[row.concept_id] = row.action, row.concepts, row.confidence
            if len(row.concepts) == 1 and row.concepts[0] in leading:
                joiners.append((old, row))
            elif (new := _advised(row)) != old:
                changed.append(new)
        _store(_ADVISED, changed)
    for _, row in joiners:
        _follow(row, outcomes)
    _store(_ADVISED, [new for old, row in joiners if (new := _advised(row)) != old])
    return lost


def _follow(row: Recommendation, outcomes: Mapping[int, _Outcome]) -> None:
    """A value that joins a candidate ends where that one is to go, so that is what the curator is shown."""
    passed = {row.concept_id}
    while len(row.concepts) == 1 and (leader := row.concepts[0]) in outcomes and leader not in passed:
        passed.add(leader)
        action, concepts, confidence = outcomes[leader]
        if action not in ("map", "reject"):
            return
        row.action, row.concepts, row.confidence = action, concepts, min(confidence, row.confidence)
        row.reason = row.reason.replace(_UNFIT, "It")


def name_families() -> None:
    rows = list(
        _waiting().values_list("pk", "family", "confidence", "value", "property", "action", "concepts")
    )
    labels = _labels({id for *_, concepts in rows for id in concepts})
    members = [
        Member(value, property, action, tuple(labels.get(id, "") for id in concepts), confidence)
        for *_, confidence, value, property, action, concepts in rows
    ]
    named = zip(rows, (name[:_LONGEST_NAME] for name in families(members)), strict=True)
    _store(["family"], [(id, new) for (id, old, *_), new in named if new != old])


def _cluster() -> Leaders:
    """Group each vocabulary's candidates with their variants."""
    candidates = _waiting().exclude(concept=None).order_by("concept__vocabulary", "-concept__uses", "concept")
    rows = candidates.values_list("concept__vocabulary", "pk", "concept", "value", "cluster")
    leaders: dict[str, tuple[int, str]] = {}
    moves = []
    for vocabulary, group in groupby(rows, key=lambda row: row[0]):
        members = list(group)
        names = {
            label: f"{vocabulary}:{variant_key(min(cluster))[:_LONGEST_NAME]}"
            for cluster in clusters(value for *_, value, _ in members)
            for label in cluster
        }
        for _, id, concept, value, old in members:
            name = names.get(value, "")
            leader = leaders.setdefault(name, (concept, value)) if name else (concept, value)
            leaders.setdefault(variant_key(value), leader)
            if name != old:
                moves.append((id, name))
    _store(["cluster"], moves)
    return leaders


def _waiting() -> QuerySet[Recommendation]:
    return Recommendation.objects.filter(backlog.waiting())


def _store(fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    for some in batched(
        rows, _AT_ONCE
    ):  # Each in a transaction of its own, so that curators can get the lock.
        bulk.update(Recommendation, fields, some)


def _labels(concepts: Collection[int]) -> dict[int, str]:
    return dict(usable(concepts).values_list("pk", "label"))


def _advised(row: Recommendation) -> tuple[Any, ...]:
    return row.pk, *(getattr(row, name) for name in _ADVISED)
