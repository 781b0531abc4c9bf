"""Changing a table. Each edit is a decision: it shows on every record at once, and can be undone."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from django.db.models import Max

from kgportal.errors import ConflictError
from kgportal.models import Project, User
from mappings.decisions.candidates import targets
from mappings.decisions.wording import listing
from mappings.history import optimistic_lock
from mappings.history.kinds import State
from mappings.history.log import decide_if_changed
from mappings.history.table_entries import TableEntries, TableEntry, entries_in, entries_of
from mappings.models import Change, Decision, Rule, Table
from mappings.tables.preview import preview


@dataclass(frozen=True)
class Difference:
    """What applying entries to a table would do, by subject."""

    added: dict[str, TableEntry]
    changed: dict[str, tuple[TableEntry, TableEntry]]
    removed: dict[str, TableEntry]
    unchanged: int

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed)

    def __str__(self) -> str:
        return f"{len(self.added):,} added, {len(self.changed):,} changed, {len(self.removed):,} removed"

    def changes(self) -> Iterator[Change]:
        """Unsaved, with what they would lose first."""
        for subject, entry in self.removed.items():
            yield Change(kind="rule", subject=subject, before=entry.state())
        for subject, (old, new) in self.changed.items():
            yield Change(kind="rule", subject=subject, before=old.state(), after=new.state())
        for subject, entry in self.added.items():
            yield Change(kind="rule", subject=subject, after=entry.state())

    @property
    def version(self) -> str:
        """Tells whether this is still what a curator was shown."""
        return optimistic_lock.version_of(
            sorted([each.subject, each.before, each.after] for each in self.changes())
        )


def difference(table: Table, entries: Iterable[TableEntry], *, whole: bool) -> Difference:
    """With `whole`, the entries are all that the table is to hold; otherwise they join it."""
    old = entries_in(table)
    new = {entry.subject(table): entry for entry in (entries if whole else _placed(table, entries))}
    changed = {each: (old[each], new[each]) for each in new if each in old and old[each] != new[each]}
    return Difference(
        added={subject: entry for subject, entry in new.items() if subject not in old},
        changed=changed,
        removed={subject: entry for subject, entry in old.items() if whole and subject not in new},
        unchanged=len(old.keys() & new.keys()) - len(changed),
    )


def import_entries(
    user: User | None,
    table: Table,
    entries: Iterable[TableEntry],
    *,
    whole: bool,
    note: str = "",
    seen: str | None = None,
) -> Decision | None:
    """`seen` is the version of the difference that the user agreed to."""
    with Project.lock():
        found = difference(table, entries, whole=whole)
        if seen is not None and seen != found.version:
            raise ConflictError(f"Somebody changed the table {table} since this summary was made.")
        edits = {change.subject: change.after for change in found.changes()}
        return decide_if_changed(user, "import", f"Import into table {table}: {found}", {"rule": edits}, note)


def edit(
    user: User | None,
    table: Table,
    put: Collection[TableEntry] = (),
    remove: Collection[TableEntry] = (),
    note: str = "",
) -> Decision | None:
    """Add or replace some entries and remove others."""
    with Project.lock():
        edits = dict.fromkeys(entry.subject(table) for entry in remove)
        edits |= {entry.subject(table): entry.state() for entry in _placed(table, put)}
        values = listing([entry.value for entry in put or remove]) if edits else ""
        summary = f"Set {values} in table {table}" if put else f"Remove {values} from table {table}"
        return decide_if_changed(user, "edit", summary, {"rule": edits}, note)


def keeping_places(table: Table, entries: list[TableEntry]) -> list[TableEntry]:
    """Keep the patterns' stored positions if a file lists them in the same order, so that is no change."""
    listed = [entry.value for entry in entries if entry.match == Rule.Match.PATTERN]
    kept = [entry.value for entry in patterns_in(table) if entry.value in listed]
    return _placed(table, entries) if listed[: len(kept)] == kept else entries


def patterns_in(table: Table) -> list[TableEntry]:
    rules = Rule.objects.filter(table__name=table.name, match=Rule.Match.PATTERN)
    return list(entries_of(rules.select_related("table", "concept").order_by("position", "id")).values())


def move_pattern(user: User | None, table: Table, pattern: str, *, up: bool) -> Decision | None:
    with Project.lock():
        entries = patterns_in(table)
        place = next((index for index, entry in enumerate(entries) if entry.value == pattern), None)
        if place is None:
            raise ConflictError(f"The table {table} no longer has the pattern '{pattern}'.")
        if not 0 <= (other := place + (-1 if up else 1)) < len(entries):
            return None
        pair = entries[place], entries[other]
        edits = {
            entry.subject(table): replace(entry, position=neighbour.position).state()
            for entry, neighbour in (pair, pair[::-1])
        }
        summary = f"Try {listing([pattern])} {'before' if up else 'after'} {listing([pair[1].value])}"
        return decide_if_changed(user, "edit", f"{summary} in table {table}", {"rule": edits})


def stored(table: Table, entry: TableEntry) -> TableEntry | None:
    """The table's current entry with the same match type and lookup, if any."""
    subject = entry.subject(table)
    state = TableEntries().read([subject]).get(subject)
    return TableEntry.from_state(subject, state) if state else None


def version_of(entry: TableEntry | None) -> str:
    """An entry's version, for optimistic locking; empty for no entry."""
    return optimistic_lock.version_of(entry and replace(entry, position=0).state())


def put_entry(
    user: User | None,
    table: Table,
    entry: TableEntry,
    seen: str,
    note: str = "",
    instead_of: TableEntry | None = None,
) -> Decision | None:
    """Save one entry, unless the one that it takes the place of is no longer at the version `seen`."""
    with Project.lock():
        old = _as_seen(table, instead_of or entry, seen)
        edits: dict[str, State] = {}
        if instead_of and instead_of.subject(table) != entry.subject(table):
            _as_seen(table, entry, "")
            edits[instead_of.subject(table)] = None
        if old and old.match == entry.match:
            entry = replace(entry, position=old.position)
        else:
            [entry] = _placed(table, [entry])
        edits[entry.subject(table)] = entry.state()
        summary = f"{_in_words(entry)} in table {table}"
        if entry.match == Rule.Match.PATTERN and (reach := preview(table, entry, old)).shadowed:
            summary += "" if reach.values else ", where earlier rules answer for all that it covers so far"
        return decide_if_changed(user, "edit", summary, {"rule": edits}, note)


def remove_entry(
    user: User | None, table: Table, entry: TableEntry, seen: str, note: str = ""
) -> Decision | None:
    with Project.lock():
        _as_seen(table, entry, seen)
        return edit(user, table, remove=[entry], note=note)


def _as_seen(table: Table, entry: TableEntry, seen: str) -> TableEntry | None:
    now = stored(table, entry)
    if version_of(now) == seen:
        return now
    how = optimistic_lock.last_change([entry.subject(table)], "rule")
    what = "no longer has the rule" if now is None else "has another rule" if seen else "already has a rule"
    raise ConflictError(f"The table {table} {what} for '{entry.value}'.{how} Nothing was overwritten.")


def _in_words(entry: TableEntry) -> str:
    value = listing([entry.value])
    if entry.replacement:
        return f"Replace {value} by {listing([entry.replacement])}"
    if not entry.concepts:
        return f"Ignore {value}"
    return f"Map {value} to {listing(targets(entry.concepts))}"


def _placed(table: Table, entries: Iterable[TableEntry]) -> list[TableEntry]:
    """A pattern that the table has keeps its place, and a new one goes last."""
    entries = list(entries)
    patterns = [entry.subject(table) for entry in entries if entry.match == Rule.Match.PATTERN]
    if not patterns:
        return entries
    stored = Rule.objects.filter(table__name=table.name, match=Rule.Match.PATTERN)
    last = stored.aggregate(last=Max("position", default=0))["last"]
    positions = {subject: last + number for number, subject in enumerate(patterns, 1)}
    positions |= {subject: state["position"] for subject, state in TableEntries().read(patterns).items()}
    return [replace(entry, position=positions.get(entry.subject(table), 0)) for entry in entries]
