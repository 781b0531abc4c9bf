"""Finding the decisions and proposals that refer to a concept, field, property or the like.

Each kind of change declares what its states refer to (`Kind.references`). Code that renames, retires, retypes
or deletes something asks here, and then updates those decisions, lists them for repair, or refuses.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from django.db.models import QuerySet

from mappings.history import kinds
from mappings.history.kinds import Kind, Moves, Reference, RefType, State
from mappings.models import Change, Decision
from vocabularies.models import Concept

_MOST_NAMED = 3


class Mention(NamedTuple):
    """One reference, with the state that makes it."""

    reference: Reference
    kind: str
    subject: str
    state: State
    decision: int | None = None
    """The id of the history's entry, if the state was read from there."""

    def __str__(self) -> str:
        return kinds.kind(self.kind).name(self.subject)


def concepts(uris: Iterable[str]) -> set[Reference]:
    return {Reference(RefType.CONCEPT, uri) for uri in uris}


def uses(references: Collection[Reference]) -> list[Mention]:
    """All that refers to any of these: what is in force, then what waiting proposals would put in force."""
    return [*uses_in_force(references), *uses_in_proposals(references)]


def uses_in_force(references: Collection[Reference]) -> Iterator[Mention]:
    wanted = set(references)
    for name, kind in _kinds_naming({each.type for each in wanted}):
        states = kind.referring_to(wanted)
        for subject, reference in dict.fromkeys(kind.references(states)):
            if reference in wanted:
                yield Mention(reference, name, subject, states[subject])


def uses_in_proposals(references: Collection[Reference]) -> Iterator[Mention]:
    return uses_in(Change.objects.awaiting(), references)


def uses_in(changes: QuerySet[Change], references: Collection[Reference]) -> Iterator[Mention]:
    """Where the states that these changes leave refer to any of the references."""
    wanted = set(references)
    found = _all_in(changes, {each.type for each in wanted}, wanted)
    return (use for use in found if use.reference in wanted)


def without_named(some: QuerySet[Concept]) -> QuerySet[Concept]:
    """Exclude the concepts that `uses` would find something for, without listing their URIs."""
    for _, kind in _kinds_naming({RefType.CONCEPT}):
        some = kind.without_named(some)
    proposed = (use.reference for use in _all_in(Change.objects.awaiting(), {RefType.CONCEPT}))
    return some.exclude(uri__in=kinds.names_of(RefType.CONCEPT, proposed))


def redirected(moves: Moves, note: str = "", *, merging: bool = False) -> dict[str, dict[str, State]]:
    """The edits, by kind, that make all that is in force name other concepts in place of some.

    `moves` gives the URIs that take the place of each URI. A rule that is left with none ignores its value,
    for the reason in `note`. When `merging`, the caller sees to the concepts themselves.
    """
    naming: dict[str, dict[str, State]] = defaultdict(dict)
    for use in uses_in_force(concepts(moves)):
        naming[use.kind][use.subject] = use.state
    edits: dict[str, dict[str, State]] = {}
    for name, kind in _kinds_naming({RefType.CONCEPT}):
        if moves and not (merging and name == "concept"):
            states = kind.redirect(naming[name], moves, note) if name in naming else {}
            edits[name] = dict(kind.keep_links(states, moves)) if merging else states
    return {name: states for name, states in edits.items() if states}


def rename_fields(names: Mapping[str, str]) -> None:
    """Have the history, proposals included, call fields by their new names, so that each entry still applies.

    `names` gives the new name for each old one, both as the field's own table has it: `@SOURCE:FIELD`.
    """
    for name, kind in _kinds_naming({RefType.FIELD}):
        moved = [
            Change(pk=pk, subject=new)
            for pk, subject in Change.objects.filter(kind=name).values_list("id", "subject").iterator(2000)
            if (new := kind.with_fields_renamed(subject, names)) != subject
        ]
        Change.objects.bulk_update(moved, ["subject"], batch_size=500)


def in_words(found: Iterable[Mention]) -> str:
    """For a refusal: `proposals (12: Approve “maps”) and rules (ocr, gis)`."""
    groups: dict[str, dict[str, None]] = defaultdict(dict)
    proposals = set()
    for use in found:
        if use.decision:
            proposals.add(use.decision)
        else:
            plural, example = kinds.kind(use.kind).example(use.subject, use.state)
            groups[plural][example] = None
    for proposal in Decision.objects.filter(pk__in=sorted(proposals)[: _MOST_NAMED + 1]).order_by("id"):
        groups["proposals"][f"{proposal.pk}: {proposal}"] = None
    return " and ".join(
        f"{plural} ({', '.join([*examples][:_MOST_NAMED] + ['…'] * (len(examples) > _MOST_NAMED))})"
        for plural, examples in sorted(groups.items())
    )


def _all_in(
    changes: QuerySet[Change], types: set[RefType], wanted: Collection[Reference] = ()
) -> Iterator[Mention]:
    for name, kind in _kinds_naming(types):
        own = kind.mentioning(changes.filter(kind=name), wanted) if wanted else changes.filter(kind=name)
        rows = own.order_by("decision_id").values_list("decision", "subject", "after")
        for decision, group in groupby(rows.iterator(2000), itemgetter(0)):
            states = {subject: state for _, subject, state in group if state is not None}
            for subject, reference in dict.fromkeys(kind.references(states)):
                yield Mention(reference, name, subject, states[subject], decision)


def _kinds_naming(types: set[RefType]) -> Iterator[tuple[str, Kind]]:
    for name in kinds.names():
        if types & (kind := kinds.kind(name)).depends_on:
            yield name, kind
