"""Confirming and overriding automatic matches. Either writes a rule for exactly that spelling."""

from collections.abc import Collection, Sequence

from kgportal.errors import ConflictError, PortalError
from kgportal.models import Project, User
from mappings.decisions.candidates import targets
from mappings.decisions.values import changed_since_shown
from mappings.decisions.wording import listing
from mappings.history.kinds import State, subject_of
from mappings.history.log import decide
from mappings.history.table_entries import TableEntry
from mappings.models import Decision, Rule, Table, Term


def confirm(user: User | None, matches: Collection[tuple[int, int]], note: str = "") -> Decision:
    """Write a rule for each (term, concept) pair, so that no new vocabulary version changes the match."""
    with Project.lock():
        terms = _undecided(matches)
        rules: dict[str, State] = {}
        for term in terms:
            rules |= _rule(term, [link.concept.uri for link in term.links.all()], note, everywhere=False)
        return decide(user, "confirm", f"Confirm the match of {listing(terms)}", {"rule": rules}, note)


def override(
    user: User | None,
    match: tuple[int, int],
    concepts: Sequence[str],
    note: str = "",
    *,
    everywhere: bool = False,
) -> Decision:
    """Map a value to other concepts, or ignore it if none is given. `everywhere` covers its property."""
    with Project.lock():
        [term] = _undecided([match])
        goals = targets(concepts) if concepts else []
        summary = f"Map {listing([term])} to {listing(goals)}" if goals else f"Ignore {listing([term])}"
        summary += f" for {term.field.property}" if everywhere else f" in {term.field.mapping}: {term.field}"
        rules = _rule(term, [goal.uri for goal in goals], note, everywhere=everywhere)
        return decide(user, "override", summary, {"rule": rules}, note)


def _undecided(matches: Collection[tuple[int, int]]) -> list[Term]:
    if not (seen := dict(matches)):
        raise PortalError("Tick at least one match.")
    found = Term.objects.filter(pk__in=seen).select_related("field__mapping", "field__property")
    terms = list(found.prefetch_related("links__concept").order_by("-uses", "id"))
    if len(terms) < len(seen):
        raise ConflictError("One of those values is no longer in any record.")
    for term in terms:
        if term.rule_id or [link.concept_id for link in term.links.all()] != [seen[term.pk]]:
            raise changed_since_shown(term)
    return terms


def _rule(term: Term, uris: list[str], note: str, *, everywhere: bool) -> dict[str, State]:
    field = term.field
    table = (
        Table.of(field.property).name if everywhere else Table.name_for_field(field.mapping.name, field.name)
    )
    entry = TableEntry.of(term.text, Rule.Match.EXACT, uris, note)
    return {subject_of(table, entry.match, entry.lookup): entry.state()}
