"""A table's entries, as a kind of change in the history. An entry is all the rules for one value."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

from django.db.models import Exists, OuterRef, QuerySet

from kgportal.db import bulk
from kgportal.errors import PortalError
from kgportal.text import clean, key_of, spelling_of
from mappings.history.kinds import Kind, Moves, Reference, RefType, State, kind, names_of, subject_of
from mappings.language.patterns import rule_pattern
from mappings.models import Change, Decision, Property, Rule, Table, Term
from mappings.models.terms import LONGEST_TERM
from mappings.resolution.refresh import refresh, refresh_table
from vocabularies.models import Concept


@dataclass(frozen=True)
class TableEntry:
    """The rules of a table that share `match` and `lookup`: one for each concept that the value maps to."""

    value: str
    match: str = Rule.Match.KEY.value
    targets: tuple[tuple[str | None, str], ...] = ((None, ""),)
    """A concept's URI and a note for each rule; the URI is None where the value is ignored."""
    position: int = 0
    replacement: str = ""

    @classmethod
    def of(
        cls,
        value: str,
        match: str,
        concepts: Iterable[str],
        note: str = "",
        position: int = 0,
        replacement: str = "",
    ) -> Self:
        """An entry that maps a value to concepts, or replaces it by text or, given neither, ignores it."""
        value = clean(value)
        if not value:
            raise PortalError("A rule needs a value.")
        if len(value.encode()) > LONGEST_TERM:
            raise PortalError(f"The value '{value[:40]}…' is longer than {LONGEST_TERM} bytes.")
        if match == Rule.Match.PATTERN:
            rule_pattern(value)
        targets = tuple((uri, note) for uri in dict.fromkeys(concepts))
        if targets and clean(replacement):
            raise PortalError(f"'{value}' has both a concept and a replacement. Keep one of the two.")
        return cls(value, str(match), targets or ((None, note),), position, clean(replacement))

    @property
    def action(self) -> str:
        if self.concepts:
            return Rule.Action.MAP.value
        return Rule.Action.REPLACE.value if self.replacement else Rule.Action.IGNORE.value

    @property
    def lookup(self) -> str:
        return spelling_of(self.value) if self.match == Rule.Match.KEY else self.value

    @property
    def concepts(self) -> list[str]:
        return [uri for uri, _ in self.targets if uri]

    def subject(self, table: Table) -> str:
        return subject_of(table.name, self.match, self.lookup)

    def state(self) -> State:
        rows = [{"concept": uri, "note": note} for uri, note in self.targets]
        replacing = {"replacement": self.replacement} if self.replacement else {}
        return {"value": self.value, "rows": rows, "position": self.position, **replacing}

    @classmethod
    def from_state(cls, subject: str, state: State) -> Self:
        targets = tuple((row["concept"], row["note"]) for row in state["rows"])
        return cls(
            state["value"], json.loads(subject)[1], targets, state["position"], state.get("replacement", "")
        )


def concepts_in(state: State) -> list[str]:
    """The URIs that an entry's state maps to."""
    return [row["concept"] for row in state["rows"] if row["concept"]] if state else []


def entries_of(rules: Iterable[Rule]) -> dict[str, TableEntry]:
    """Rules, with their table and concept selected and in the order of their ids, grouped by subject."""
    grouped = defaultdict(list)
    for rule in rules:
        grouped[subject_of(rule.table.name, rule.match, rule.lookup)].append(rule)
    return {
        subject: TableEntry(
            rows[0].value,
            rows[0].match,
            tuple((row.concept.uri if row.concept else None, row.note) for row in rows),
            rows[0].position,
            rows[0].replacement,
        )
        for subject, rows in grouped.items()
    }


def entries_in(table: Table) -> dict[str, TableEntry]:
    return entries_of(table.rules.select_related("concept").order_by("id"))


def table_named(name: str) -> Table:
    """The table of that name, made if there is none."""
    if name.startswith("@"):
        if property := Property.objects.filter(name=name[1:]).first():
            return Table.of(property)
        if ":" not in name:  # Nor is it a single field's.
            raise PortalError(f"There is no property '{name[1:]}' for the table '{name}' to belong to.")
        Table.check_length(name)
    return Table.objects.get_or_create(name=name)[0]


class TableEntries(Kind):
    """The subject is a JSON list: the table's name, the way of matching, and the lookup."""

    depends_on = frozenset({RefType.CONCEPT, RefType.FIELD, RefType.TABLE, RefType.PROPERTY})

    def read(self, subjects: Collection[str]) -> dict[str, State]:
        entries: dict[str, TableEntry] = {}
        for (table, match), lookups in _grouped(subjects).items():
            rules = Rule.objects.filter(table__name=table, match=match).select_related("table", "concept")
            for some in bulk.batched(lookups):
                entries |= entries_of(rules.filter(lookup__in=some).order_by("id"))
        return {subject: entry.state() for subject, entry in entries.items()}

    def write(self, states: Mapping[str, State], decision: Decision | None) -> None:
        entries = {
            subject: TableEntry.from_state(subject, state) for subject, state in states.items() if state
        }
        concepts = _concept_ids({uri for entry in entries.values() for uri in entry.concepts})
        for (name, match), lookups in _grouped(states).items():
            table = table_named(name)
            for some in bulk.batched(lookups):
                old = table.rules.filter(match=match, lookup__in=some)
                refresh(Term.objects.filter(rule__in=old))
                old.delete()
            rows = (
                (entry.value, lookup, Rule.key_for(match, lookup), entry.position, *outcome)
                for lookup in lookups
                if (entry := entries.get(subject_of(name, match, lookup)))
                for outcome in _outcomes(entry, concepts)
            )
            fields = ("value", "lookup", "key", "position", "action", "concept", "replacement", "note")
            bulk.insert_with_defaults(Rule, fields, rows, table=table, match=match, decision=decision)
            refresh_table(table, None if match == Rule.Match.PATTERN else {key_of(each) for each in lookups})

    def name(self, subject: str) -> str:
        table, match, lookup = json.loads(subject)
        return f"the {match} rule for “{lookup}” in table {table}"

    def describe(self, state: State) -> str:
        if state is None:
            return "no rule"
        if "replacement" in state:
            return f"replace by “{state['replacement']}”"
        return ", ".join(row["concept"] or "ignore" for row in state["rows"])

    def references(self, states: Mapping[str, State]) -> Iterator[tuple[str, Reference]]:
        for subject, state in states.items():
            if (table := json.loads(subject)[0]).startswith("@"):
                # A property's name may hold a colon too, so `@a:b` may be a property's table or a field's.
                yield subject, Reference(RefType.PROPERTY, table[1:])
                if ":" in table:
                    yield subject, Reference(RefType.FIELD, table)
            else:
                yield subject, Reference(RefType.TABLE, table)
            yield from ((subject, Reference(RefType.CONCEPT, uri)) for uri in concepts_in(state))

    def referring_to(self, references: Collection[Reference]) -> dict[str, State]:
        tables = names_of(RefType.FIELD, references) | names_of(RefType.TABLE, references)
        tables |= {f"@{name}" for name in names_of(RefType.PROPERTY, references)}
        rows = Rule.objects.values_list("table__name", "match", "lookup")
        found = set(rows.filter(table__name__in=tables))
        for some in bulk.batched(names_of(RefType.CONCEPT, references)):
            found.update(rows.filter(concept__uri__in=some))
        return self.read([subject_of(*row) for row in sorted(found)])

    def without_named(self, concepts: QuerySet[Concept]) -> QuerySet[Concept]:
        return concepts.exclude(Exists(Rule.objects.filter(concept=OuterRef("pk"))))

    def redirect(self, states: Mapping[str, State], moves: Moves, note: str) -> dict[str, State]:
        moved = {}
        for subject, state in states.items():
            entry = TableEntry.from_state(subject, state)
            rows: dict[str | None, str] = {}
            for old, said in entry.targets:
                rows |= dict.fromkeys(moves.get(old or "", [old]), said)
            moved[subject] = replace(entry, targets=tuple(rows.items()) or ((None, note),)).state()
        return moved

    def with_fields_renamed(self, subject: str, names: Mapping[str, str]) -> str:
        table, match, lookup = json.loads(subject)
        return subject_of(names[table], match, lookup) if table in names else subject

    def example(self, subject: str, state: State) -> tuple[str, str]:
        return "rules", state["value"]

    def usage(self, subject: str, state: State, thing: str) -> str:
        return f"maps values to {thing}"


def _outcomes(entry: TableEntry, concepts: dict[str | None, int]) -> Iterator[tuple[object, ...]]:
    """The action, concept id, replacement and note of each of the entry's rules."""
    for uri, note in entry.targets:
        yield (
            entry.action if uri or entry.replacement else "ignore",
            concepts.get(uri),
            entry.replacement,
            note,
        )


def _grouped(subjects: Iterable[str]) -> dict[tuple[str, str], list[str]]:
    grouped = defaultdict(list)
    for table, match, lookup in map(json.loads, subjects):
        grouped[table, match].append(lookup)
    return grouped


def _concept_ids(uris: set[str]) -> dict[str | None, int]:
    ids: dict[str | None, int] = {}
    for some in bulk.batched(uris):
        ids |= Concept.objects.filter(uri__in=some).values_list("uri", "id")
    for some in bulk.batched(uris - ids.keys()):
        # An undo may bring back a rule whose candidate was cleared while no rule named it.
        changes = Change.objects.filter(kind="unused candidate", subject__in=some)
        kind("unused candidate").write({each.subject: each.before for each in changes if each.before}, None)
        ids |= Concept.objects.filter(uri__in=some).values_list("uri", "id")
    if unknown := uris - ids.keys():
        raise PortalError(f"There is no concept {min(unknown)}.")
    return ids
