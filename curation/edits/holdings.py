"""What many records hold of one property, and the corrections that change it. No other value is fused."""

import json
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property

from pydantic_core import to_json

from curation.records.baselines import stated_in
from curation.records.corrections import candidates_of, difference, of_many, types_taking
from curation.records.override_changes import subjects_of
from ingest.graph.concepts import corrected_concepts, is_taken_out
from ingest.graph.corrections import Corrections
from ingest.graph.overrides import Aspect
from ingest.graph.part import Part
from kgportal.db.bulk import JsonText, each_of
from mappings.history.kinds import State
from mappings.models import Link, Property

Texts = frozenset[str]
"""Canonical texts, or the URIs of concepts."""
NOTHING: Texts = frozenset()


class Holdings:
    """The records that some ids are part of. Its mappings are by a record's own id."""

    def __init__(self, ids: Collection[str], property: Property) -> None:
        self.property, self._part = property, Part(ids)
        self.merges, self._fusion = self._part.merges, self._part.fusion
        self._db = self._fusion.store.db
        self._replacing, self._amending = cache(_replacing), cache(_amending)
        self._listed = cache(lambda texts: to_json(sorted(texts)).decode())
        self._corrections = Corrections(
            self._fusion.overrides, self._fusion.schema, self.merges, self._part.ids
        )

    @cached_property
    def types(self) -> dict[str, str]:
        """Of those that exist."""
        return self._fusion.types_in(self._statements, self.merges)

    @cached_property
    def shown(self) -> dict[str, Texts]:
        """Of those that have a value."""
        if not self.property.takes_concepts:
            voted = self._corrections.values(self._fusion.votes.on(self._statements), self._nodes)
            own = self._db.among("property", [self.property.name])
            return {
                id: frozenset(texts)
                for id, texts in self._db.all(f"SELECT n, shown FROM ({voted}) WHERE {own}")
            }
        # A text of numbers for each record is far quicker to fetch than a list of URIs.
        numbers = {uri: str(number) for number, (_, uri) in enumerate(self._links)}
        uri_of = {number: uri for uri, number in numbers.items()}.__getitem__
        links = self._db.table(
            {"term": "BIGINT", "c": "TEXT"}, ((term, numbers[uri]) for term, uri in self._links)
        )
        joined = f"SELECT n, string_agg(c, ' ') FROM {self._held} JOIN {links} USING (term) GROUP BY n"
        shown = {id: frozenset(map(uri_of, own.split())) for id, own in self._db.all(joined)}
        for id, corrections in self._corrections.by_record.items():
            added, removed = corrected_concepts(self._fusion, corrections)
            stated = shown.get(id, NOTHING)
            out = {uri for uri in stated if is_taken_out(self._fusion, removed, self.property.name, uri)}
            shown[id] = stated - out | {uri for name, uri in added if name == self.property.name}
        return shown

    def takes(self, id: str) -> bool:
        """Whether a record's type has the property, or the record has it all the same."""
        return self.types[id] in self._fitting or bool(self.shown.get(id))

    def correcting(self, wanted: Mapping[str, Texts]) -> dict[str, State]:
        """By subject, the states that make these records show just these values."""
        name, states = self.property.name, {}
        stated = stated_in(self._db, self._statements, [name], "::JSON")[name]
        for id, own in self._fusion.overrides.of(self._part.ids).items() if self.property.many else ():
            # Nobody has looked at what the source has changed since the earlier correction.
            if "was" in own.get(name, ()):
                stated[id] = json.dumps(own[name]["was"])
        subject, merged = subjects_of(Aspect.VALUE, name), self.merges.others
        for lead, texts in wanted.items():
            begun = self._correction(lead, texts)
            together = json.dumps(lead) if lead in merged else '""'
            for id in (lead, *merged.get(lead, ())):
                # As `with_baseline` has it.
                was = stated.get(id, "[]")
                states[subject(id)] = begun and JsonText(f'{begun}, "was": {was}, "with": {together}}}')
        return states

    def _correction(self, id: str, wanted: Texts) -> str | None:
        """As JSON without the closing brace."""
        if not self.property.many:
            return self._replacing(wanted)
        name, shown = self.property.name, self.shown.get(id, NOTHING)
        if earlier := self._corrections.by_record.get(id, {}).get(name):
            add, remove = map(frozenset, difference(set(shown), set(wanted), earlier))
        else:
            add, remove = wanted - shown, shown - wanted
        if not (remove and self.property.takes_concepts):
            return self._amending(add, remove, None)
        if not (earlier or id in self._candidate_terms):
            return f'{{"add": {self._listed(add)}, "remove": {self._listed(remove)}, "values": []'
        values = [self._candidates[term] for term in self._candidate_terms.get(id, ())]
        for each in self.merges.group(id) if earlier else ():
            values += map(tuple, self._fusion.overrides.values_taken_out(each, name))
        return self._amending(add, remove, frozenset(values))

    @cached_property
    def _fitting(self) -> set[str]:
        return types_taking(self._fusion.schema, self.property)

    @cached_property
    def _statements(self) -> str:
        """With the facts that bear on the property. A term of any field may link under it."""
        fusion, db = self._fusion, self._db
        fields = [id for id, (name, _) in fusion.fields.items() if name == self.property.name]
        wanted = (
            "fact.term > 0" if self.property.takes_concepts else f"list_contains({fields}::INT[], fact.field)"
        )
        about = (
            fusion.about(self._part.ids, self.merges)
            or f"(SELECT node AS n, * FROM {fusion.store.statements} LIMIT 0)"
        )
        return db.keep(f"SELECT * REPLACE (list_filter(facts, lambda fact: {wanted}) AS facts) FROM {about}")

    @property
    def _nodes(self) -> str:
        return f"(SELECT DISTINCT n, n AS id FROM {self._statements})"

    @cached_property
    def _held(self) -> str:
        terms = f"SELECT n, unnest(facts).term AS term FROM {self._statements}"
        return self._db.keep(self._corrections.terms(terms, self._nodes))

    @cached_property
    def _links(self) -> list[tuple[int, str]]:
        """Each term that links under the property, with a concept's URI."""
        terms = self._db.column(f"SELECT DISTINCT term FROM {self._held}")
        own = Link.objects.filter(term__in=each_of(terms), property=self.property)
        return list(own.values_list("term", "concept__uri"))

    @cached_property
    def _candidates(self) -> dict[int, tuple[str, ...]]:
        return {term: tuple(value) for term, value in candidates_of(dict(self._links)).items()}

    @cached_property
    def _candidate_terms(self) -> dict[str, list[int]]:
        among = self._db.among("term", self._candidates)
        return dict(self._db.all(f"SELECT n, list(term) FROM {self._held} WHERE {among} GROUP BY n"))


def _replacing(wanted: Texts) -> str:
    return json.dumps({"value": min(wanted, default=None)})[:-1]


def _amending(add: Texts, remove: Texts, values: Collection[Sequence[str]] | None) -> str | None:
    return to_json(state).decode()[:-1] if (state := of_many(add, remove, values)) else None
