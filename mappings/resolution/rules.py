"""Finding the rules of a value table that apply to values."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from django.db.models import QuerySet

from kgportal.db.bulk import batched, each_of
from kgportal.text import spelling_of
from mappings.language.patterns import rule_patterns
from mappings.models import Property, Rule
from vocabularies.models import MatchKey


def answers(table: int, keys: Mapping[str, str]) -> dict[str, list[Rule]]:
    """The rules that apply to each text (given with its key): exact ones, else by key, else a pattern."""
    rules = Rule.objects.filter(table=table).select_related("concept").order_by("position", "id")
    if not keys or not rules.exists():
        return {}
    exact = _grouped(rules.filter(match=Rule.Match.EXACT, lookup__in=each_of(some)) for some in batched(keys))
    by_key = _by_key(table, rules.filter(match=Rule.Match.KEY), keys)
    patterns = _grouped([rules.filter(match=Rule.Match.PATTERN)])
    compiled = rule_patterns(tuple(patterns))
    return {
        text: rows
        for text in keys
        if (rows := exact.get(text) or by_key.get(text) or patterns.get(compiled.first(text) or ""))
    }


def _by_key(table: int, rules: QuerySet[Rule], keys: Mapping[str, str]) -> dict[str, list[Rule]]:
    """Among rules with a text's key, the one that is spelled as the text wins, and then the plainest."""
    wanted = set(keys.values())
    groups = _grouped(rules.filter(lookup__in=each_of(some)) for some in batched(wanted))
    # The index on keys is partial, and serves only a query that repeats its condition.
    variants = _grouped(rules.filter(key__gt="", key__in=each_of(some)) for some in batched(wanted))
    first = {rows[0].key: rows for _, rows in sorted(variants.items(), reverse=True)} | groups
    groups |= variants
    spellings = {text: spelling_of(text) for text, key in keys.items() if key in first}
    unlike = {keys[text] for text, spelling in spellings.items() if spelling not in groups}
    spared = _labels(table, unlike)
    return {
        text: groups.get(spelling) or first[keys[text]]
        for text, spelling in spellings.items()
        if spelling in groups or spelling not in spared
    }


def _labels(table: int, keys: Collection[str]) -> set[str]:
    """If the table is portal-wide, the spellings with these keys that its property's concepts have.

    Rejecting a badly typed copy of a label must not take away the values that are spelled as the label.
    """
    if not keys or (property := Property.objects.filter(table=table).first()) is None:
        return set()
    allowed = set(property.vocabularies.values_list("id", flat=True))
    rows = MatchKey.objects.values_list("text", "kind", "concept__vocabulary")
    return {
        spelling_of(text)
        for some in batched(keys)
        for text, kind, vocabulary in rows.filter(key__in=some)
        if vocabulary in allowed or kind == MatchKey.Kind.CANDIDATE_KEY
    }


def _grouped(parts: Iterable[QuerySet[Rule]]) -> dict[str, list[Rule]]:
    grouped = defaultdict(list)
    for part in parts:
        for rule in part:
            grouped[rule.lookup].append(rule)
    return dict(grouped)
