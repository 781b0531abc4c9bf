"""A curator's ticks and changes, kept until they are applied.

A mark holds its own copy of the answer, so a recommendation that is worked out again never changes it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet

from curation.models import Draft
from curation.sheet.kinds import Answer, Row, Sheet
from kgportal.models import User
from mappings.models import Decision

_APPLIED_KEPT = 10
_TAKEN_BACK = (
    Q(decision__undone_by__isnull=False)
    | Q(decision__outcome__undone_by__isnull=False)
    | Q(decision__status__in=[Decision.Status.DECLINED, Decision.Status.WITHDRAWN])
)


class Mark(NamedTuple):
    subject: str
    answer: Answer
    ticked: bool = True
    changed: bool = False
    """Whether the answer is the curator's own."""
    rule_of: str = ""
    """For a rule, the family that it was offered for."""


Marks = dict[str, Mark]
"""By the row's key."""


def marks_of(user: User, sheet: str) -> Marks:
    """Those of the open draft, and those of decisions that were undone, declined or withdrawn."""
    drafts = _live(user, sheet).order_by("id").values_list("decision", "marks")
    return {
        key: _mark(*stored)
        for _, marks in sorted(drafts, key=lambda draft: draft[0] is None)
        for key, stored in marks.items()
    }


@contextmanager
def editing(user: User, sheet: str) -> Iterator[Marks]:
    """Gives the marks, and saves them afterwards. Another tab's edit waits meanwhile."""
    with transaction.atomic():
        open_draft = Draft.objects.select_for_update().defer("marks")
        draft, _ = open_draft.get_or_create(user=user, sheet=sheet, decision=None)
        marks = marks_of(user, sheet)
        yield marks
        _live(user, sheet).exclude(pk=draft.pk).delete()
        Draft.objects.filter(pk=draft.pk).update(marks=marks)


def keep_for_undo(user: User, sheet: str, marks: Marks, decision: Decision) -> None:
    Draft.objects.create(user=user, sheet=sheet, marks=marks, decision=decision)
    applied = Draft.objects.filter(user=user, sheet=sheet).exclude(decision=None).order_by("-id")
    Draft.objects.filter(pk__in=list(applied.values_list("id", flat=True)[_APPLIED_KEPT:])).delete()


def answer_of(row: Row, marks: Mapping[str, Mark]) -> Answer:
    return mark.answer if (mark := marks.get(row.key)) else row.answer


def is_ticked(row: Row, marks: Mapping[str, Mark]) -> bool:
    return (mark := marks.get(row.key)) is not None and mark.ticked


def as_marked(rows: Iterable[Row], marks: Mapping[str, Mark]) -> list[Row]:
    """The rows, each with the answer that the curator sees."""
    return [
        row if (answer := answer_of(row, marks)) == row.answer else replace(row, answer=answer)
        for row in rows
    ]


def rule_for(sheet: Sheet, family: Sequence[Row], marks: Mapping[str, Mark]) -> Row | None:
    """The rule that the curator has ticked for a family, or else the one that its answers suggest."""
    name = family[0].family
    taken = (rule_row(key, mark) for key, mark in marks.items() if mark.rule_of == name)
    rule = next(taken, None) or sheet.offer(as_marked(family, marks))
    return rule and replace(rule, family=name)


def rule_row(key: str, mark: Mark) -> Row:
    return Row(key, mark.subject, mark.answer, 1.0, family=mark.rule_of, rule=True)


def _live(user: User, sheet: str) -> QuerySet[Draft]:
    return Draft.objects.filter(Q(decision=None) | _TAKEN_BACK, user=user, sheet=sheet)


def _mark(subject: str, answer: list[Any], *flags: Any) -> Mark:
    action, concepts, label, parts, *record = answer
    return Mark(subject, Answer(action, tuple(concepts), label, tuple(parts), *record), *flags)
