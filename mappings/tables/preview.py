"""Which values a rule would apply to, before it is saved."""

from dataclasses import dataclass
from functools import cached_property

from kgportal.text import key_of
from mappings.history.table_entries import TableEntry
from mappings.language.patterns import RulePatterns
from mappings.models import Rule, Table, Term
from mappings.resolution.table_scope import precedence, terms_of
from mappings.resolution.usage import rows_holding

MOST_TRIED = 50_000
"""A preview runs on every key press, so it tries a pattern on only this many values, the most used."""
MOST_COUNTED = 1_000_000
"""Likewise, it leaves out a pattern's uses if its values have more between them."""
_SHOWN = 12


@dataclass(frozen=True)
class Preview:
    examples: list[Term]
    terms: list[int]
    countable: bool
    matched: int
    """How many of the values have a concept now, which the rule would replace."""
    shadowed: int
    """Further values that fit, but for which another rule takes precedence."""
    partial: bool

    @property
    def values(self) -> int:
        return len(self.terms)

    @cached_property
    def uses(self) -> int | None:
        """The rows that hold any of the values."""
        return rows_holding({0: self.terms})[0] if self.countable else None


def preview(table: Table, entry: TableEntry, instead_of: TableEntry | None = None) -> Preview:
    terms = terms_of(table).order_by("-uses", "id")
    if entry.match != Rule.Match.PATTERN:
        terms = terms.filter(key=key_of(entry.value))
    columns = ("rule__table", "rule__match", "rule__position", "rule__lookup")
    rows = list(terms.values_list("id", "text", "uses", "state", *columns)[:MOST_TRIED])
    tables = Table.objects.in_bulk()
    position = instead_of.position if instead_of and instead_of.match == entry.match else float("inf")
    own = precedence(table, entry.match, position)
    leaving = instead_of and (table.pk, instead_of.match, instead_of.lookup)
    reached, shadowed = {}, 0
    for id, text, uses, state, other, match, place, lookup in rows:
        if not _fits(entry, text):
            continue
        if other and (other, match, lookup) != leaving and precedence(tables[other], match, place) < own:
            shadowed += 1
        else:
            reached[id] = uses, state
    return Preview(
        list(Term.objects.filter(pk__in=list(reached)[:_SHOWN]).order_by("-uses", "id")),
        list(reached),
        entry.match != Rule.Match.PATTERN or sum(uses for uses, _ in reached.values()) <= MOST_COUNTED,
        sum(state == Term.State.MAPPED for _, state in reached.values()),
        shadowed,
        len(rows) == MOST_TRIED,
    )


def _fits(entry: TableEntry, text: str) -> bool:
    if entry.match == Rule.Match.PATTERN:
        return RulePatterns([entry.value]).first(text) is not None
    return entry.match == Rule.Match.KEY or text == entry.value
