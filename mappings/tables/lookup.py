from collections import defaultdict
from collections.abc import Collection, Mapping

from kgportal.bulk import batched
from mappings.language.patterns import rule_patterns
from mappings.models import Rule


def answers(table: int, keys: Mapping[str, str]) -> dict[str, list[Rule]]:
    """The rows of a table that answer for each text (given with its key): exact, then key, then pattern."""
    rules = Rule.objects.filter(table=table).select_related("concept").order_by("position", "id")
    if not keys or not rules.exists():
        return {}

    def groups(match: str, lookups: Collection[str] | None = None) -> dict[str, list[Rule]]:
        of_kind = rules.filter(match=match)
        parts = (
            [of_kind] if lookups is None else [of_kind.filter(lookup__in=some) for some in batched(lookups)]
        )
        grouped = defaultdict(list)
        for part in parts:
            for rule in part:
                grouped[rule.lookup].append(rule)
        return grouped

    exact = groups(Rule.Match.EXACT, keys)
    by_key = groups(Rule.Match.KEY, set(keys.values()))
    patterns = groups(Rule.Match.PATTERN)
    compiled = rule_patterns(tuple(patterns))
    found = {}
    for text, key in keys.items():
        if rows := exact.get(text) or by_key.get(key) or patterns.get(compiled.first(text) or ""):
            found[text] = rows
    return found
