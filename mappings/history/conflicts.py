"""When a new decision collides with one that stands, or with a proposal.

One value can be decided in several places: by a rule in any table that its field consults, or on its
candidate. Comparing subjects alone misses such collisions, so these checks follow the values.
`log` applies them to every decision, whichever page or route it comes from.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from kgportal.db.bulk import batched
from kgportal.text import key_of, spelling_of
from mappings.history.dependencies import first_about
from mappings.history.kinds import State
from mappings.history.table_entries import subject_of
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
    """What a value's rules by key, and its candidate, may be stored under."""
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


def revivals(changes: Sequence[Change]) -> Iterator[Conflict]:
    """Candidates that were mapped or rejected, and that these rules would bring back."""
    changing = {change.subject for change in changes}
    named = {uri for change in _of_rules(changes) for uri in _targets(change.after) - _targets(change.before)}
    for some in batched(sorted(named - changing)):
        for concept, rule in deciding_rules(Concept.objects.filter(uri__in=some)).items():
            if candidate_subject(rule.lookup) not in changing:
                yield revival_of(concept, rule)


def revival_of(candidate: Concept, rule: Rule) -> Conflict:
    how = "mapped" if rule.concept_id else "rejected"
    return Conflict(f"No value can go to the candidate '{candidate}', which was itself {how}", rule.decision)


def overriding(changes: Sequence[Change]) -> Conflict | None:
    """The standing rule that would answer first, if for that reason none of the changes would have effect.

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


def first_rival(changes: Sequence[Change], among: QuerySet[Change]) -> Decision | None:
    """A decision with a change in `among` about the same thing as `changes`, or about the same value."""
    if not among.exists():
        return None
    if same := first_about(changes, among):
        return same
    for some in batched(_subjects_of_same_values(changes)):
        for other in among.filter(kind__in=("rule", "concept"), subject__in=some):
            if other.kind == "rule" or _is_candidate(other.before):
                return other.decision
    return None


def later_naming(proposal: Decision, changes: Sequence[Change]) -> Decision | None:
    """A later decision that sends values to a candidate which the proposal would map or reject."""
    keys = [
        lookup
        for change in _of_rules(changes)
        for table, match, lookup in [json.loads(change.subject)]
        if change.after and (table, match) == (_KEYWORDS, Rule.Match.KEY)
    ]
    for some in batched(keys):
        leaving = Concept.objects.keyed(some).filter(status=Concept.Status.CANDIDATE)
        if rule := Rule.objects.filter(concept__in=leaving, decision__gt=proposal.pk).first():
            return rule.decision
    return None


def _overridden(change: Change) -> Term | None:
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
    targets = _targets(pattern)
    agrees = earlier.concept.uri in targets if earlier.concept else not targets
    if earlier.match != Rule.Match.PATTERN:
        return agrees and bool(_WILDCARD.search(pattern["value"]))
    return earlier.table == table and not agrees and earlier.value.casefold() != pattern["value"].casefold()


def _only_upkeep(change: Change) -> bool:
    """Whether a rule keeps its meaning: it gains a note or a place, or loses a retired concept."""
    if "replacement" in change.after:
        return True  # A `lookup` step reads it, and no other table comes before that.
    old, new = _targets(change.before), _targets(change.after)
    if change.before and old == new:
        return True
    return any(each.retired for each in Concept.objects.filter(uri__in=old - new))


def _subjects_of_same_values(changes: Sequence[Change]) -> set[str]:
    own = {change.subject for change in _of_rules(changes)}
    own |= {
        candidate_subject(change.before["key"])
        for change in changes
        if change.kind == "concept" and _is_candidate(change.before)
    }
    found: set[str] = set()
    for some in batched({key_of(json.loads(subject)[2]) for subject in own}):
        keys: set[str] = set()
        for term in with_tables(Term.objects.used().filter(key__in=some)):
            if (subjects := rule_subjects(term)) & own:
                found |= subjects
                keys |= lookups_of(term)
        found.update(Concept.objects.keyed(keys).values_list("uri", flat=True))
    return found


def _of_rules(changes: Collection[Change]) -> list[Change]:
    return [change for change in changes if change.kind == "rule"]


def _targets(rule: State) -> set[str]:
    return {row["concept"] for row in rule["rows"] if row["concept"]} if rule else set()


def _is_candidate(concept: State) -> bool:
    return concept is not None and concept["status"] == Concept.Status.CANDIDATE
