"""Rules for the values of concepts that leave, where no replacement would lead those values on."""

from collections.abc import Mapping, Sequence

from kgportal.db.bulk import batched
from kgportal.text import key_of
from mappings.history.kinds import State
from mappings.history.table_entries import TableEntries, TableEntry
from mappings.models import KEYWORD, Link, Rule, Table
from vocabularies.models import Concept, MatchKey
from vocabularies.skos.data import indexable


def rules_for_values(goals: Mapping[Concept, Sequence[str]], note: str) -> dict[str, State]:
    """Rules that map each concept's values to the concepts with these URIs or, given none, reject them."""
    if not goals:
        return {}
    by_id = {concept.pk: concept for concept in goals}
    values = {(concept.key or concept.label, concept) for concept in goals if not concept.candidate}
    for some in batched(by_id):
        links = Link.objects.filter(concept__in=some, term__rule=None)
        values |= {(text, by_id[pk]) for text, pk in links.values_list("term__text", "concept")}
    homes = {concept.vocabulary_id for concept in goals}
    staying = {
        key
        for keys in batched({key_of(text) for text, _ in values})
        for key, pk, home in MatchKey.objects.filter(key__in=keys).values_list(
            "key", "concept", "concept__vocabulary"
        )
        if home in homes and pk not in by_id
    }
    table = Table.objects.get(property__name=KEYWORD)

    def rule(text: str, concept: Concept) -> tuple[str, State]:
        entry = TableEntry.of(text, Rule.Match.KEY, goals[concept], note)
        return entry.subject(table), entry.state()

    # A rule would take the values of a concept that stays too, and they can match that one instead.
    rules = dict(
        rule(text, concept)
        for text, concept in sorted(values, key=lambda pair: (pair[0], pair[1].uri))
        if key_of(text) not in staying and text.strip() and indexable(text)
    )
    decided = TableEntries().read(rules)
    rules = {subject: state for subject, state in rules.items() if subject not in decided}
    return rules | dict(rule(concept.key, concept) for concept in goals if concept.candidate)
