"""How a value finds its concepts: by tables, then vocabularies, then as a candidate. It only reads."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, partial

from kgportal.db.bulk import batched, each_of
from kgportal.text import key_of
from mappings.models import KEYWORD, Field, Link, Property, Table, Term
from mappings.resolution.replacements import ReplacedConcepts
from mappings.resolution.rules import answers
from mappings.resolution.spellings import keyed_concepts
from vocabularies.matching import match_keyed
from vocabularies.models import KEYWORD_VOCABULARY, Concept, Vocabulary, candidate_uri

State = Term.State


@dataclass(frozen=True, slots=True)
class Resolution:
    """What one value resolves to. Concepts and the rule are given by id."""

    state: str
    concepts: tuple[int, ...] = ()
    rule: int | None = None
    tier: int | None = None
    choices: tuple[int, ...] = ()
    new_in: int | None = None
    """The vocabulary of the value's new candidate. Until that is made, there are no `concepts`."""


Keys = dict[str, str]
"""The texts that no stage has resolved yet, each with its key."""
_Stage = Callable[[Keys], dict[str, Resolution]]


class Resolver:
    """Resolves values field by field. It caches the schema, so use it within one transaction."""

    def __init__(self) -> None:
        self.vocabularies = Vocabulary.objects.in_bulk()
        self.keywords = next(
            each.pk for each in self.vocabularies.values() if each.code == KEYWORD_VOCABULARY
        )
        self.keyword = Property.objects.get(name=KEYWORD).pk
        self._tables = dict(Table.objects.exclude(property=None).values_list("property", "id"))
        self._field_tables = _field_tables()
        self._allowed: dict[int, list[int]] = defaultdict(list)
        self._first_allowing: dict[int, int] = {}
        pairs = Property.objects.exclude(vocabularies=None).values_list("name", "id", "vocabularies")
        for _, property, vocabulary in sorted(pairs):
            self._allowed[property].append(vocabulary)
            self._first_allowing.setdefault(vocabulary, property)
        self._first_allowing[self.keywords] = self.keyword

    def resolve(self, field: Field, texts: Iterable[str]) -> dict[str, Resolution]:
        """How each clean text resolves in a field, which need not be saved."""
        return self.resolve_keyed(field, {text: key_of(text) for text in texts})

    def resolve_keyed(self, field: Field, keys: Keys) -> dict[str, Resolution]:
        outcomes: dict[str, Resolution] = {}
        for step in self._steps(field):
            if not keys:
                break
            if found := step(keys):
                outcomes |= found
                keys = {text: key for text, key in keys.items() if text not in found}
        last = Resolution(State.IGNORED if field.unmatched == Field.Unmatched.IGNORE else State.UNMATCHED)
        return outcomes | dict.fromkeys(keys, last)

    def stored_under(self, field: Field, vocabulary: int) -> int:
        """The property under which a field's value goes when it resolves to a concept of that vocabulary."""
        if vocabulary in self._allowed[field.property_id]:
            return field.property_id
        return self._first_allowing.get(vocabulary, self.keyword)

    def foreign_candidate_vocabularies(self, field: Field) -> list[int]:
        """Open vocabularies whose candidates a field's values can match, though it makes none there."""
        searched = list(self._allowed[field.property_id])
        if field.unmatched == Field.Unmatched.KEYWORD:
            searched += self._allowed[self.keyword]
        own = self._takes_candidates(field)
        return [
            each for each in dict.fromkeys(searched) if each != own and not self.vocabularies[each].closed
        ]

    @cached_property
    def _replacements(self) -> ReplacedConcepts:
        return ReplacedConcepts()

    def _takes_candidates(self, field: Field) -> int | None:
        if field.unmatched == Field.Unmatched.KEYWORD:
            return self.keywords
        return field.vocabulary_id if field.unmatched == Field.Unmatched.VOCABULARY else None

    def _steps(self, field: Field) -> list[_Stage]:
        own = self._takes_candidates(field)
        steps: list[_Stage] = [
            partial(_by_table, self._replacements, self._field_tables.get(field.pk)),
            partial(_by_table, self._replacements, field.table_id),
        ]
        searches = [(field.property_id, self._allowed[field.property_id])]
        if field.unmatched == Field.Unmatched.KEYWORD:
            if field.property_id != self.keyword:
                searches.append((self.keyword, self._allowed[self.keyword]))
        elif own is not None:
            # Decisions on the candidates of every vocabulary are in the table of `keyword`.
            searches.append((self.keyword, [own]))
        foreign = self.foreign_candidate_vocabularies(field)
        for property, vocabularies in searches:
            steps += [
                partial(_by_table, self._replacements, self._tables.get(property)),
                partial(_by_replacements, self._replacements, vocabularies, field.language),
                partial(_by_vocabularies, vocabularies, field.language),
                partial(_by_others_candidates, [each for each in vocabularies if each in foreign]),
            ]
        if own is not None and not self.vocabularies[own].closed:
            steps.append(partial(_as_candidates, self._replacements, self.vocabularies[own]))
        return steps


def _field_tables() -> dict[int, int]:
    """The ids of the tables that hold decisions for a single field, by the field's id."""
    tables = dict(Table.objects.filter(property=None, name__startswith="@").values_list("name", "id"))
    fields = Field.objects.values_list("id", "mapping__name", "name") if tables else ()
    names = {id: Table.name_for_field(mapping, name) for id, mapping, name in fields}
    return {id: tables[name] for id, name in names.items() if name in tables}


def _by_table(replacements: ReplacedConcepts, table: int | None, keys: Keys) -> dict[str, Resolution]:
    outcomes = {}
    for text, rules in (answers(table, keys) if table else {}).items():
        if stale := [rule for rule in rules if rule.stale]:
            outcomes[text] = Resolution(State.STALE, rule=stale[0].pk)
        else:
            concepts = [rule.concept for rule in rules if rule.concept]
            if not concepts:
                state = State.IGNORED
            else:
                state = State.CANDIDATE if all(each.candidate for each in concepts) else State.MAPPED
            outcomes[text] = Resolution(state, replacements.follow(each.pk for each in concepts), rules[0].pk)
    return outcomes


def _by_vocabularies(vocabularies: Collection[int], language: str, keys: Keys) -> dict[str, Resolution]:
    return {
        text: Resolution(State.MAPPED, hit.concepts, tier=hit.tier)
        if len(hit.concepts) == 1
        else Resolution(State.AMBIGUOUS, tier=hit.tier, choices=hit.concepts)
        for text, hit in match_keyed(keys, vocabularies, language).items()
    }


def _by_replacements(
    replacements: ReplacedConcepts, vocabularies: Collection[int], language: str, keys: Keys
) -> dict[str, Resolution]:
    return {
        text: Resolution(State.MAPPED, hit.concepts, tier=hit.tier)
        for text, hit in replacements.match(keys, vocabularies, language).items()
    }


def _by_others_candidates(vocabularies: Collection[int], keys: Keys) -> dict[str, Resolution]:
    """Match other fields' candidates. Only those in use count, so that the order of runs does not matter."""
    made = Link.objects.filter(
        concept__vocabulary__in=vocabularies,
        term__state=State.CANDIDATE,
        term__tier=None,
        term__rule=None,
        term__uses__gt=0,
    )
    found: dict[str, set[int]] = defaultdict(set)
    for some in batched(set(keys.values()) if vocabularies else ()):
        for key, concept in made.filter(term__key__in=some).values_list("term__key", "concept"):
            found[key].add(concept)
    outcomes = {}
    for text, key in keys.items():
        if len(concepts := tuple(sorted(found.get(key, ())))) == 1:
            outcomes[text] = Resolution(State.CANDIDATE, concepts, tier=Term.Tier.LABEL)
        elif concepts:
            outcomes[text] = Resolution(State.AMBIGUOUS, tier=Term.Tier.LABEL, choices=concepts)
    return outcomes


def _as_candidates(
    replacements: ReplacedConcepts, vocabulary: Vocabulary, keys: Keys
) -> dict[str, Resolution]:
    namespace = vocabulary.own_namespace()
    existing: dict[str, Resolution] = {}

    def outcome(concept: int, status: str, deprecated: bool) -> Resolution:
        if concept in replacements.merged:
            return Resolution(State.MAPPED, replacements.merged[concept], tier=Term.Tier.URI)
        if status == Concept.Status.REMOVED or deprecated:
            return Resolution(State.STALE)
        if status == Concept.Status.CANDIDATE:
            return Resolution(State.CANDIDATE, (concept,))
        return Resolution(State.MAPPED, (concept,), tier=Term.Tier.URI)

    keyed = keyed_concepts(vocabulary, keys)
    for some in batched({key for text, key in keys.items() if text not in keyed}):
        # An imported concept may already have the URI that the candidate would get.
        uris = {candidate_uri(namespace, key): key for key in some}
        by_uri = Concept.objects.filter(uri__in=each_of(uris)).values_list(
            "uri", "id", "status", "deprecated"
        )
        existing |= {uris[row[0]]: outcome(*row[1:]) for row in by_uri}
    new = Resolution(State.CANDIDATE, new_in=vocabulary.pk)
    return {
        text: outcome(*keyed[text]) if text in keyed else existing.get(key, new) for text, key in keys.items()
    }
