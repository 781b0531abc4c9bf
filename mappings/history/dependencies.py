"""Dependencies between history entries: what blocks an undo, and what a proposal still needs."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from django.db.models import Min

from kgportal.errors import ConflictError
from kgportal.models import User
from mappings.history import kinds, references
from mappings.history.kinds import Reference, RefType, by_kind
from mappings.history.references import Mention
from mappings.models import Change, Decision
from vocabularies.models import Concept

MOST_SHOWN = 20


class Dependent(NamedTuple):
    decision: Decision
    how: str
    """What it did, to follow its name in a sentence."""


def dependents(decision: Decision) -> list[Dependent]:
    """Later decisions and waiting proposals that must go before this one can be undone, the latest first."""
    own = (kinds.kind(name).introducing(decision.changes.filter(kind=name)) for name in kinds_in(decision))
    introduced = _introduced(chain.from_iterable(own))
    later = Change.objects.standing().filter(decision__gt=decision.pk)
    found = [*references.uses_in(later, introduced), *references.uses_in_proposals(introduced)]
    return _listed(_explained(found) | dict(_overwriting(decision)))


def kinds_in(decision: Decision) -> list[str]:
    return list(decision.changes.order_by().values_list("kind", flat=True).distinct())


def followers(decision: Decision) -> list[Dependent]:
    """Later decisions that use a candidate which this one approved. Undoing it leaves them in effect."""
    approved = references.concepts(
        change.subject
        for change in decision.changes.filter(kind="concept")
        if change.before and _is_active(change.after) and not _is_active(change.before)
    )
    in_force = {(use.kind, use.subject): use.state for use in references.uses_in_force(approved)}
    later = Change.objects.standing().filter(decision__gt=decision.pk)
    found = references.uses_in(later, approved) if in_force else ()
    return _listed(_explained(use for use in found if in_force.get((use.kind, use.subject)) == use.state))


def require_undoable(decision: Decision) -> None:
    """Refuse to undo what cannot be, what others rely on, or what would bring back an invalid state."""
    names = kinds_in(decision)
    if not all(kinds.kind(name).reversible for name in names):
        raise ConflictError(f"Decision {decision.pk} ({decision}) cannot be undone.")
    for later, how in dependents(decision):
        when = f"{f' by {later.author}' if later.author else ''} on {later.created:%Y-%m-%d at %H:%M %Z}"
        if later.proposed:
            raise ConflictError(
                f"Proposal {later.pk} ({later}), made{when}, {how}. Have it withdrawn or declined first."
            )
        raise ConflictError(f"Decision {later.pk} ({later}), taken{when}, {how}. Undo that one first.")
    for name in names:
        states = decision.changes.filter(kind=name).values_list("subject", "before")
        earlier = {subject: state for subject, state in states if state is not None}
        for reason in kinds.kind(name).misfits(earlier):
            raise ConflictError(f"Decision {decision.pk} ({decision}) can no longer be undone. {reason}")


def undoable_by(user: User, decisions: Iterable[Decision]) -> set[int]:
    """The ids of those that stand, and whose changes this user's role may take back."""
    ids = {decision.pk for decision in decisions if decision.stands}
    barred = [
        name
        for name in kinds.names()
        if not ((kind := kinds.kind(name)).reversible and user.has_role(kind.role))
    ]
    changes = Change.objects.filter(kind__in=barred, decision__in=ids).order_by()
    return ids.difference(changes.values_list("decision", flat=True).distinct())


def lost_reference(changes: Sequence[Change]) -> str:
    """A sentence on something that a proposal's changes need and that is gone; empty if nothing is."""
    needed: set[Reference] = set()
    for name, some in by_kind(changes).items():
        kind = kinds.kind(name)
        after = {change.subject: change.after for change in some if change.after is not None}
        for reason in kind.misfits(after):
            return reason
        # Only new references count: approving the proposal changes nothing about the others.
        before = {change.subject: change.before for change in some if change.before is not None}
        needed |= {reference for _, reference in set(kind.references(after)) - set(kind.references(before))}
    needed -= _introduced(changes)
    return next((reason for name in kinds.names() for reason in kinds.kind(name).gone(needed)), "")


def _introduced(changes: Iterable[Change]) -> set[Reference]:
    grouped = ((kinds.kind(name), some) for name, some in by_kind(changes).items())
    return {each for kind, some in grouped for change in some for each in kind.introduces(change)}


def _explained(found: Iterable[Mention]) -> dict[int, str]:
    """For the latest decisions among the mentions, by id: a phrase that says how each uses the thing."""
    latest = sorted({use.decision: use for use in found if use.decision}.items())[-MOST_SHOWN:]
    uris = kinds.names_of(RefType.CONCEPT, (use.reference for _, use in latest))
    labels = dict(Concept.objects.filter(uri__in=uris).values_list("uri", "label"))

    def thing(type: RefType, name: str) -> str:
        if type == RefType.CONCEPT:
            return f"“{labels.get(name, name)}”"
        return f"the merge of {name}" if type == RefType.MERGE else f"the {type} {name}"

    return {
        pk: kinds.kind(use.kind).usage(use.subject, use.state, thing(*use.reference)) for pk, use in latest
    }


def _listed(found: dict[int, str]) -> list[Dependent]:
    later = Decision.objects.filter(pk__in=sorted(found)[-MOST_SHOWN:])
    return [Dependent(each, found[each.pk]) for each in later]


def _overwriting(decision: Decision) -> Iterator[tuple[int, str]]:
    later = Change.objects.standing().filter(decision__gt=decision.pk).order_by()
    for name in kinds_in(decision):
        if not (kind := kinds.kind(name)).reversible:
            continue
        again = later.filter(kind=name, subject__in=decision.changes.filter(kind=name).values("subject"))
        for pk, subject in again.values_list("decision").annotate(Min("subject")):
            yield pk, f"changed {kind.name(subject)} again"


def _is_active(state: kinds.State) -> bool:
    return state is not None and state["status"] == Concept.Status.ACTIVE
