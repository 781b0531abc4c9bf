"""Searching the history."""

from django.db.models import Q

from kgportal.text import key_of
from mappings.models import Change


def mentioning(text: str) -> Q:
    """Decisions with the text in their summary or note, or in a subject that the summary leaves out."""
    subjects = Change.objects.filter(Q(subject__icontains=text) | Q(subject__contains=key_of(text)))
    return Q(summary__icontains=text) | Q(note__icontains=text) | Q(pk__in=subjects.values("decision"))
