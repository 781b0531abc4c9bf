"""What many records hold of one property, and the corrections that change it. No other value is fused."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property

from curation.records.baselines import stated_in, with_baseline
from curation.records.corrections import candidates_of, difference, of_many, types_taking
from curation.records.override_changes import subject_of
from ingest.graph.concepts import corrected_concepts, is_taken_out
from ingest.graph.corrections import Corrections
from ingest.graph.overrides import Aspect, Correction
from ingest.graph.part import Part
from kgportal.db.bulk import each_of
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
        shown = {id: NOTHING.union(*map(self._links.__getitem__, terms)) for id, terms in self._terms.items()}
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
        stated = stated_in(self._db, self._statements, [name])[name]
        stored = self._fusion.overrides.of(self._part.ids)
        for lead, texts in wanted.items():
            state = self._correction(lead, texts)
            for id in (ids := self.merges.group(lead)):
                was = stated.get(id, [])
                if self.property.many and id in stored:
                    # Nobody has looked at what the source has changed since the earlier correction.
                    was = stored[id].get(name, {}).get("was", was)
                states[subject_of(id, Aspect.VALUE, name)] = with_baseline(state, ids, was)
        return states

    def _correction(self, id: str, wanted: Texts) -> Correction | None:
        if not self.property.many:
            return {"value": min(wanted, default=None)}
        name = self.property.name
        earlier = self._corrections.by_record.get(id, {}).get(name, {})
        add, remove = difference(set(self.shown.get(id, ())), set(wanted), earlier)
        if not (remove and self.property.takes_concepts):
            return of_many(add, remove)
        values = [self._candidates[term] for term in self._terms.get(id, ()) if term in self._candidates]
        for each in self.merges.group(id) if earlier else ():
            values += self._fusion.overrides.values_taken_out(each, name)
        return of_many(add, remove, values)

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
    def _links(self) -> dict[int, list[str]]:
        terms, links = self._db.column(f"SELECT DISTINCT term FROM {self._held}"), defaultdict(list)
        own = Link.objects.filter(term__in=each_of(terms), property=self.property)
        for term, uri in own.values_list("term", "concept__uri"):
            links[term].append(uri)
        return links

    @cached_property
    def _terms(self) -> dict[str, list[int]]:
        """Those that link under the property."""
        linked = self._db.among("term", self._links)
        return dict(self._db.all(f"SELECT n, list(term) FROM {self._held} WHERE {linked} GROUP BY n"))

    @cached_property
    def _candidates(self) -> dict[int, list[str]]:
        return candidates_of(self._links)
