"""Comments on a candidate, a waiting value or a decision.

A page shows a subject's comments, and a form for more, with
`{% include "mappings/history/comments.html" with subject=… %}`.
"""

from collections.abc import Iterable

from django.db.models import Count

from kgportal.db.bulk import batched
from kgportal.errors import PortalError
from kgportal.models import User
from kgportal.text import clean
from mappings.models import Comment, Decision

LONGEST_TEXT = 5000
_LONGEST_SUBJECT = 2600  # In bytes, to fit a PostgreSQL index entry.


def about_concept(uri: str) -> str:
    return f"concept:{uri}"


def about_value(property: str, text: str) -> str:
    return f"value:{property}:{text}"


def about_decision(decision: Decision) -> str:
    return f"decision:{decision.uuid}"


def check_subject(subject: str) -> None:
    if (
        not subject.startswith(("concept:", "value:", "decision:"))
        or len(subject.encode()) > _LONGEST_SUBJECT
    ):
        raise PortalError("A comment is about a concept, a value or a decision.")


def add_comment(user: User, subject: str, text: str) -> Comment:
    check_subject(subject)
    text = clean(text.replace("\r\n", "\n"))
    if not text:
        raise PortalError("The comment is empty.")
    if len(text) > LONGEST_TEXT:
        raise PortalError(f"A comment may have up to {LONGEST_TEXT:,} characters; this has {len(text):,}.")
    return Comment.objects.create(subject=subject, text=text, author=user.username)


def comment_counts(subjects: Iterable[str]) -> dict[str, int]:
    """The number of comments on each subject that has any."""
    counts: dict[str, int] = {}
    for some in batched(subjects):
        counts |= (
            Comment.objects.filter(subject__in=some).order_by().values_list("subject").annotate(Count("id"))
        )
    return counts
