"""Mapping and rejecting the candidates and waiting values that a curator selected."""

from collections.abc import Sequence
from dataclasses import dataclass

from kgportal.db.bulk import batched
from kgportal.errors import PortalError
from kgportal.models import Project, User
from kgportal.text import clean, key_of
from mappings.decisions.candidates import redirections, require_no_rule, require_others, targets, undecided
from mappings.decisions.values import WaitingValue, rules_for_values, waiting_terms
from mappings.decisions.wording import listing
from mappings.history.kinds import State, subject_of
from mappings.history.log import Edits, combined, decide
from mappings.history.table_entries import TableEntry
from mappings.models import Decision, Field, Rule, Table, Term
from vocabularies.models import Concept


@dataclass(frozen=True)
class Choice:
    """The candidates and waiting values that one decision is about."""

    candidates: Sequence[str] = ()
    """Their URIs."""
    values: Sequence[WaitingValue] = ()

    def __len__(self) -> int:
        return len(self.candidates) + len(self.values)

    def undecided(self) -> list[Concept]:
        if not self:
            raise PortalError("Choose at least one candidate or value.")
        return undecided(self.candidates) if self.candidates else []

    def names(self, found: Sequence[Concept]) -> list[str]:
        return [*(concept.label for concept in found), *(text for _, text in self.values)]

    def edits(self, found: Sequence[Concept], goals: Sequence[Concept], note: str) -> Edits:
        """The edits that map them all to `goals` in every field. `found` is what `undecided` gave."""
        require_others(found, goals)
        uris = [goal.uri for goal in goals]
        waiting = rules_for_values(self.values, uris, note)
        return combined(redirections(dict.fromkeys(found, uris), note), {"rule": waiting})


def map_or_reject(
    user: User | None, choice: Choice, concepts: Sequence[str], note: str = "", field: Field | None = None
) -> Decision:
    """Map what was chosen to concepts or, given none, reject it: everywhere, or in one field only."""
    with Project.lock():
        found, goals = choice.undecided(), targets(concepts) if concepts else []
        names = listing(choice.names(found))
        summary = f"Map {names} to {listing(goals)}" if goals else f"Reject {names}"
        if field is None:
            edits = choice.edits(found, goals, note)
        else:
            require_others(found, goals)
            edits = {"rule": _field_rules(field, found, choice.values, [goal.uri for goal in goals], note)}
            summary += f" in {field.mapping}: {field} only"
        return decide(user, "map" if goals else "reject", summary, edits, note)


def _field_rules(
    field: Field, candidates: Sequence[Concept], values: Sequence[WaitingValue], uris: list[str], note: str
) -> dict[str, State]:
    """The rules, in the field's own table, that map the selection to `uris` in that field only."""
    leaving = {concept.uri for concept in candidates}
    entries = []
    for some in batched(candidates):
        holding = Term.objects.used().filter(field=field, links__concept__in=some)
        gone = {concept.key for concept in some} - set(holding.values_list("links__concept__key", flat=True))
        require_no_rule(field.terms.filter(key__in=[key_of(key) for key in gone]))
        for term in holding.select_related("rule").prefetch_related("links__concept"):
            # An earlier decision may have sent the value to other concepts too.
            kept = [link.concept.uri for link in term.links.all() if link.concept.uri not in leaving]
            exact = term.rule is not None and term.rule.match == Rule.Match.EXACT
            entries.append(
                TableEntry.of(term.text, Rule.Match.EXACT if exact else Rule.Match.KEY, [*kept, *uris], note)
            )
    for value in values:
        terms = [term for term in waiting_terms(*value) if term.field_id == field.pk]
        if not terms:
            require_no_rule(field.terms.filter(text=clean(value[1])))
        entries += [TableEntry.of(term.text, Rule.Match.EXACT, uris, note) for term in terms]
    if not entries:
        raise PortalError(f"No row of {field.mapping} has that undecided in {field}.")
    table = Table.name_for_field(field.mapping.name, field.name)
    return {subject_of(table, entry.match, entry.lookup): entry.state() for entry in entries}
