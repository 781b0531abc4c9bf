"""The list of values that a table's page and a field's page both show."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest

from kgportal.accounts.roles import has_role
from kgportal.models import Role
from kgportal.text import key_of
from kgportal.web.pagination import page_of
from mappings.history.table_entries import TableEntries, TableEntry
from mappings.models import Link, Rule, Table, Term
from mappings.resolution.table_scope import SETTLED, rank, totals, unmatched_first
from mappings.suggestions import Ask, Suggestion, suggest_many
from mappings.tables.edits import version_of
from mappings.tables.views.rules import rule_url
from vocabularies.picker import ConceptPicker

STATES: dict[str, tuple[str, list[str]]] = {
    "open": ("Unmatched", [state for state in Term.State.values if state not in SETTLED]),
    "mapped": ("Matched", [Term.State.MAPPED]),
    "ignored": ("Ignored", [Term.State.IGNORED]),
}


@dataclass
class ValueRow:
    term: Term
    url: str
    """Where its rule is edited."""
    suggestions: list[Suggestion]
    picker: str


def values_context(request: HttpRequest, terms: QuerySet[Term], table: Table) -> dict[str, Any]:
    found = unmatched_first(terms)
    if query := request.GET.get("q", "").strip():
        found = found.filter(key__contains=key_of(query))
    if (state := request.GET.get("state")) in STATES:
        found = found.filter(state__in=STATES[state][1])
    links = Prefetch("links", Link.objects.select_related("concept__vocabulary").order_by("id"))
    found = found.select_related("field__mapping", "field__property", "rule__table")
    page = page_of(request, found.prefetch_related(links, "field__property__vocabularies"))
    return {
        "page": page,
        "rows": _rows(list(page), table, has_role(request.user, Role.CURATOR)),
        "totals": totals(terms),
        "states": {name: label for name, (label, _) in STATES.items()},
    }


def _rows(terms: list[Term], table: Table, editable: bool) -> list[ValueRow]:
    places = {term: _place(term, table) for term in terms}
    states = TableEntries().read([entry.subject(home) for home, entry in places.values()])
    unmatched = [term for term in terms if editable and term.state not in SETTLED]
    asks = [Ask(term.text, term.field.property, term.choices or ()) for term in unmatched]
    suggestions = dict(zip(unmatched, suggest_many(asks, 3), strict=True)) if asks else {}
    rows = []
    for index, (term, (home, entry)) in enumerate(places.items()):
        subject = entry.subject(home)
        seen = version_of(TableEntry.from_state(subject, states[subject])) if subject in states else ""
        url = rule_url(home, entry, seen, term)
        rows.append(
            ValueRow(
                term, url, suggestions.get(term, []), _picker(term, index) if term in suggestions else ""
            )
        )
    return rows


def _place(term: Term, table: Table) -> tuple[Table, TableEntry]:
    """Where a rule for a value has effect: in this table, unless an earlier one answers for it."""
    rule = term.rule
    if rule and rank(rule.table) <= rank(table):
        if rule.match != Rule.Match.PATTERN:
            return rule.table, TableEntry(rule.value, rule.match)
        table = rule.table
    # Other spellings of an ambiguous value may each match one concept.
    match = Rule.Match.EXACT if term.state == Term.State.AMBIGUOUS else Rule.Match.KEY
    return table, TableEntry(term.text, match.value)


def _picker(term: Term, index: int) -> str:
    # Its id is its place in the list, so that the focus passes to the next value when this one leaves.
    attrs = {"id": f"pick-{index}", "aria-label": f"Concept for {term.text}", "placeholder": "Find a concept"}
    prefer = [each.pk for each in term.field.property.vocabularies.all()]
    return ConceptPicker(attrs, prefer=prefer).render("concepts", None)
