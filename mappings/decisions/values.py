"""Deciding values that wait without a candidate: the ambiguous, stale, unmatched and hiding."""

from collections.abc import Sequence
from dataclasses import replace

from django.db.models import Exists, OuterRef, Q

from kgportal.errors import ConflictError, PortalError, did_you_mean
from kgportal.text import clean, key_of
from mappings.decisions.candidates import require_no_rule
from mappings.history.conflicts import lookups_of, rule_subjects, with_tables
from mappings.history.kinds import State
from mappings.history.optimistic_lock import last_change
from mappings.history.table_entries import TableEntry, entries_of
from mappings.models import Link, Property, Rule, Table, Term
from mappings.resolution.usage import intended
from vocabularies.models import Concept

WaitingValue = tuple[str, str]
"""The name of the property that a value's field fills, and the value's text."""


def rules_for_values(values: Sequence[WaitingValue], uris: Sequence[str], note: str) -> dict[str, State]:
    """The rules that send waiting values to concepts, or to nothing."""
    return rules_for_terms([term for value in values for term in waiting_terms(*value)], uris, note)


def rules_for_terms(terms: Sequence[Term], uris: Sequence[str], note: str) -> dict[str, State]:
    entries: dict[str, TableEntry] = {}
    for term in terms:
        if term.rule is None:
            entry = TableEntry.of(term.text, Rule.Match.EXACT, uris, note)
            entries[entry.subject(Table(name=f"@{term.field.property.name}"))] = entry
        else:
            entries |= _repaired(term.rule, uris, note)
    return {subject: entry.state() for subject, entry in entries.items()}


def _repaired(stale: Rule, uris: Sequence[str], note: str) -> dict[str, TableEntry]:
    """A rule whose concept was removed would take precedence over a new one, so it is edited instead."""
    rules = stale.table.rules.filter(match=stale.match, lookup=stale.lookup).select_related("concept")
    kept = [rule.concept.uri for rule in rules if rule.concept and not rule.stale] if uris else []
    return {
        subject: replace(
            TableEntry.of(entry.value, entry.match, [*kept, *uris], note), position=entry.position
        )
        for subject, entry in entries_of(rules.order_by("id")).items()
    }


def hides() -> Q:
    """That a term is matched only outside its property's vocabularies, and no curator has chosen that."""
    approved_for_it = Link.objects.filter(
        term=OuterRef("pk"), concept__recommendation__property=OuterRef("field__property__name")
    )
    return Q(~intended(), ~Exists(approved_for_it), state=Term.State.MAPPED, rule=None)


def waiting_terms(property: str, text: str) -> list[Term]:
    """The terms that wait with this value, or else those that hide; a conflict if somebody has decided it."""
    text = clean(text)
    names = list(Property.objects.values_list("name", flat=True))
    if property not in names:
        raise PortalError(f"There is no property '{property}'.{did_you_mean(property, names)}")
    terms = Term.objects.used().filter(key=key_of(text), text=text, field__property__name=property)
    for condition in (Q(state__in=Term.WAITING), hides()):
        if found := list(terms.filter(condition).select_related("field__property", "rule__table")):
            return found
    if not terms.exists():
        raise PortalError(f"No source has the value '{text}' for {property}.")
    require_no_rule(terms)
    raise ConflictError(f"'{text}' is not waiting.")


def changed_since_shown(term: Term) -> ConflictError:
    """The conflict for a value whose resolution has changed since the curator's page showed it."""
    term = with_tables(Term.objects.all()).get(pk=term.pk)
    uris = [
        *term.links.values_list("concept__uri", flat=True),
        *Concept.objects.keyed(lookups_of(term)).values_list("uri", flat=True),
    ]
    how = last_change([*rule_subjects(term), *uris], "rule", "concept")
    how = how or " A run or a vocabulary's import changed it."
    return ConflictError(f"'{term}' has changed since this page was shown.{how} Nothing was overwritten.")
