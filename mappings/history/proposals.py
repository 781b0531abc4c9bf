"""Approving and declining proposals, and the setting that makes curators' decisions proposals."""

from collections.abc import Collection, Iterable, Mapping

from kgportal.accounts.roles import check_role
from kgportal.errors import ConflictError
from kgportal.models import Project, Role, User
from mappings.history import kinds
from mappings.history.comments import about_decision, add_comment
from mappings.history.conflicts import first_rival, later_naming
from mappings.history.dependencies import lost_reference
from mappings.history.kinds import Kind, State, by_kind
from mappings.history.log import (
    by_whom,
    close_proposal,
    commit_decision,
    commit_undo,
    conflict_error,
    conflict_with_standing,
    decide_if_changed,
)
from mappings.history.merged_since import following_merges
from mappings.models import Change, Decision
from mappings.resolution.refresh import deferred_resolution
from vocabularies.models import Concept, Vocabulary

_SWITCH = "needs_approval"


class Approval(Kind):
    """The setting `needs_approval` as a kind of change, so that it has a history and is dumped with it."""

    role = Role.ADMIN

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        return {_SWITCH: Project.get().needs_approval}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        Project.objects.update(needs_approval=bool(states[_SWITCH]))

    def name(self, subject: str) -> str:
        return "how curators decide"

    def describe(self, state: State) -> str:
        return "they propose, and an admin approves" if state else "their decisions take effect at once"


def require_approval(user: User | None, wanted: bool) -> Decision | None:
    summary = "Require approval of curators' decisions" if wanted else "Let curators decide without approval"
    return decide_if_changed(user, "settings", summary, {"approval": {_SWITCH: wanted}})


def approve(admin: User, proposal: Decision, comment: str = "") -> Decision:
    """Take a proposal as a new entry, in its author's name."""
    with Project.lock(), deferred_resolution():
        _answer(admin, proposal, Decision.Status.APPROVED, comment)
        if reason := obstacle(proposal):
            raise ConflictError(f"Proposal {proposal.pk} ({proposal}) cannot be approved. {reason}")
        said = {name: getattr(proposal, name) for name in ("action", "summary", "note", "user", "author")}
        entry = Decision(**said, proposal=proposal, reviewer=admin.username)
        if proposal.would_undo:
            return commit_undo(entry, proposal.would_undo)
        changes = proposal.changes.values("kind", "subject", "before", "after")
        return commit_decision(entry, following_merges([Change(**each) for each in changes]))


def decline(admin: User, proposal: Decision, comment: str = "") -> Decision:
    with Project.lock():
        return _answer(admin, proposal, Decision.Status.DECLINED, comment)


def answer_all(
    admin: User, proposals: Iterable[Decision], approved: bool, comment: str = ""
) -> list[Decision]:
    """Answer all or none, in the order in which they were made."""
    answer = approve if approved else decline
    with Project.lock(), deferred_resolution():
        return [answer(admin, each, comment) for each in sorted(proposals, key=lambda each: each.pk)]


def obstacle(proposal: Decision) -> str:
    """Why a proposal can no longer be approved; empty if it can."""
    changes = list(proposal.changes.all())
    since = Change.objects.standing().filter(decision__gt=proposal.pk)
    if later := first_rival(changes, since) or later_naming(proposal, changes):
        return f"Decision {later.pk} ({later.summary}), taken{by_whom(later)}, has overtaken it."
    # An undo is checked when it is taken.
    if not proposal.would_undo_id and (conflict := conflict_with_standing(changes)):
        return str(conflict_error(conflict))
    grouped = by_kind(changes)
    for name, some in grouped.items():
        kind = kinds.kind(name)
        now = kind.read([change.subject for change in some])
        for change in some:
            if now.get(change.subject) != change.before:
                return f"Since it was made, {kind.name(change.subject)} has changed."
    gaining = {
        change.after["vocabulary"]
        for change in grouped.get("concept", ())
        if change.after and (change.before or {}).get("status") != Concept.Status.ACTIVE
    }
    # A vocabulary with a service is closed, and yet takes the answers that curators choose.
    if closed := Vocabulary.objects.filter(code__in=gaining, closed=True, authority=None).first():
        return f"Since it was made, {closed.code} has been closed."
    defied = (reason for name in kinds.names() for reason in kinds.kind(name).contradictions(changes))
    return lost_reference(changes) or next(defied, "")


def _answer(admin: User, proposal: Decision, status: Decision.Status, comment: str) -> Decision:
    check_role(admin, Role.ADMIN)
    close_proposal(proposal, status, admin)
    if comment.strip():
        add_comment(admin, about_decision(proposal), comment)
    return proposal
