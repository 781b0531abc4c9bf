"""Making changes and their history entry in one transaction, and taking them back."""

from collections.abc import Iterable, Mapping

from kgportal.bulk import batched
from kgportal.errors import ConflictError
from kgportal.models import Project, User
from mappings.history import kinds
from mappings.history.kinds import State
from mappings.models import Change, Decision
from mappings.resolution.refreshing import together

Edits = Mapping[str, Mapping[str, State]]
"""The state that each subject is to have, by kind."""


def record(user: User | None, action: str, summary: str, edits: Edits, note: str = "") -> Decision | None:
    """Apply edits as one decision; None if they change nothing. `user` is None for the command."""
    with Project.lock(), together():
        changes = []
        for name in sorted(edits, key=kinds.names().index):
            before = kinds.kind(name).read(edits[name])
            changes += [
                Change(kind=name, subject=subject, before=before.get(subject), after=after)
                for subject, after in edits[name].items()
                if after != before.get(subject)
            ]
        if not changes:
            return None
        decision = _save(Decision(action=action, summary=summary, note=note), user, changes)
        for name, some in _by_kind(changes).items():
            kind = kinds.kind(name)
            kind.write({change.subject: change.after for change in some}, decision)
        return decision


def decide(user: User | None, action: str, summary: str, edits: Edits, note: str = "") -> Decision:
    """Like `record`, for a decision that must change something."""
    if decision := record(user, action, summary, edits, note):
        return decision
    raise ConflictError("That is already so; nothing was changed.")


def undo(user: User | None, decision: Decision, note: str = "") -> Decision:
    """Put back what a decision changed, as a new entry. Any decision can go that no later one overwrote."""
    with Project.lock(), together():
        if decision.undoes_id:
            raise ConflictError("This is an undo. To have the decision back, take it again.")
        if earlier := Decision.objects.filter(undoes=decision).first():
            raise ConflictError(f"Decision {decision.pk} was already undone{by_whom(earlier)}.")
        grouped = _by_kind(decision.changes.all())
        for name, changes in grouped.items():
            _require_untouched(decision, name, changes)
        reverse = [
            Change(kind=change.kind, subject=change.subject, before=change.after, after=change.before)
            for changes in grouped.values()
            for change in changes
        ]
        entry = Decision(action="undo", summary=f"Undo: {decision.summary}", note=note, undoes=decision)
        _save(entry, user, reverse)
        for name, changes in grouped.items():
            restore(name, {change.subject: change.before for change in changes})
        return entry


def restore(name: str, states: Mapping[str, State]) -> None:
    """Write states that are already in the history, each credited to the decision that stands on it."""
    deciders = last_decisions(name, states)
    grouped: dict[Decision | None, dict[str, State]] = {}
    for subject, state in states.items():
        grouped.setdefault(deciders.get(subject), {})[subject] = state
    for decision, some in grouped.items():
        kinds.kind(name).write(some, decision)


def last_decisions(name: str, subjects: Iterable[str]) -> dict[str, Decision]:
    """The latest standing decision on each subject that has one."""
    changes = Change.objects.filter(kind=name, decision__undoes=None, decision__undone_by=None)
    return {
        change.subject: change.decision
        for some in batched(subjects)
        for change in changes.filter(subject__in=some).select_related("decision").order_by("decision_id")
    }


def by_whom(decision: Decision) -> str:
    who = f" by {decision.author}" if decision.author else ""
    return f"{who} on {decision.created:%Y-%m-%d at %H:%M %Z}"


def _require_untouched(decision: Decision, name: str, changes: list[Change]) -> None:
    kind = kinds.kind(name)
    subjects = [change.subject for change in changes]
    for subject, last in last_decisions(name, subjects).items():
        if last.pk > decision.pk:
            raise ConflictError(
                f"Decision {last.pk} ({last.summary}), taken{by_whom(last)}, changed {kind.name(subject)} "
                "again. Undo that one first."
            )
    now = kind.read(subjects)
    for change in changes:
        if now.get(change.subject) != change.after:
            raise ConflictError(
                f"An import has changed {kind.name(change.subject)} since; undoing would overwrite that."
            )


def _save(decision: Decision, user: User | None, changes: list[Change]) -> Decision:
    decision.user, decision.author = user, user.username if user else ""
    decision.save()
    for change in changes:
        change.decision = decision
    Change.objects.bulk_create(changes, batch_size=1000)
    return decision


def _by_kind(changes: Iterable[Change]) -> dict[str, list[Change]]:
    grouped: dict[str, list[Change]] = {}
    for change in changes:
        grouped.setdefault(change.kind, []).append(change)
    return grouped
