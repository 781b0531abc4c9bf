"""Resolving stored terms, and saving the results: states, links and new candidates."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from django.db import connection

from kgportal.db import bulk
from kgportal.text import key_of
from mappings.models import Field, Link, Term
from mappings.resolution.resolver import Resolution, Resolver
from mappings.resolution.usage import recount
from mappings.signals import links_changed
from vocabularies.models import Concept, candidate_uri

_NEW = ("id", "field", "text", "key", "uses", "state")
_LINK = ("term", "concept", "property")


class _Stored(NamedTuple):
    id: int
    field: int
    text: str
    uses: int
    state: str
    rule: int | None
    tier: int | None
    choices: list[int] | None


def stored_ids(field: Field, texts: Collection[str]) -> dict[str, int]:
    return dict(field.terms.filter(text__in=bulk.each_of(texts)).values_list("text", "id"))


def term_ids(field: Field, texts: Iterable[str], *, resolved: bool = False) -> dict[str, int]:
    """The ids of a field's terms. Those that are new are stored, by `store_terms`."""
    ids: dict[str, int] = {}
    for some in bulk.batched(texts):
        ids |= stored_ids(field, some)
        new = [text for text in some if text not in ids]
        ids |= (added := dict(zip(new, bulk.reserve_ids(Term, len(new)), strict=True)))
        store_terms(field, added, resolved=resolved)
    return ids


def store_terms(field: Field, ids: dict[str, int], *, resolved: bool) -> None:
    """Store new terms under reserved ids: as pending in a transaction, or resolved under `Project.lock()`."""
    if resolved and ids:
        _store_resolved(field, ids)
    else:
        pending = Term.State.PENDING.value
        bulk.insert(Term, _NEW, ((id, field.pk, text, key_of(text), 0, pending) for text, id in ids.items()))


def _store_resolved(field: Field, ids: dict[str, int]) -> None:
    resolver, rows = Resolver(), []
    field = Field.objects.get(pk=field.pk)  # Its policy may have changed since the run began.
    keys = {text: key_of(text) for text in ids}
    outcomes = with_candidates(resolver, resolver.resolve_keyed(field, keys), keys.__getitem__)
    for text, id in ids.items():
        new = outcomes[text]
        choices = json.dumps(new.choices) if new.choices else None
        rows.append((id, field.id, text, keys[text], 0, str(new.state), new.rule, new.tier, choices))
    bulk.insert(Term, (*_NEW, "rule", "tier", "choices"), rows)
    links = _links(resolver, field, outcomes)
    bulk.insert(Link, _LINK, ((id, *link) for text, id in ids.items() for link in links[text]))


def resolve_terms(ids: Iterable[int], resolver: Resolver | None = None) -> bool:
    """Bring these terms up to date, and say whether the graph changed. Call it under `Project.lock()`."""
    resolver = resolver or Resolver()
    fields: dict[int, Field] = {}
    concepts: set[int] = set()
    relinked: list[int] = []
    for some in bulk.batched(ids):
        by_field = defaultdict(list)
        for row in (
            Term.objects.filter(id__in=bulk.each_of(some)).order_by("id").values_list(*_Stored._fields)
        ):
            by_field[row[1]].append(_Stored(*row))
        fields |= Field.objects.in_bulk(by_field.keys() - fields.keys())
        for field_id, terms in by_field.items():
            field = fields[field_id]
            outcomes = with_candidates(resolver, resolver.resolve(field, [term.text for term in terms]))
            _save_states(terms, outcomes)
            for term, touched in _save_links(resolver, field, terms, outcomes):
                if term.uses:
                    relinked.append(term.id)
                    concepts |= touched
    if relinked:
        recount(concepts)
        links_changed.send(Term, terms=relinked)
    return bool(relinked)


def with_candidates(
    resolver: Resolver, outcomes: dict[str, Resolution], key_for: Callable[[str], str] = key_of
) -> dict[str, Resolution]:
    """Make the candidates that outcomes ask for, one per key, labelled with its first spelling."""
    spellings: dict[tuple[int, str], list[str]] = defaultdict(list)
    for text, outcome in outcomes.items():
        if outcome.new_in is not None:
            spellings[outcome.new_in, key_for(text)].append(text)
    namespaces = {
        each: resolver.vocabularies[each].own_namespace() for each in {each for each, _ in spellings}
    }
    rows = []
    for id, ((vocabulary, key), texts) in zip(
        bulk.reserve_ids(Concept, len(spellings)), spellings.items(), strict=True
    ):
        rows.append(
            (id, vocabulary, candidate_uri(namespaces[vocabulary], key), key, " ".join(texts[0].split()))
        )
        outcomes |= dict.fromkeys(texts, Resolution(Term.State.CANDIDATE, (id,), new_in=vocabulary))
    bulk.insert_with_defaults(
        Concept, ("id", "vocabulary", "uri", "key", "label"), rows, status=Concept.Status.CANDIDATE
    )
    return outcomes


def _save_states(terms: list[_Stored], outcomes: dict[str, Resolution]) -> None:
    alike = defaultdict(list)
    for term in terms:
        new = outcomes[term.text]
        now = (new.state, new.rule, new.tier, new.choices)
        if now != (term.state, term.rule, term.tier, tuple(term.choices or ())):
            alike[now].append(term.id)
    # After a sheet, thousands of terms have a rule each. Django takes ten times as long over such updates.
    singles = []
    for (state, rule, tier, choices), ids in alike.items():
        if len(ids) == 1 and rule:
            singles.append((str(state), rule, ids[0]))
        else:
            chosen = Term.objects.filter(id__in=bulk.each_of(ids))
            chosen.update(state=state, rule=rule, tier=tier, choices=choices or None)
    if singles:
        with connection.cursor() as cursor:
            assignments = "state = %s, rule_id = %s, tier = NULL, choices = NULL"
            cursor.executemany(f"UPDATE {Term._meta.db_table} SET {assignments} WHERE id = %s", singles)


def _save_links(
    resolver: Resolver, field: Field, terms: list[_Stored], outcomes: dict[str, Resolution]
) -> list[tuple[_Stored, set[int]]]:
    """Gives each term whose links changed, with the concepts that it left or joined."""
    wanted, had = _links(resolver, field, outcomes), defaultdict(set)
    stored = Link.objects.filter(term__in=bulk.each_of([term.id for term in terms]))
    for term_id, concept, property in stored.values_list("term", "concept", "property"):
        had[term_id].add((concept, property))
    changed, rows = [], []
    for term in terms:
        if (links := set(wanted[term.text])) != had[term.id]:
            changed.append((term, {concept for concept, _ in links ^ had[term.id]}))
            rows += [(term.id, *link) for link in sorted(links)]
    Link.objects.filter(term__in=[term.id for term, _ in changed if had[term.id]]).delete()
    bulk.insert(Link, _LINK, rows)
    return changed


def _links(
    resolver: Resolver, field: Field, outcomes: dict[str, Resolution]
) -> dict[str, list[tuple[int, int]]]:
    """For each text, its concepts in order, each with the property that it goes under."""
    homes = {concept: outcome.new_in or 0 for outcome in outcomes.values() for concept in outcome.concepts}
    older = bulk.each_of([concept for concept, home in homes.items() if not home])
    homes.update(Concept.objects.filter(id__in=older).values_list("id", "vocabulary"))
    under = {each: resolver.stored_under(field, each) for each in set(homes.values())}
    return {
        text: [(each, under[homes[each]]) for each in sorted(set(outcome.concepts))]
        for text, outcome in outcomes.items()
    }
