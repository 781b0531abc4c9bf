"""Applying a decision and writing its history entry in one transaction, and undoing it."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat, starmap

from django.core.exceptions import PermissionDenied

from kgportal.accounts.roles import check_role
from kgportal.db.bulk import as_json, each_of, from_json_text, insert
from kgportal.errors import ConflictError
from kgportal.garbage import seldom_collecting
from kgportal.models import Project, Role, User
from mappings.history import conflicts, kinds
from mappings.history.concepts import copies_for
from mappings.history.conflicts import Conflict
from mappings.history.dependencies import kinds_in, require_undoable
from mappings.history.kinds import AnyChange, NewChange, State, by_kind
from mappings.models import Change, Decision
from mappings.resolution.refresh import deferred_resolution

Edits = Mapping[str, Mapping[str, State]]
"""The state that each subject is to have, by kind."""


def combined(*edits: Edits) -> Edits:
    """Merge edits. Where several change one subject, the last wins."""
    found: dict[str, dict[str, State]] = {}
    for each in edits:
        for name, states in each.items():
            found.setdefault(name, {}).update(states)
    return found


def decide_if_changed(
    user: User | None, action: str, summary: str, edits: Edits, note: str = "", *, at_once: bool = False
) -> Decision | None:
    """Apply edits as one decision; None if they change nothing. `user` is None for the command line.

    Where the user needs an admin's approval, nothing is applied and the decision is saved as a proposal.
    `at_once` skips that, for edits which decide nothing that an admin should check.
    """
    with Project.lock() as project, deferred_resolution(), seldom_collecting():
        _require_role(user, edits)
        if copies := copies_for(edits):
            edits = combined({"concept": copies}, edits)
        changes = []
        for name in sorted(edits, key=kinds.names().index):
            before = kinds.kind(name).read(edits[name])
            changes += [
                NewChange(name, subject, before.get(subject), after)
                for subject, after in edits[name].items()
                if (from_json_text(after) != before[subject] if subject in before else after is not None)
            ]
        if not changes:
            return None
        # The command line loads whole files, in which one rule may be overridden by another on purpose.
        if conflict := conflict_with_standing(changes, must_have_effect=user is not None):
            raise conflict_error(conflict)
        decision = entry_by(user, action=action, summary=summary, note=note)
        if only_proposes(user, project) and not at_once:
            return _propose(decision, changes)
        return commit_decision(decision, changes)


def decide(user: User | None, action: str, summary: str, edits: Edits, note: str = "") -> Decision:
    """Like `decide_if_changed`, for a decision that must change something."""
    if decision := decide_if_changed(user, action, summary, edits, note):
        return decision
    raise already_decided_error(edits)


def conflict_with_standing(changes: Sequence[AnyChange], *, must_have_effect: bool = True) -> Conflict | None:
    """The first conflict with the decisions in effect. Deciding, proposing and approving all check this."""
    revival = next(conflicts.revivals(changes), None)
    return revival or (conflicts.overriding(changes) if must_have_effect else None)


def conflict_error(conflict: Conflict) -> ConflictError:
    what, decision = conflict
    return ConflictError(f"{what}{by_whom(decision)}: {decision}." if decision else f"{what}.")


def already_decided_error(
    subjects: Mapping[str, Iterable[str]], what: str = "That is already so; nothing was changed."
) -> ConflictError:
    """The error for a decision that changes nothing. It names the latest decision on these subjects."""
    standing = [each for name, some in subjects.items() for each in last_decisions(name, some).values()]
    if not standing:
        return ConflictError(what)
    return conflict_error(Conflict(f"{what} It was decided", max(standing, key=lambda each: each.pk)))


def undo(user: User | None, decision: Decision, note: str = "") -> Decision:
    """Restore what a decision changed, as a new entry. It fails if a later decision depends on this one.

    Where the user needs approval, the new entry is a proposal. Undoing a proposal withdraws and returns it.
    """
    with Project.lock() as project, deferred_resolution(), seldom_collecting():
        if decision.status != Decision.Status.TAKEN:
            return _withdraw(user, decision)
        _require_role(user, kinds_in(decision))
        entry = entry_by(user, action="undo", summary=f"Undo: {decision.summary}", note=note)
        if only_proposes(user, project):
            entry.would_undo = decision
            return _propose(entry, _reversal(decision))
        return commit_undo(entry, decision)


def undo_all(user: User | None, decisions: Iterable[Decision], note: str = "") -> list[Decision]:
    """Undo all or none, the latest first, so that they do not stand in each other's way."""
    with Project.lock(), deferred_resolution():
        return [undo(user, each, note) for each in sorted(decisions, key=lambda each: -each.pk)]


def only_proposes(user: User | None, project: Project) -> bool:
    return project.needs_approval and user is not None and not user.has_role(Role.ADMIN)


def commit_decision(decision: Decision, changes: Sequence[AnyChange]) -> Decision:
    """Save a history entry and apply its changes, unchecked. Call it under `Project.lock()`."""
    _save(decision, changes)
    for name, some in by_kind(changes).items():
        kinds.kind(name).write({change.subject: change.after for change in some}, decision)
    return decision


def commit_undo(entry: Decision, decision: Decision) -> Decision:
    """Save an entry as the undoing of a decision. Call it under `Project.lock()`."""
    changes = _reversal(decision)
    entry.undoes = decision
    _save(entry, changes)
    for name, some in by_kind(changes).items():
        restore_states(name, {change.subject: change.after for change in some})
    return entry


def close_proposal(proposal: Decision, status: Decision.Status, user: User | None) -> Decision:
    """Mark an open proposal as approved, declined or withdrawn. Call it under `Project.lock()`."""
    proposal.refresh_from_db()
    if proposal.status == Decision.Status.TAKEN:
        raise ConflictError(f"Decision {proposal.pk} is no proposal.")
    if not proposal.proposed:
        who = f" by {proposal.reviewer}" if proposal.reviewer else ""
        raise ConflictError(f"Proposal {proposal.pk} was already {proposal.status}{who}.")
    proposal.status, proposal.reviewer = status, user.username if user else ""
    proposal.save(update_fields=["status", "reviewer"])
    return proposal


def restore_states(name: str, states: Mapping[str, State]) -> None:
    """Write states that are already in the history, each credited to the latest decision in effect on it."""
    deciders = last_decisions(name, states)
    grouped: dict[Decision | None, dict[str, State]] = {}
    for subject, state in states.items():
        grouped.setdefault(deciders.get(subject), {})[subject] = state
    for decision, some in grouped.items():
        kinds.kind(name).write(some, decision)


def last_decisions(name: str, subjects: Iterable[str]) -> dict[str, Decision]:
    """The latest standing decision on each subject that has one."""
    changes = Change.objects.standing().filter(kind=name, subject__in=each_of(list(subjects)))
    latest = dict(changes.order_by("decision_id").values_list("subject", "decision"))
    decisions = Decision.objects.in_bulk(set(latest.values()))
    return {subject: decisions[pk] for subject, pk in latest.items()}


def by_whom(decision: Decision) -> str:
    who = f" by {decision.author}" if decision.author else ""
    return f"{who} on {decision.created:%Y-%m-%d at %H:%M %Z}"


def _reversal(decision: Decision) -> list[NewChange]:
    """The changes that take a decision back; a conflict if something is in the way."""
    if decision.undoes_id:
        raise ConflictError("This is an undo. To have the decision back, take it again.")
    if earlier := Decision.objects.filter(undoes=decision).first():
        raise ConflictError(f"Decision {decision.pk} was already undone{by_whom(earlier)}.")
    require_undoable(decision)
    changes = [*starmap(NewChange, decision.changes.values_list(*NewChange._fields))]
    for name, some in by_kind(changes).items():
        kind = kinds.kind(name)
        now = kind.read([change.subject for change in some])
        for change in some:
            if now.get(change.subject) != change.after and not kind.comes_back:
                raise ConflictError(
                    f"An import has changed {kind.name(change.subject)} since; undoing would overwrite that."
                )
    reversal = [NewChange(kind, subject, after, before) for kind, subject, before, after in changes]
    for conflict in conflicts.revivals(reversal):
        if conflict.decision and conflict.decision.pk > decision.pk:
            raise ConflictError(f"{conflict_error(conflict)} Undo that one first.")
    return reversal


def _propose(proposal: Decision, changes: Sequence[AnyChange]) -> Decision:
    if rival := conflicts.first_rival(changes, Change.objects.awaiting()):
        raise ConflictError(
            f"Proposal {rival.pk} ({rival.summary}), made{by_whom(rival)}, is about the same thing and "
            "awaits an admin. Comment on it, or have it withdrawn."
        )
    proposal.status = Decision.Status.PROPOSED
    _save(proposal, changes)
    return proposal


def _withdraw(user: User | None, proposal: Decision) -> Decision:
    if user and user.pk != proposal.user_id and not user.has_role(Role.ADMIN):
        raise PermissionDenied("Only its author or an admin can withdraw a proposal.")
    return close_proposal(proposal, Decision.Status.WITHDRAWN, user)


def _require_role(user: User | None, names: Iterable[str]) -> None:
    for name in names:
        if user and (role := kinds.kind(name).role) != Role.CURATOR:
            check_role(user, role)


def entry_by(user: User | None, **fields: str) -> Decision:
    return Decision(user=user, author=user.username if user else "", **fields)


def _save(decision: Decision, changes: Sequence[AnyChange]) -> None:
    decision.save()
    before, after = as_json([each.before for each in changes]), as_json([each.after for each in changes])
    names, subjects = [each.kind for each in changes], [each.subject for each in changes]
    rows = zip(repeat(decision.pk), names, subjects, before, after)
    insert(Change, ("decision", "kind", "subject", "before", "after"), rows)
