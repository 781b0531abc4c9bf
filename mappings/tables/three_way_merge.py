"""Importing a file into a table that others have edited since the file was downloaded.

A download says in each row which version of the table it shows. The history knows what the rules were then,
so an import is a three-way merge: what only the file changed applies, and what only the table changed stands.
"""

import json
from collections.abc import Collection, Iterator
from dataclasses import replace
from hashlib import blake2b
from typing import NamedTuple

from kgportal.errors import ConflictError
from kgportal.models import User
from mappings.history.kinds import State
from mappings.history.log import by_whom
from mappings.history.table_entries import TableEntry, entries_in
from mappings.models import Change, Decision, Rule, Table
from mappings.tables.edits import keeping_places
from mappings.tables.files import VERSION_PATTERN, TableFile

_MOST_NAMED = 20


class MergeResult(NamedTuple):
    entries: list[TableEntry]
    remarks: list[str]
    kept: int = 0
    """How many rules stay as the table has them, since they were edited after the download."""


def version_of_table(table: Table) -> str:
    """Names the table as it is now. Ask before reading its rules."""
    return _version(table, Decision.objects.filter(status=Decision.Status.TAKEN).first())


def merged(
    user: User | None, table: Table, file: TableFile, *, whole: bool, overwrite: bool = False
) -> MergeResult:
    """The entries to import. Unless told to overwrite, it refuses rows that clash with a later edit."""
    entries = {entry.subject(table): entry for entry in file.entries}
    since = None if overwrite else _downloaded_after(table, file.versions)
    if since is None:
        _refuse(table, [] if overwrite else _reversals(user, table, entries))
        return MergeResult(keeping_places(table, file.entries), file.remarks)

    now, edits = entries_in(table), _edits_since(user, table, since)
    clashes, kept = [], 0
    for subject, (before, last) in edits.items():
        then = TableEntry.from_state(subject, before) if before else None
        mine, theirs = entries.get(subject), now.get(subject)
        if _same(theirs, then) or _same(theirs, mine) or (mine is None and not whole):
            continue
        if not _same(mine, then):
            clashes.append(last)
            continue
        kept += 1
        if theirs:
            entries[subject] = theirs
        else:
            del entries[subject]
    _refuse(table, clashes)
    result = list(entries.values())
    if any(_place(before) != _place(last.after) for before, last in edits.values()):
        places = {subject: each.position for subject, each in now.items() if each.match == Rule.Match.PATTERN}
        result.sort(key=lambda entry: places.get(entry.subject(table), float("inf")))
    return MergeResult(keeping_places(table, result), file.remarks, kept)


def _version(table: Table, last: Decision | None) -> str:
    """The digest keeps another table's or another portal's version from passing for this one's."""
    digest = blake2b(f"{table.name}{last.uuid if last else ''}".encode(), digest_size=4).hexdigest()
    return f"v{last.pk if last else 0}-{digest}"


def _downloaded_after(table: Table, versions: Collection[str]) -> int | None:
    """The id of the last decision that all of a file's rows know of; None if the file does not say."""
    ids = {each: int(found[1]) for each in versions if (found := VERSION_PATTERN.fullmatch(each))}
    decisions = Decision.objects.in_bulk(ids.values())
    return min((pk for each, pk in ids.items() if each == _version(table, decisions.get(pk))), default=None)


def _changes(table: Table, since: int = 0) -> Iterator[Change]:
    prefix = json.dumps([table.name], ensure_ascii=False).removesuffix("]") + ","
    changes = Change.objects.filter(kind="rule", decision__status=Decision.Status.TAKEN, decision__gt=since)
    found = changes.filter(subject__startswith=prefix).select_related("decision").order_by("decision_id")
    # SQLite compares the start in any letter case.
    return (change for change in found.iterator(2000) if change.subject.startswith(prefix))


def _edits_since(user: User | None, table: Table, since: int) -> dict[str, tuple[State, Change]]:
    """By subject: the state that the file started from, and the latest change."""
    edits: dict[str, tuple[State, Change]] = {}
    for change in _changes(table, since):
        if change.decision.action == "import" and change.decision.user_id == (user and user.pk):
            # Someone who imports their file again and again builds on what they imported last.
            edits.pop(change.subject, None)
        else:
            edits[change.subject] = edits.get(change.subject, (change.before,))[0], change
    return edits


def _reversals(user: User | None, table: Table, entries: dict[str, TableEntry]) -> list[Change]:
    """For a file with no version: colleagues' changes that it would revert, which show that it is old."""
    reverted: dict[str, Change] = {}
    for change in _changes(table):
        if not (entry := entries.get(subject := change.subject)):
            continue
        before, after = (
            each and TableEntry.from_state(subject, each) for each in (change.before, change.after)
        )
        if _same(entry, after) or change.decision.user_id in (None, user and user.pk):
            reverted.pop(subject, None)
        elif _same(entry, before) or subject in reverted:
            reverted[subject] = change
    return list(reverted.values())


def _refuse(table: Table, clashes: list[Change]) -> None:
    if not clashes:
        return
    lines = [
        f"'{(each.after or each.before)['value']}' was changed{by_whom(each.decision)}: {each.decision}."
        for each in clashes[:_MOST_NAMED]
    ]
    more = [f"And {len(clashes) - _MOST_NAMED:,} more."] if len(clashes) > _MOST_NAMED else []
    advice = "Nothing was imported. Download the table again, or choose to overwrite later edits."
    raise ConflictError(
        "\n".join([f"This conflicts with later edits of the table {table}.", *lines, *more, advice])
    )


def _place(state: State) -> int:
    return state["position"] if state else 0


def _same(one: TableEntry | None, other: TableEntry | None) -> bool:
    return (one and replace(one, position=0)) == (other and replace(other, position=0))
