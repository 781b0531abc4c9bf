"""A table's entries a page at a time."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from kgportal.text import key_of
from mappings.history.kinds import subject_of
from mappings.history.table_entries import TableEntry, entries_of
from mappings.models import Decision, Rule, Table, Term
from mappings.resolution.usage import rows_holding
from mappings.tables.edits import version_of
from vocabularies.models import Concept


@dataclass(frozen=True)
class Listed:
    entry: TableEntry
    concepts: list[Concept]
    decision: Decision | None
    uses: int

    @property
    def version(self) -> str:
        return version_of(self.entry)

    @property
    def note(self) -> str:
        return note_of(self.entry)


def note_of(entry: TableEntry) -> str:
    return "; ".join(dict.fromkeys(note for _, note in entry.targets if note))


def entry_keys(table: Table, query: str = "", *, patterns: bool | None = None) -> QuerySet[Rule, Any]:
    """Each entry's match type and lookup. Paginate these, and pass one page to `listed`."""
    rules = table.rules.all()
    if query:
        texts = Q(value__icontains=query) | Q(note__icontains=query) | Q(replacement__icontains=query)
        rules = rules.filter(texts | Q(lookup__contains=key_of(query)) | Q(concept__label__icontains=query))
    if patterns:
        rules = rules.filter(match=Rule.Match.PATTERN).order_by("position", "lookup")
    else:
        rules = (rules if patterns is None else rules.exclude(match=Rule.Match.PATTERN)).order_by(
            "match", "lookup"
        )
    return rules.values_list("match", "lookup").distinct()


def listed(table: Table, keys: Sequence[tuple[str, str]]) -> list[Listed]:
    wanted = table.rules.filter(match__in={match for match, _ in keys}, lookup__in={each for _, each in keys})
    rules = list(wanted.select_related("concept__vocabulary", "decision").order_by("id"))
    uses = _uses(rules)
    rows: dict[tuple[str, str], list[Rule]] = {}
    for rule in rules:
        rows.setdefault((rule.match, rule.lookup), []).append(rule)
    entries = entries_of(rules)
    return [
        Listed(
            entries[subject_of(table.name, *key)],
            [rule.concept for rule in rows[key] if rule.concept],
            rows[key][0].decision,
            uses[key],
        )
        for key in keys
        if key in rows
    ]


def _uses(rules: list[Rule]) -> Counter[tuple[str, str]]:
    """By match type and lookup."""
    terms, reached = Term.objects.filter(rule__in=rules), defaultdict(list)
    for match, lookup, id in terms.values_list("rule__match", "rule__lookup", "id"):
        reached[match, lookup].append(id)
    return rows_holding(reached)
