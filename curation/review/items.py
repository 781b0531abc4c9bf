"""The queue's items: candidates, and values that wait without one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F, Q, QuerySet, Value
from django.db.models.functions import Coalesce

from curation.review.filters import Filter
from kgportal.db.bulk import batched
from kgportal.errors import ConflictError, PortalError
from kgportal.text import spelling_of
from mappings.history.comments import about_concept, about_value, comment_counts
from mappings.history.conflicts import candidate_subject, rule_subjects, with_tables
from mappings.models import Change, Decision, Nomination, Recommendation, Term
from mappings.suggestions.confidence import LIKELY
from vocabularies.models import Concept

_KEY = re.compile(r"([cv])([0-9]{1,18})")


@dataclass
class QueueItem:
    thing: Concept | Term
    """A candidate, or the first term of a waiting value."""
    uses: int
    variants: int = 0
    comments: int = 0
    proposal: Decision | None = None
    nominated: str = ""

    @property
    def key(self) -> str:
        return f"{'c' if isinstance(self.thing, Concept) else 'v'}{self.thing.pk}"

    @property
    def label(self) -> str:
        return str(self.thing)

    @property
    def state(self) -> str:
        return "candidate" if isinstance(self.thing, Concept) else self.thing.state

    @property
    def recommendation(self) -> Recommendation | None:
        return getattr(self.thing, "recommendation", None)

    @property
    def hint(self) -> str:
        """The best suggestion, if it is worth a glance."""
        return (
            self.recommendation.suggestion
            if self.recommendation and self.recommendation.score >= LIKELY
            else ""
        )

    @property
    def cluster(self) -> str:
        return self.recommendation.cluster if self.recommendation else ""

    @property
    def comment_subject(self) -> str:
        if isinstance(self.thing, Concept):
            return about_concept(self.thing.uri)
        return about_value(self.thing.field.property.name, self.thing.text)


def ordered(chosen: Filter) -> QuerySet[Any, Any]:
    """The queue as one sorted query over candidates and values. `items_of` loads a page of it."""
    rank = {"score": Coalesce("recommendation__score", 0.0), "label": F("key")}.get(chosen.order)

    def rows(things: QuerySet[Any], kind: str, uses: str) -> QuerySet[Any, Any]:
        columns: dict[str, Any] = {
            "kind": Value(kind),
            "number": F("id"),
            "used": F(uses),
            "rank": rank or Value(0),
        }
        return things.annotate(**columns).values_list(*columns)

    first = {"score": ["-rank"], "label": ["rank"]}.get(chosen.order, [])
    both = rows(chosen.candidates(), "c", "uses").union(rows(chosen.values(), "v", "total"), all=True)
    return both.order_by(*first, "-used", "number")


def items_of(rows: Iterable[Sequence[Any]]) -> list[QueueItem]:
    uses = {f"{kind}{id}": used for kind, id, used, _ in rows}
    return described([QueueItem(thing, uses[key]) for key, thing in _things(uses).items()])


def things_keyed(keys: Sequence[str]) -> list[Concept | Term]:
    """The candidates and terms that item keys name, in order, even if they are decided already."""
    things = _things(keys)
    if len(things) < len(set(keys)):
        raise ConflictError("That item is no longer in the portal.")
    return list(things.values())


def _things(keys: Iterable[str]) -> dict[str, Concept | Term]:
    parsed = {}
    for key in keys:
        if not (match := _KEY.fullmatch(key)):
            raise PortalError(f"'{key}' is not an item of the queue.")
        parsed[key] = (match[1], int(match[2]))
    sets: dict[str, QuerySet[Any]] = {
        "c": Concept.objects.select_related("vocabulary", "recommendation"),
        "v": Term.objects.select_related("field__property", "rule__table", "rule__concept", "recommendation"),
    }
    found = {
        kind: things.in_bulk([id for each, id in parsed.values() if each == kind])
        for kind, things in sets.items()
    }
    return {key: found[kind][id] for key, (kind, id) in parsed.items() if id in found[kind]}


def in_clusters(clusters: Iterable[str]) -> QuerySet[Concept]:
    # Asked this way round, SQLite starts from the few members and not from all candidates.
    wanted = Q(concept__uses__gt=0) | Q(concept__posted=True)
    members = Recommendation.objects.filter(wanted, cluster__in=set(clusters) - {""})
    ids = [id for id, status in members.values_list("concept", "concept__status") if status == "candidate"]
    return Concept.objects.filter(pk__in=ids)


def described(items: list[QueueItem]) -> list[QueueItem]:
    """Fill in the items' comments, proposals, nominations and numbers of variants."""
    members = in_clusters(item.cluster for item in items)
    sizes = dict(members.values_list("recommendation__cluster").annotate(Count("id")))
    comments = comment_counts(item.comment_subject for item in items)
    proposals = _proposals_on(items)
    nominations = Nomination.objects.filter(key__in=[spelling_of(item.label) for item in items])
    nominated = dict(nominations.values_list("key", "vocabulary__code"))
    for item in items:
        item.variants = sizes.get(item.cluster, 1) - 1
        item.comments = comments.get(item.comment_subject, 0)
        item.proposal = proposals.get(item.key)
        item.nominated = nominated.get(spelling_of(item.label), "")
    return items


def _proposals_on(items: list[QueueItem]) -> dict[str, Decision]:
    """By the item's key: a proposal that would decide it, or any of its values in any table."""
    proposed = Change.objects.awaiting().select_related("decision")
    if not proposed.exists():
        return {}
    concerned: dict[str, set[str]] = defaultdict(set)
    terms = with_tables(Term.objects.used())
    candidates = {item.thing.pk: item for item in items if isinstance(item.thing, Concept)}
    for term in terms.filter(links__concept__in=candidates).annotate(candidate=F("links__concept")):
        concerned[candidates[term.candidate].key] |= rule_subjects(term)
    for item in items:
        if isinstance(thing := item.thing, Concept):
            concerned[item.key] |= {thing.uri, candidate_subject(thing.key)}
        else:
            same = terms.filter(key=thing.key, text=thing.text, field__property=thing.field.property_id)
            concerned[item.key].update(*map(rule_subjects, same.filter(state__in=Term.WAITING)))
    by_subject = {
        change.subject: change.decision
        for some in batched(set().union(*concerned.values()))
        for change in proposed.filter(subject__in=some)
    }
    return {
        key: by_subject[min(found)]
        for key, subjects in concerned.items()
        if (found := subjects & by_subject.keys())
    }
