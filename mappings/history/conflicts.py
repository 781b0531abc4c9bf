"""Detecting that a new decision conflicts with one that is in effect, or with a proposal.

One value can be decided in several places: by a rule in any table that its field consults, or on its
candidate. Comparing subjects alone misses such conflicts, so these checks follow the values.
`log` applies them to every decision, whichever page or route it comes from.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from kgportal.db.bulk import batched
from kgportal.text import key_of, spelling_of
from mappings.history.kinds import AnyChange, State, subject_of
from mappings.history.table_entries import concepts_in
from mappings.language.patterns import RulePatterns
from mappings.models import KEYWORD, Change, Decision, Rule, Table, Term
from mappings.resolution.table_scope import fields_of, precedence
from vocabularies.models import Concept

_KEYWORDS = f"@{KEYWORD}"
_WILDCARD = re.compile(r"(?<!\\)[.*+{\[]|\\[A-Za-z]")


class Conflict(NamedTuple):
    what: str
    """The start of a sentence, which goes on with who took the decision and when."""
    decision: Decision | None
    """None for a rule that the history does not have."""


def candidate_subject(key: str) -> str:
    """The subject of the rule that maps or rejects a candidate everywhere."""
    return subject_of(_KEYWORDS, Rule.Match.KEY, key)


def lookups_of(term: Term) -> set[str]:
    """The keys under which a value's `key` rules and its candidate may be stored."""
    return {term.key, spelling_of(term.text)}


def rule_subjects(term: Term) -> set[str]:
    """The subjects of all the rules that could answer for a value. Fetch terms `with_tables`."""
    field = term.field
    tables = {Table.name_for_field(field.mapping.name, field.name), f"@{field.property.name}", _KEYWORDS}
    if field.table:
        tables.add(field.table.name)
    ways = [(Rule.Match.EXACT, term.text), *((Rule.Match.KEY, each) for each in lookups_of(term))]
    subjects = {subject_of(table, match, lookup) for table in tables for match, lookup in ways}
    if term.rule:
        subjects.add(subject_of(term.rule.table.name, term.rule.match, term.rule.lookup))
    return subjects


def with_tables(terms: QuerySet[Term]) -> QuerySet[Term]:
    return terms.select_related("field__mapping", "field__property", "field__table", "rule__table")


def deciding_rules(concepts: Iterable[Concept]) -> dict[Concept, Rule]:
    """The candidates that were mapped or rejected, each with the rule that says so."""
    rules = Rule.objects.filter(table__name=_KEYWORDS, match=Rule.Match.KEY).select_related("decision")
    found: dict[Concept, Rule] = {}
    for some in batched(each for each in concepts if each.candidate):
        by_key = {rule.lookup: rule for rule in rules.filter(lookup__in=[each.key for each in some])}
        # A rule that differs only in typography takes a candidate's values too.
        idle = [each.key for each in some if not each.uses]
        by_key = {rule.key: rule for rule in rules.filter(key__gt="", key__in=idle)} | by_key
        ruled = [each for each in some if each.key in by_key]
        # One that other rules still send values to remains in the queue.
        named = set(Rule.objects.filter(concept__in=ruled).values_list("concept", flat=True))
        found |= {each: by_key[each.key] for each in ruled if not (each.uses and each.pk in named)}
    return found


def revivals(changes: Sequence[AnyChange]) -> Iterator[Conflict]:
    """A conflict for each mapped or rejected candidate that these rules would map values to again."""
    changing = {change.subject for change in changes}
    named = {
        uri
        for change in _of_rules(changes)
        for uri in {*concepts_in(change.after)} - {*concepts_in(change.before)}
    }
    for some in batched(sorted(named - changing)):
        for concept, rule in deciding_rules(Concept.objects.filter(uri__in=some)).items():
            if candidate_subject(rule.lookup) not in changing:
                yield revival_of(concept, rule)


def revival_of(candidate: Concept, rule: Rule) -> Conflict:
    how = "mapped" if rule.concept_id else "rejected"
    return Conflict(f"No value can go to the candidate '{candidate}', which was itself {how}", rule.decision)


def overriding(changes: Sequence[AnyChange]) -> Conflict | None:
    """A conflict if none of the changes would have effect, because existing rules take precedence.

    Some of an import's or a bulk decision's rules may be overridden: they serve fields that come later.
    """
    first = None
    for change in changes:
        if not (term := _overridden(change)):
            return None
        first = first or term
    return decided_by_rule(first) if first else None


def decided_by_rule(term: Term) -> Conflict:
    assert term.rule is not None
    return Conflict(f"'{term}' was already decided", term.rule.decision)


def first_rival(changes: Sequence[AnyChange], among: QuerySet[Change]) -> Decision | None:
    """A decision with a change in `among` about the same thing as `changes`, or about the same value."""
    if not among.exists():
        return None
    # Approving a candidate changes a concept and mapping it changes a rule, yet each excludes the other.
    same = {(change.kind, change.subject) for change in changes}
    same |= {("rule", subject) for subject in _rule_subjects_of_candidates(changes)}
    for some in batched(_candidate_keys(changes)):
        same |= {("concept", uri) for uri in Concept.objects.keyed(some).values_list("uri", flat=True)}
    for some in batched({subject for _, subject in same}):
        for other in among.filter(subject__in=some).order_by("id"):
            if (other.kind, other.subject) in same:
                return other.decision
    for some in batched(_subjects_of_same_values(changes)):
        for other in among.filter(kind__in=("rule", "concept"), subject__in=some):
            if other.kind == "rule" or _is_candidate(other.before):
                return other.decision
    return None


def later_naming(proposal: Decision, changes: Sequence[AnyChange]) -> Decision | None:
    """A later decision that sends values to a candidate which the proposal would map or reject."""
    for some in batched(_candidate_keys([change for change in changes if change.after])):
        leaving = Concept.objects.keyed(some).filter(status=Concept.Status.CANDIDATE)
        if rule := Rule.objects.filter(concept__in=leaving, decision__gt=proposal.pk).first():
            return rule.decision
    return None


def _overridden(change: AnyChange) -> Term | None:
    """A value that the rule covers, if an earlier rule answers for every such value in use."""
    if change.kind != "rule" or change.after is None:
        return None
    name, match, lookup = json.loads(change.subject)
    if _only_upkeep(change):
        return None
    if change.subject == candidate_subject(lookup) and Concept.objects.awaiting().keyed([lookup]).exists():
        return None
    table = Table.objects.filter(name=name).first() or Table(name=name)
    terms = Term.objects.used().select_related("rule__table", "rule__decision", "rule__concept")
    if name != _KEYWORDS:
        terms = terms.filter(field__in=fields_of(table))
    if match == Rule.Match.PATTERN:
        pattern = RulePatterns([lookup])
        covered = (term for term in terms.iterator() if pattern.first(term.text))
    else:
        covered = (
            term
            for term in terms.filter(key=key_of(lookup))
            if match == Rule.Match.KEY or term.text == lookup
        )
    place = precedence(table, match, change.after["position"])
    first = None
    for term in covered:
        if not (rule := term.rule) or precedence(rule.table, rule.match, rule.position) >= place:
            return None
        if match == Rule.Match.PATTERN and _adds_to(rule, table, change.after):
            return None
        first = first or term
    return first


def _adds_to(earlier: Rule, table: Table, pattern: State) -> bool:
    """Whether a pattern has a purpose, although an earlier rule answers for a value that it covers.

    It may extend that rule to values yet to come, or be an exception to it that the curator will move up.
    """
    targets = concepts_in(pattern)
    agrees = earlier.concept.uri in targets if earlier.concept else not targets
    if earlier.match != Rule.Match.PATTERN:
        return agrees and bool(_WILDCARD.search(pattern["value"]))
    return earlier.table == table and not agrees and earlier.value.casefold() != pattern["value"].casefold()


def _only_upkeep(change: AnyChange) -> bool:
    """Whether a rule keeps its meaning: it gains a note or a place, or loses a retired concept."""
    if "replacement" in change.after:
        return True  # A `lookup` step reads it, and no other table comes before that.
    old, new = set(concepts_in(change.before)), set(concepts_in(change.after))
    if change.before and old == new:
        return True
    return any(each.retired for each in Concept.objects.filter(uri__in=old - new))


def _subjects_of_same_values(changes: Sequence[AnyChange]) -> set[str]:
    own = {change.subject for change in _of_rules(changes)} | _rule_subjects_of_candidates(changes)
    found: set[str] = set()
    for some in batched({key_of(json.loads(subject)[2]) for subject in own}):
        keys: set[str] = set()
        for term in with_tables(Term.objects.used().filter(key__in=some)):
            if (subjects := rule_subjects(term)) & own:
                found |= subjects
                keys |= lookups_of(term)
        found.update(Concept.objects.keyed(keys).values_list("uri", flat=True))
    return found


def _rule_subjects_of_candidates(changes: Sequence[AnyChange]) -> set[str]:
    candidates = (each.before for each in changes if each.kind == "concept" and _is_candidate(each.before))
    return {candidate_subject(state["key"]) for state in candidates}


def _candidate_keys(changes: Sequence[AnyChange]) -> list[str]:
    """The keys of the candidates whose portal-wide rules are among the changes."""
    subjects = (json.loads(change.subject) for change in _of_rules(changes))
    return [lookup for table, match, lookup in subjects if (table, match) == (_KEYWORDS, Rule.Match.KEY)]


def _of_rules(changes: Collection[AnyChange]) -> list[AnyChange]:
    return [change for change in changes if change.kind == "rule"]


def _is_candidate(concept: State) -> bool:
    return concept is not None and concept["status"] == Concept.Status.CANDIDATE
