"""Cleaning takes no link from a record, though a new label can make a value ambiguous, and a deprecated
concept matches nothing. The edits are tried, and a rule keeps each value that they would unlink."""

from collections import defaultdict

from django.db import transaction

from kgportal.db.bulk import each_of
from mappings.history import kinds
from mappings.history.log import Edits, combined
from mappings.history.table_entries import TableEntry
from mappings.models import Link, Property, Rule, Table, Term
from mappings.own_concepts.draft import Draft
from mappings.resolution.refresh import deferred_resolution
from vocabularies.models import Concept

Value = tuple[int, str]
"""The id of a term, and its text."""


def edits_keeping_links(draft: Draft) -> Edits:
    """Call it under `Project.lock()`."""
    edits = draft.edits()
    homes = {draft.concepts[uri].vocabulary_id for uri in draft.changed if uri in draft.concepts}
    used = Concept.objects.active().filter(vocabulary__in=homes, uses__gt=0)
    terms = list(Term.objects.used().filter(links__concept__in=used, rule=None).values_list("pk", flat=True))
    if not terms:
        return edits
    before = _links(terms)
    with transaction.atomic():
        with deferred_resolution():
            for name in sorted(edits, key=kinds.names().index):
                kinds.kind(name).write(edits[name], None)
        after = _links(terms)
        transaction.set_rollback(True)
    properties, rules = Property.objects.in_bulk(), {}
    for value, linked in before.items():
        goals = draft.survivors(linked)
        if not after[value].keys() >= set(goals):
            entry = TableEntry.of(value[1], Rule.Match.EXACT, goals, "Kept when its vocabulary was cleaned")
            rules[entry.subject(Table.of(properties[min(linked.values())]))] = entry.state()
    return combined(edits, {"rule": rules})


def _links(terms: list[int]) -> dict[Value, dict[str, int]]:
    """The URIs of each value's concepts, with the ids of the properties that they are stored under."""
    found: dict[Value, dict[str, int]] = defaultdict(dict)
    rows = Link.objects.filter(term__in=each_of(terms)).values_list(
        "term", "term__text", "concept__uri", "property"
    )
    for term, text, uri, property in rows:
        found[term, text][uri] = property
    return found
