"""One edit of many records, as one decision. Each record gets the correction that its own page would give."""

import json
from array import array
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from hashlib import blake2b
from heapq import nsmallest
from typing import NamedTuple

from curation.edits.holdings import NOTHING, Holdings, Texts
from curation.records.corrections import canonical, checked_values, property_named, typed
from curation.records.override_changes import KIND, subjects_of
from ingest.graph.overrides import Aspect
from ingest.graph.part import Part
from kgportal.db.bulk import JsonText
from kgportal.errors import ConflictError, PortalError
from kgportal.garbage import seldom_collecting
from kgportal.models import Project, User
from kgportal.wording import counted
from mappings.decisions.wording import listing
from mappings.history.kinds import State
from mappings.history.log import decide
from mappings.models import Decision, Property
from vocabularies.lookup import find_concepts
from vocabularies.models import Concept

MOST_RECORDS = 250_000
EXAMPLES = 10


class Action(NamedTuple):
    label: str
    summary: str
    needs: tuple[str, ...] = ()
    """The fields of an `Edit` that it must have. It may have no others."""


ACTIONS = {
    "add": Action("Add a value", "Add {values} to {property} of {records}", ("property", "values")),
    "replace": Action(
        "Replace a value",
        "Replace {old} with {values} in {property} of {records}",
        ("property", "old", "values"),
    ),
    "remove": Action("Remove a value", "Remove {old} from {property} of {records}", ("property", "old")),
    "set": Action("Replace all values", "Set {property} of {records} to {values}", ("property", "values")),
    "clear": Action("Remove all values", "Clear {property} of {records}", ("property",)),
    "hide": Action("Hide the records", "Hide {records}"),
    "show": Action("Show them again", "Show {records} again"),
}
_NOUNS = {"property": "a property", "old": "the value to take out", "values": "a new value"}


class Edit(NamedTuple):
    action: str
    property: str = ""
    values: Sequence[str] = ()
    """Texts, or references to concepts."""
    old: Sequence[str] = ()
    """Those to replace or remove."""


class Example(NamedTuple):
    id: str
    name: str
    before: list[str]
    after: list[str]


@dataclass
class Preview:
    summary: str
    selected: int
    changes: Mapping[str, tuple[Texts, Texts]]
    """By a record's id, in order: what it has and what it would have."""
    unfit: int = 0
    """How many are of a type that does not have the property."""
    states: dict[str, State] = field(default_factory=dict)
    values: tuple[list[str], ...] = ()
    """The edit's new and old ones, which its summary may abridge."""

    @property
    def changed(self) -> int:
        return len(self.changes)

    @property
    def unchanged(self) -> int:
        return self.selected - self.changed - self.unfit

    @property
    def version(self) -> str:
        """Differs if the edit does, or the records that it changes, or what they have."""
        # A sum needs no sorting, and few texts differ.
        number = cache(lambda text: int.from_bytes(blake2b(text.encode(), digest_size=6).digest()))
        had = array("Q", [sum(map(number, before)) % 2**64 for before, _ in self.changes.values()])
        about = "\0".join([str((self.summary, self.values)), *self.changes])
        return blake2b(about.encode() + had.tobytes(), digest_size=8).hexdigest()

    def examples(self) -> list[Example]:
        """The first record of each different change, then the first of the others."""
        first = nsmallest(100 * EXAMPLES, self.changes)
        varied = {self.changes[id]: id for id in reversed(first)}
        ids = list(dict.fromkeys([*sorted(varied.values()), *first]))[:EXAMPLES]
        uris = {text for id in ids for side in self.changes[id] for text in side}
        labels = dict(Concept.objects.filter(uri__in=uris).values_list("uri", "label"))
        nodes = Part(ids).by_id
        sides = ([sorted(labels.get(text, text) for text in side) for side in self.changes[id]] for id in ids)
        return [Example(id, nodes[id].name, *own) for id, own in zip(ids, sides, strict=True)]


def require_few(count: int) -> None:
    if count > MOST_RECORDS:
        raise PortalError(f"One edit takes up to {MOST_RECORDS:,} records, not {count:,}. Narrow the filter.")


def preview(ids: Collection[str], edit: Edit) -> Preview:
    """What an edit would do to the records that these ids are part of."""
    if not (action := ACTIONS.get(edit.action)):
        raise PortalError(f"'{edit.action}' is no bulk edit. They are: {', '.join(ACTIONS)}.")
    for name, noun in _NOUNS.items():
        if bool(getattr(edit, name)) != (name in action.needs):
            raise PortalError(
                f"'{edit.action}' {'needs' if name in action.needs else 'does not go with'} {noun}."
            )
    require_few(len(ids))
    with seldom_collecting():
        return _of_values(ids, edit) if edit.property else _of_hiding(ids, edit.action)


@seldom_collecting()
def edit_records(
    user: User | None, ids: Collection[str], edit: Edit, note: str = "", seen: str = ""
) -> Decision:
    """`seen` is the `version` of a preview. With it, nothing is done that the preview did not show."""
    with Project.lock():
        planned = preview(ids, edit)
        if seen and seen != planned.version:
            raise ConflictError(
                "The edit or its records have changed since the preview, so nothing was applied."
            )
        if not planned.changes:
            raise ConflictError("This would change none of the records.")
        return decide(user, "bulk edit", planned.summary, {KIND: planned.states}, note)


def _of_hiding(ids: Collection[str], action: str) -> Preview:
    part, hiding = Part(ids), action == "hide"
    leads = set(map(part.merges.lead, part.fusion.store.node_ids(part.ids)))
    _require_all(part.merges.lead(id) for id in ids if part.merges.lead(id) not in leads)
    hidden = set(map(part.merges.lead, part.fusion.overrides.hidden_among(part.ids)))
    sides = frozenset(["shown"]), frozenset(["hidden"])
    changes = dict.fromkeys(
        sorted(leads - hidden if hiding else hidden), sides if hiding else (sides[1], sides[0])
    )
    subject, spelled = subjects_of(Aspect.HIDDEN), cache(lambda lead: JsonText(json.dumps({"with": lead})))
    states = {
        subject(id): spelled(lead if lead in part.merges.others else "") if hiding else None
        for lead in changes
        for id in part.merges.group(lead)
    }
    summary = ACTIONS[action].summary.format(records=counted(len(changes), "record"))
    return Preview(summary, len(leads), changes, states=states)


def _of_values(ids: Collection[str], edit: Edit) -> Preview:
    property = property_named(edit.property)
    new, old = checked_values(property, edit.values), _taken_out(property, edit.old)
    if edit.values and not new:
        raise PortalError(f"'{edit.action}' needs {_NOUNS['values']}.")
    holdings = Holdings(ids, property)
    types, shown = holdings.types, holdings.shown
    _require_all(id for id in ids if id not in types and holdings.merges.lead(id) not in types)
    adding, removing = frozenset(new), frozenset(old)

    @cache
    def change_of(before: Texts) -> tuple[Texts, Texts] | None:
        after = _edited(before, edit.action, adding, removing, property.many)
        return None if after == before else (before, after)

    changes, unfit = {}, 0
    for id in sorted(types):
        if not (change := change_of(shown.get(id, NOTHING))):
            continue
        if holdings.takes(id):
            changes[id] = change
        else:
            unfit += 1
    summary = ACTIONS[edit.action].summary.format(
        values=listing(list(new.values())) if new else "",
        old=listing(list(dict.fromkeys(old.values()))) if old else "",
        property=property.name,
        records=counted(len(changes), "record"),
    )
    states = holdings.correcting({id: after for id, (_, after) in changes.items()})
    return Preview(summary, len(holdings.types), changes, unfit, states, (sorted(new), sorted(old)))


def _edited(shown: Texts, action: str, new: Texts, old: Texts, many: bool) -> Texts:
    if action == "add":
        # A single value is only filled in. Overwriting is what `set` is for.
        return shown | new if many else shown or new
    if action in ("set", "clear"):
        return new
    return shown if shown.isdisjoint(old) else shown - old | new


def _taken_out(property: Property, given: Sequence[str]) -> dict[str, str]:
    """Like `checked_values`, for what records may have although it could not be given to them now."""
    if not property.takes_concepts:
        spellings = {each: typed(text) for text in given for each in (text, typed(text))}
        for text in map(typed, given):
            with suppress(PortalError):
                spellings |= dict.fromkeys(canonical(property, [text], ()), text)
        return spellings
    labels = {}
    for found in find_concepts(given, list(property.vocabularies.values_list("id", flat=True))).values():
        if isinstance(found, str):
            raise PortalError(found)
        labels[found.uri] = found.label
    return labels


def _require_all(missing: Iterable[str]) -> None:
    if ids := sorted(missing):
        raise PortalError(f"No record has the id {listing(ids)}.")
