"""Bringing a proposal up to date with merges. That waits for its approval, since a merge may be undone."""

from collections.abc import Mapping

from kgportal.db.bulk import each_of
from mappings.history import kinds, references
from mappings.history.concepts import replacements_in
from mappings.history.kinds import RefType, State, by_kind
from mappings.models import Change
from mappings.resolution.replacements import merged_concepts


def following_merges(changes: list[Change]) -> list[Change]:
    """The changes, with survivors in place of merged concepts, and with what must follow their own merges."""
    for name, some in by_kind(changes).items():
        kind, after = kinds.kind(name), {each.subject: each.after for each in some if each.after is not None}
        named = [(subject, to.name) for subject, to in kind.references(after) if to.type == RefType.CONCEPT]
        merged = merged_concepts().filter(uri__in=each_of({uri for _, uri in named}))
        if moves := {each.uri: each.details["isReplacedBy"] for each in merged}:
            moved = kind.redirect(
                {subject: after[subject] for subject, uri in named if uri in moves}, moves, ""
            )
            for change in some:
                change.after = moved.get(change.subject, change.after)
            # Where the concept is part of the subject, the state moves to another subject.
            before = kind.read(new := sorted(moved.keys() - {each.subject for each in some}))
            changes = changes + [
                Change(kind=name, subject=each, before=before.get(each), after=moved[each]) for each in new
            ]
    own = {
        each.subject: goals
        for each in changes
        if each.kind == "concept"
        and (goals := replacements_in(each.after))
        and not replacements_in(each.before)
    }
    covered = {(each.kind, each.subject) for each in changes}
    later: Mapping[str, Mapping[str, State]] = references.redirected(own, merging=True) if own else {}
    return changes + [
        Change(kind=name, subject=subject, before=before, after=states[subject])
        for name, states in later.items()
        for subject, before in kinds.kind(name).read(states).items()
        if (name, subject) not in covered
    ]
