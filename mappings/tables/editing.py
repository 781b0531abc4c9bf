"""Changing a table. Each edit is a decision: it shows on every record at once, and can be undone."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from django.db.models import Max

from kgportal.models import Project, User
from mappings.decisions.wording import listing
from mappings.history.recording import record
from mappings.models import Decision, Rule, Table
from mappings.tables.entries import Entries, Entry, entries_in


@dataclass(frozen=True)
class Difference:
    """What applying entries to a table would do, by subject."""

    added: dict[str, Entry]
    changed: dict[str, tuple[Entry, Entry]]
    removed: dict[str, Entry]
    unchanged: int

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed)

    def __str__(self) -> str:
        return f"{len(self.added):,} added, {len(self.changed):,} changed, {len(self.removed):,} removed"


def difference(table: Table, entries: Iterable[Entry], *, whole: bool) -> Difference:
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
    user: User | None, table: Table, entries: Iterable[Entry], *, whole: bool, note: str = ""
) -> Decision | None:
    with Project.lock():
        found = difference(table, entries, whole=whole)
        edits = dict.fromkeys(found.removed)
        edits |= {subject: entry.state() for subject, entry in found.added.items()}
        edits |= {subject: entry.state() for subject, (_, entry) in found.changed.items()}
        return record(user, "import", f"Import into table {table}: {found}", {"rule": edits}, note)


def edit(
    user: User | None,
    table: Table,
    put: Collection[Entry] = (),
    remove: Collection[Entry] = (),
    note: str = "",
) -> Decision | None:
    """Add or replace some entries and remove others."""
    with Project.lock():
        edits = dict.fromkeys(entry.subject(table) for entry in remove)
        edits |= {entry.subject(table): entry.state() for entry in _placed(table, put)}
        values = listing([entry.value for entry in put or remove]) if edits else ""
        summary = f"Set {values} in table {table}" if put else f"Remove {values} from table {table}"
        return record(user, "edit", summary, {"rule": edits}, note)


def _placed(table: Table, entries: Iterable[Entry]) -> list[Entry]:
    """A pattern that the table has keeps its place, and a new one goes last."""
    entries = list(entries)
    patterns = [entry.subject(table) for entry in entries if entry.match == Rule.Match.PATTERN]
    if not patterns:
        return entries
    last = table.rules.aggregate(last=Max("position"))["last"] or 0
    positions = {subject: last + number for number, subject in enumerate(patterns, 1)}
    positions |= {subject: state["position"] for subject, state in Entries().read(patterns).items()}
    return [replace(entry, position=positions.get(entry.subject(table), 0)) for entry in entries]
