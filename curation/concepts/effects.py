"""What a planned decision on concepts would do, for a preview."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from kgportal.db.bulk import each_of
from mappings.history.concepts import Concepts
from mappings.history.optimistic_lock import version_of
from mappings.models import Link
from mappings.own_concepts.draft import Draft
from mappings.resolution.usage import rows_holding
from vocabularies.concept_states import State
from vocabularies.skos.data import LINKS, ConceptData
from vocabularies.skos.sheet_cells import BROADER, KEY, Cells, cells_of, heading_of, in_order
from vocabularies.storage import FIELDS, keys_of


class Difference(NamedTuple):
    column: str
    was: list[str]
    now: list[str]
    """As `was`, only the texts that differ."""


class ChangedConcept(NamedTuple):
    uri: str
    label: str
    change: str
    """`added`, `changed` or `removed`."""
    differences: list[Difference]


@dataclass(frozen=True)
class Effects:
    concepts: list[ChangedConcept]
    moving: int
    """The uses of concepts that others take the place of."""
    unlinked: int
    """The uses of concepts that are retired with no replacement, and of labels and codes that go."""
    rules: int
    corrections: int
    fingerprint: str
    """Changes if the decision would be another."""

    @property
    def counts(self) -> dict[str, int]:
        changes = [each.change for each in self.concepts]
        return {change: changes.count(change) for change in ("added", "changed", "removed")}


def effects_of(draft: Draft) -> Effects:
    edits, stored = draft.edits(), Concepts().read(draft.changed)
    changed = {uri: state for uri, state in draft.changed.items() if state != stored.get(uri)}
    cells = {uri: (_cells(uri, stored.get(uri)), _cells(uri, state)) for uri, state in changed.items()}
    draft.load(
        uri
        for old, new in cells.values()
        for slot in old.keys() | new.keys()
        if slot == BROADER or slot[0] in LINKS
        for uri in set(old.get(slot, ())) ^ set(new.get(slot, ()))
    )
    concepts = [
        ChangedConcept(
            uri,
            (stored.get(uri) or state or {})["label"],
            "removed" if state is None else "changed" if uri in stored else "added",
            _differences(draft, *cells[uri]) if state else [],
        )
        for uri, state in changed.items()
    ]
    replaced = {uri for uri, goals in draft.moves.items() if goals}
    retired = {
        uri
        for uri, state in changed.items()
        if uri in stored and not stored[uri]["deprecated"] and (state is None or state["deprecated"])
    }
    return Effects(
        sorted(concepts, key=lambda each: (each.uri not in retired, each.label.casefold())),
        sum(draft.concepts[uri].uses for uri in replaced if uri in stored),
        sum(draft.concepts[uri].uses for uri in retired - replaced) + _uses_of_lost_texts(stored, changed),
        len(edits.get("rule", ())),
        len(edits.get("record", ())),
        version_of(edits),
    )


def _uses_of_lost_texts(before: Mapping[str, State | None], after: Mapping[str, State | None]) -> int:
    """Of the values that found a concept, which stays, by a label or code that it loses."""
    lost = {
        uri: keys
        for uri, new in after.items()
        if (old := before.get(uri)) and new and not new["deprecated"]
        if (keys := keys_of([_data(uri, old)]) - keys_of([_data(uri, new)]))
    }
    links = Link.objects.filter(concept__uri__in=each_of(lost), term__rule=None)
    terms = defaultdict(list)
    for uri, key, term in links.values_list("concept__uri", "term__key", "term"):
        if key in lost[uri]:
            terms[uri].append(term)
    return rows_holding(terms).total()


def _data(uri: str, state: State) -> ConceptData:
    return ConceptData(uri, **{name: state[name] for name in (*FIELDS, "broader")})


def _cells(uri: str, state: State | None) -> Cells:
    return cells_of(_data(uri, state)) if state else {}


def _differences(draft: Draft, old: Cells, new: Cells) -> list[Difference]:
    found = []
    for slot in in_order((old.keys() | new.keys()) - {KEY}):
        was, now = set(old.get(slot, ())), set(new.get(slot, ()))
        if was != now:
            named = draft.labels if slot == BROADER or slot[0] in LINKS else list
            found.append(
                Difference(
                    heading_of(slot).removeprefix("kgportal:"),
                    named(sorted(was - now)),
                    named(sorted(now - was)),
                )
            )
    return found
