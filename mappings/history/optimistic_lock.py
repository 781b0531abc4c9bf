"""Optimistic locking: a form sends back the version of what it showed, and fails if that has changed."""

import json
from collections.abc import Collection
from hashlib import blake2b

from kgportal.errors import ConflictError
from mappings.history import kinds
from mappings.history.log import by_whom
from mappings.models import Change, Decision


def version_of(state: kinds.State) -> str:
    """A digest of a state; empty for something that does not exist."""
    if state is None:
        return ""
    return blake2b(json.dumps(state, sort_keys=True).encode(), digest_size=8).hexdigest()


def last_change(subjects: Collection[str], *names: str) -> str:
    """A sentence, with its leading space, on who last changed any of these subjects of these kinds, and when.

    An undo counts. It is empty if the history has no such change.
    """
    taken = Change.objects.filter(kind__in=names, decision__status=Decision.Status.TAKEN)
    last = taken.filter(subject__in=subjects).last()
    return f" It was changed{by_whom(last.decision)}: {last.decision}." if last else ""


def as_seen(name: str, subject: str, seen: str) -> kinds.State:
    """A subject's state, if that is still at the version `seen`. Call it under `Project.lock()`."""
    kind = kinds.kind(name)
    state = kind.read([subject]).get(subject)
    if version_of(state) == seen:
        return state
    how = last_change([subject], name)
    if not seen:
        raise ConflictError(f"There is already {kind.name(subject)}.{how}")
    raise ConflictError(
        f"Since this form was opened, {kind.name(subject)} has changed.{how} "
        "Nothing was overwritten. Open the form again to see it."
    )
