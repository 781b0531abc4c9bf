"""Proposing ids. Nodes with one id are one node, so an id must not be shared by different things."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from projects.wizard.names import AUTHORITIES, IDS, id_word, name_word, steps_of
from projects.wizard.profiles import Column, Profile

PATH, STEM, ROW = (Column(name=name) for name in ("_path", "_stem", "_row"))
ENOUGH = 0.9
"""The share of rows that must have a value in a column for it to be their id."""
LONGEST_CODE = 40


@dataclass(frozen=True)
class Key:
    """The columns whose values together identify a node, the last within the others."""

    columns: tuple[Column, ...]

    @property
    def own(self) -> Column:
        return self.columns[-1]

    @property
    def local(self) -> bool:
        """Whether other sources are likely to give the same ids to other things, as they count from 1 too."""
        return len(self.columns) > 1 or self.own is ROW or self.own.digits

    def value(self, scope: str, column: str = "", split: str = "") -> Any:
        """The id as a mapping spells it, after `scope`. With `column`, the id that this column names."""
        names = [*(each.name for each in self.columns[:-1]), column or self.own.name]
        skipped = self.own.placeholders
        prefix = "" if len(names) == 1 and self.own.universal else f"{scope}:"
        if len(names) > 1 or (prefix and not (split or skipped or _has_braces(names[0]))):
            return {"template": prefix + ":".join(f"{{{name}}}" for name in names)}
        options = {"split": split, "steps": [{"skip": skipped}] if skipped else [], "prefix": prefix}
        value = {option: given for option, given in options.items() if given}
        return {"column": names[0], **value} if value else names[0]


def row_keys(profile: Profile, columns: list[Column], title: Column | None) -> list[Key]:
    """The candidate keys of the rows. Each row's id is the first of them that it has a value for."""
    keys = []
    for column in _named_ids(columns):
        authority = id_word(column.name) in AUTHORITIES
        if not authority and column.known < ENOUGH * profile.records:
            continue
        if key := _named_key(profile, column, title):
            keys.append(key)
            # Not everybody has an ORCID, but a row that lacks its id is faulty, and the dry run shows it.
            if column.known == profile.records or not (authority or column.placeholders):
                return keys
            break
    return [*keys, _unnamed_key(profile, columns, title)]


def item_keys(columns: list[Column], title: Column, owner: Key, position: Column | None) -> list[Key]:
    """Like `row_keys`, for the objects in a list. Without a `position`, namesakes are one thing."""
    sound = (each for each in _named_ids(columns) if title.name not in each.varying)
    # The id of an object inside the item, such as its affiliation, is not the item's.
    own = [each for each in sound if len(steps_of(each.name)) == 2 or id_word(each.name) == "orcid"]
    keys = [Key((each,)) for each in own[:1]]
    if own and own[0].values >= title.values and not own[0].placeholders:
        return keys
    if position and title.varying and not any(_has_braces(each.name) for each in owner.columns):
        return [*keys, Key((*owner.columns, position))]
    return [*keys, Key((title,))]


def first_of(values: Sequence[Any]) -> Any:
    return values[0] if len(values) == 1 else {"first": list(values)}


def _named_ids(columns: list[Column]) -> list[Column]:
    def rank(column: Column) -> tuple[bool, int, int]:
        steps, word = steps_of(column.name), id_word(column.name) or ""
        return column.known < ENOUGH * fullest, IDS.index(word), len(steps) + (word != steps[-1])

    fullest = max((each.filled for each in columns), default=0)
    return sorted((each for each in columns if id_word(each.name) and each.known and not each.many), key=rank)


def _named_key(profile: Profile, column: Column, title: Column | None) -> Key | None:
    """A row may be there twice, as where pages overlap. Rows with other names may not share an id."""
    if title and id_word(column.name) == "orcid" and name_word(title.name) != "title":
        return Key((column,))  # One person, however the name is spelled.
    if column.distinct < ENOUGH * column.known and not column.unique_in_file:
        return None
    shared = title.name in column.varying if title and title is not column else bool(column.varying)
    if not shared:
        return _within_file(profile, column)
    return Key((PATH, column)) if column.unique_in_file and not _has_braces(column.name) else None


def _unnamed_key(profile: Profile, columns: list[Column], title: Column | None) -> Key:
    size = profile.records
    if size > 1 and profile.files == size:
        return Key((STEM if profile.whole and profile.stems == size else PATH,))
    complete = [each for each in columns if each.unique and each.known == size and not each.many]
    addresses = [each for each in complete if each.kind == "url"]
    codes = [each for each in complete if each.kind in ("text", "integer") and each.length <= LONGEST_CODE]
    first = [each for each in codes if each is columns[0] and each is not title]
    # Names and other values that differ in a part of the input may well recur in the rest.
    others = [*(each for each in complete if each is title), *codes] if profile.whole else []
    if column := next(iter([*first, *addresses, *others]), None):
        return _within_file(profile, column)
    return Key((PATH, ROW) if profile.files > 1 or profile.more_files else (ROW,))


def _within_file(profile: Profile, column: Column) -> Key:
    """Where only the first of several files was seen, the next may use the same short ids again."""
    short = column.length < 16 and id_word(column.name) not in ("doi", "isbn", *AUTHORITIES)
    unseen = profile.more_files and profile.files == 1
    return Key((PATH, column) if unseen and short and not _has_braces(column.name) else (column,))


def _has_braces(name: str) -> bool:
    """Such a column cannot stand in a template."""
    return re.search("[{}]", name) is not None
