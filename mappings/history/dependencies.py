"""How entries of the history bear on each other."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import Min, QuerySet

from kgportal.bulk import batched
from mappings.history import kinds
from mappings.models import KEYWORD, Change, Decision, Rule
from mappings.tables.entries import subject_of
from vocabularies.models import Concept

MOST_SHOWN = 20


class Dependent(NamedTuple):
    decision: Decision
    how: str
    """What it did, to follow its name in a sentence."""


def dependents(decision: Decision) -> list[Dependent]:
    """Later decisions that must be undone before this one can be, the latest first."""
    added = [change.subject for change in decision.changes.filter(kind="concept") if change.before is None]
    return _listed(dict(_building_on(decision, added)) | dict(_overwriting(decision)))


def followers(decision: Decision) -> list[Dependent]:
    """Later decisions that use a candidate which this one approved. They outlast its undoing."""
    approved = [
        change.subject
        for change in decision.changes.filter(kind="concept")
        if change.before and _is_active(change.after) and not _is_active(change.before)
    ]
    return _listed(dict(_building_on(decision, approved)))


def _listed(found: dict[int, str]) -> list[Dependent]:
    later = Decision.objects.filter(pk__in=sorted(found)[-MOST_SHOWN:])
    return [Dependent(each, found[each.pk]) for each in later]


def first_about(changes: Sequence[Change], among: QuerySet[Change]) -> Decision | None:
    """The first decision, of those with a change in `among`, that concerns the same thing as `changes`."""
    concerned = {(change.kind, change.subject) for change in changes} | set(_same_candidates(changes))
    for some in batched({subject for _, subject in concerned}):
        rows = among.filter(subject__in=some).order_by("id").values_list("kind", "subject", "decision")
        for kind, subject, decision in rows:
            if (kind, subject) in concerned:
                return Decision.objects.get(pk=decision)
    return None


def _overwriting(decision: Decision) -> Iterator[tuple[int, str]]:
    later = Change.objects.standing().filter(decision__gt=decision.pk).order_by()
    for name in decision.changes.order_by().values_list("kind", flat=True).distinct():
        kind = kinds.kind(name)
        again = later.filter(kind=name, subject__in=decision.changes.filter(kind=name).values("subject"))
        for pk, subject in again.values_list("decision").annotate(Min("subject")):
            yield pk, f"changed {kind.name(subject)} again"


def _building_on(decision: Decision, concepts: list[str]) -> Iterator[tuple[int, str]]:
    later = Change.objects.standing().filter(decision__gt=decision.pk, kind="concept")
    for some in batched(concepts):
        rules = Rule.objects.filter(concept__uri__in=some, decision__gt=decision.pk)
        for pk, label in rules.values_list("decision").annotate(Min("concept__label")):
            yield pk, f"maps values to “{label}”"
        below = Concept.objects.active().filter(broader__uri__in=some).values("uri")
        for change in later.filter(subject__in=below):
            if change.after and (parents := set(change.after["broader"]).intersection(some)):
                yield change.decision_id, f"puts “{change.after['label']}” under {min(parents)}"


def _is_active(state: kinds.State) -> bool:
    return state is not None and state["status"] == Concept.Status.ACTIVE


def _same_candidates(changes: Sequence[Change]) -> Iterator[tuple[str, str]]:
    """Approving a candidate changes a concept and mapping it changes a rule, yet each excludes the other."""
    keys = []
    for change in changes:
        if change.kind == "concept" and change.before and change.before["status"] == Concept.Status.CANDIDATE:
            yield "rule", subject_of(f"@{KEYWORD}", Rule.Match.KEY, change.before["key"])
        elif change.kind == "rule":
            table, match, lookup = json.loads(change.subject)
            if (table, match) == (f"@{KEYWORD}", Rule.Match.KEY):
                keys.append(lookup)
    for some in batched(keys):
        yield from (("concept", uri) for uri in Concept.objects.keyed(some).values_list("uri", flat=True))
