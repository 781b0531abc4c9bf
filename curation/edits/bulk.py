"""One edit of many records, as one decision. Each record gets the correction that its own page would give."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from hashlib import blake2b
from typing import NamedTuple

from curation.edits.holdings import Holdings, Texts, without
from curation.records.corrections import canonical, checked_values, property_named, typed
from curation.records.override_changes import KIND, subjects_of
from ingest.graph.overrides import Aspect
from ingest.graph.part import Part
from kgportal.columnar.engine import literal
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
SAMPLE = 1000
"""The examples are chosen from so many records."""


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
    changed: int
    changes: Mapping[str, tuple[Texts, Texts]]
    """For the first records that it changes, by id: what each has and what it would have."""
    basis: object
    """It differs if the edit does, or the records that it changes, or what they have."""
    states: Callable[[], dict[str, State]]
    unfit: int = 0
    """How many are of a type that does not have the property."""

    @property
    def unchanged(self) -> int:
        return self.selected - self.changed - self.unfit

    @property
    def version(self) -> str:
        return blake2b(repr((self.summary, self.basis)).encode(), digest_size=8).hexdigest()

    def examples(self) -> list[Example]:
        """The first record of each different change, then the first of the others."""
        first = list(self.changes)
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
        if not planned.changed:
            raise ConflictError("This would change none of the records.")
        return decide(user, "bulk edit", planned.summary, {KIND: planned.states()}, note)


def _of_hiding(ids: Collection[str], action: str) -> Preview:
    part, hiding = Part(ids), action == "hide"
    leads = set(map(part.merges.lead, part.fusion.store.node_ids(part.ids)))
    _require_all(part.merges.lead(id) for id in ids if part.merges.lead(id) not in leads)
    hidden = set(map(part.merges.lead, part.fusion.overrides.hidden_among(part.ids)))
    changing = sorted(leads - hidden if hiding else hidden)
    sides = frozenset(["shown"]), frozenset(["hidden"])
    changes = dict.fromkeys(changing[:SAMPLE], sides if hiding else (sides[1], sides[0]))
    subject, spelled = subjects_of(Aspect.HIDDEN), cache(lambda lead: JsonText(json.dumps({"with": lead})))

    def states() -> dict[str, State]:
        return {
            subject(id): spelled(lead if lead in part.merges.others else "") if hiding else None
            for lead in changing
            for id in part.merges.group(lead)
        }

    summary = ACTIONS[action].summary.format(records=counted(len(changing), "record"))
    return Preview(summary, len(leads), len(changing), changes, changing, states)


def _of_values(ids: Collection[str], edit: Edit) -> Preview:
    property = property_named(edit.property)
    new, old = checked_values(property, edit.values), _taken_out(property, edit.old)
    if edit.values and not new:
        raise PortalError(f"'{edit.action}' needs {_NOUNS['values']}.")
    holdings = Holdings(ids, property)
    db, types = holdings.db, holdings.types
    _require_all(id for id in ids if id not in types and holdings.merges.lead(id) not in types)
    gained, dropped = _edited(edit.action, new, old, property.many)
    edited = f"SELECT *, {gained} AS gained, {dropped} AS dropped FROM {holdings.records}"
    differing = db.keep(f"FROM ({edited}) WHERE len(gained) + len(dropped) > 0")
    unfit, changes = (
        db.value(f"SELECT count(*) FROM {differing} WHERE NOT takes"),
        f"(FROM {differing} WHERE takes)",
    )
    had = "hash(n, list_sum(list_transform(shown, lambda text: hash(text))))"
    [(changed, digest)] = db.all(f"SELECT count(*), sum({had}) FROM {changes}")
    first = db.all(f"SELECT n, shown, gained, dropped FROM {changes} ORDER BY n LIMIT {SAMPLE}")
    summary = ACTIONS[edit.action].summary.format(
        values=listing(list(new.values())) if new else "",
        old=listing(list(dict.fromkeys(old.values()))) if old else "",
        property=property.name,
        records=counted(changed, "record"),
    )
    sample = {
        id: (frozenset(had), frozenset(had).difference(lost).union(got)) for id, had, got, lost in first
    }
    basis = sorted(new), sorted(old), digest
    return Preview(summary, len(types), changed, sample, basis, partial(holdings.correcting, changes), unfit)


def _edited(action: str, new: Collection[str], old: Collection[str], many: bool) -> tuple[str, str]:
    """SQL for what the list `shown` gains, and for what it drops."""
    adding, removing, none = (f"[{', '.join(map(literal, each))}]::TEXT[]" for each in (new, old, ()))
    gained = without(adding, "shown")
    if action == "add":
        # A single value is only filled in. Overwriting is what `set` is for.
        return gained if many else f"if(len(shown) > 0, {none}, {adding})", none
    if action in ("set", "clear"):
        return gained, without("shown", adding)
    held = f"list_filter(shown, lambda item: list_contains({removing}, item))"
    return f"if(list_has_any(shown, {removing}), {gained}, {none})", without(held, adding)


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
