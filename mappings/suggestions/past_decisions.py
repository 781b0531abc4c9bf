"""The values that tables map to concepts, from which suggestions learn."""

from collections import Counter

from django.db.models import Count, Max

from mappings.models import Rule
from vocabularies.similarity.entries import ConceptText, TextKind

MOST_REMEMBERED = 10_000
"""An undo has the rules read again, and this many still leave the next item its 100 ms."""


class PastDecisions:
    """The latest rules' values. A rule is never updated, so their count and last id reveal any change."""

    def __init__(self) -> None:
        self.entries: list[ConceptText] = []
        self._rules: list[tuple[ConceptText, int]] = []
        self._count = self._last = 0

    def refresh(self) -> bool:
        """Follow the database; say whether anything changed."""
        rules = Rule.objects.filter(concept__isnull=False)
        totals = rules.aggregate(count=Count("pk"), last=Max("pk", default=0))
        count, last = totals["count"], totals["last"]
        if (count, last) == (self._count, self._last):
            return False
        rules = rules.filter(pk__lte=last)
        only_added = self._count + rules.filter(pk__gt=self._last).count() == count
        kept, since = (self._rules, self._last) if only_added else ([], 0)
        latest = rules.filter(pk__gt=since).exclude(match=Rule.Match.PATTERN).order_by("-pk")
        rows = list(latest.values_list("concept", "value", "table")[:MOST_REMEMBERED])
        added = [(ConceptText(id, value, TextKind.REMEMBERED), table) for id, value, table in reversed(rows)]
        self._rules = (kept + added)[-MOST_REMEMBERED:]
        # A value with several concepts is a name for none of them: `English-Luganda` does not mean English.
        concepts = Counter((entry.text, table) for entry, table in set(self._rules))
        self.entries = [entry for entry, table in self._rules if concepts[entry.text, table] == 1]
        self._count, self._last = count, last
        return True
