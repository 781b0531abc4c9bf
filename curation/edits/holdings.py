"""What many records hold of one property, and the corrections that change it. No other value is fused.

DuckDB does the work for each record, and spells its correction: Python would take seconds over 100,000.
"""

import json
from collections.abc import Collection, Mapping
from functools import cached_property

from curation.records.baselines import stated_in
from curation.records.corrections import candidates_of, types_taking
from curation.records.override_changes import subjects_of
from ingest.graph.concepts import corrected_concepts, is_taken_out
from ingest.graph.corrections import Corrections
from ingest.graph.overrides import Aspect
from ingest.graph.part import Part
from kgportal.columnar.engine import literal
from kgportal.db.bulk import JsonText, each_of
from mappings.history.kinds import State
from mappings.models import Link, Property

Texts = frozenset[str]
"""Canonical texts, or the URIs of concepts."""
_CHANGE = ("shown", "gained", "dropped")


def _united(items: str, others: str) -> str:
    """SQL for the union of two lists without repeats, in a fraction of the time of `list_distinct`."""
    return f"({without(items, others)} || {others})"


def _sorted(items: str) -> str:
    return f"CASE WHEN len({items}) > 1 THEN list_sort({items}) ELSE {items} END"


def without(items: str, others: str) -> str:
    return f"list_filter({items}, lambda item: NOT list_contains({others}, item))"


class Holdings:
    """The records that some ids are part of. `n`, like the keys of its mappings, is a record's own id."""

    def __init__(self, ids: Collection[str], property: Property) -> None:
        self.property, self._part = property, Part(ids)
        self.merges, self._fusion = self._part.merges, self._part.fusion
        self.db = self._fusion.store.db
        self._corrections = Corrections(
            self._fusion.overrides, self._fusion.schema, self.merges, self._part.ids
        )

    @cached_property
    def types(self) -> dict[str, str]:
        """Of those that exist."""
        return self._fusion.types_in(self._statements, self.merges)

    @cached_property
    def records(self) -> str:
        """`n`, the list that is `shown`, and whether it `takes` the property.

        It does if its type has the property, or if it has a value all the same.
        """
        fitting = types_taking(self._fusion.schema, self.property)
        unfit = self.db.among("n", [id for id, type in self.types.items() if type not in fitting])
        shown = self._concepts() if self.property.takes_concepts else self._texts()
        return self.db.keep(
            f"""SELECT n, coalesce(texts, []) AS shown, len(shown) > 0 OR NOT {unfit} AS takes
            FROM {self._nodes} LEFT JOIN ({shown}) USING (n)"""
        )

    @cached_property
    def filled(self) -> set[str]:
        """Those that have a value."""
        return set(self.db.column(f"SELECT n FROM {self.records} WHERE len(shown) > 0"))

    def giving(self, texts: Mapping[str, Texts]) -> dict[str, State]:
        """`correcting`, for records that are not `filled` and are to have these values."""
        rows = ((id, (), sorted(own), ()) for id, own in texts.items())
        return self.correcting(self.db.table({"n": "TEXT"} | dict.fromkeys(_CHANGE, "TEXT[]"), rows))

    def correcting(self, changes: str) -> dict[str, State]:
        """By subject, the states for some `changes`: of `n`, what is `shown`, `gained` and `dropped`."""
        db, name, many = self.db, self.property.name, self.property.many
        value = "coalesce(to_json(gained[1])::TEXT, 'null')"
        single = f"""SELECT n, '{{"value": ' || {value} AS begun FROM {changes}"""
        groups = ((lead, id) for lead, others in self.merges.others.items() for id in (lead, *others))
        # Nobody has looked at what the source has changed since an earlier correction.
        stored = self._fusion.overrides.of(self._part.ids) if many else {}
        kept = (
            (id, json.dumps(own[name]["was"])) for id, own in stored.items() if "was" in own.get(name, ())
        )
        # As `with_baseline` has it.
        found = db.all(
            f"""SELECT id, begun || ', "was": ' || coalesce(kept, to_json(was)::TEXT, '[]')
                || ', "with": ' || together || '}}'
            FROM (
                SELECT coalesce(member, n) AS id, begun, to_json(if(member IS NULL, '', n))::TEXT AS together
                FROM ({self._amendments(changes) if many else single})
                LEFT JOIN {db.table({"n": "TEXT", "member": "TEXT"}, groups)} USING (n)
            ) LEFT JOIN ({stated_in(db, self._statements, name)}) ON node = id
            LEFT JOIN {db.table({"id": "TEXT", "kept": "TEXT"}, kept)} USING (id) ORDER BY id"""
        )
        subject = subjects_of(Aspect.VALUE, name)
        return {subject(id): state and JsonText(state) for id, state in found}

    def _amendments(self, changes: str) -> str:
        """The query for `n`, and for `difference` and `of_many` as JSON that is `begun` but not closed."""
        db, name = self.db, self.property.name
        earlier = {id: own[name] for id, own in self._corrections.by_record.items() if name in own}
        lists = db.table(
            {"n": "TEXT", "added": "TEXT[]", "removed": "TEXT[]"},
            ((id, state.get("add", []), state.get("remove", [])) for id, state in earlier.items()),
        )
        add = _united("gained", without("added", "dropped"))
        remove = _united("dropped", without(without("removed", "gained"), "shown"))
        differences = db.keep(
            f"""SELECT n, {add} AS adding, {remove} AS removing FROM (
                SELECT n, {", ".join(_CHANGE)}, coalesce(added, []) AS added, coalesce(removed, []) AS removed
                FROM {changes} LEFT JOIN {lists} USING (n))"""
        )
        adding, removing = (f"to_json({_sorted(each)})::TEXT" for each in ("adding", "removing"))
        begun = f"""'{{"add": ' || {adding} || ', "remove": ' || {removing}"""
        if self.property.takes_concepts and db.value(f"SELECT bool_or(len(removing) > 0) FROM {differences}"):
            taken = f"(SELECT n, unnest(removing) AS uri FROM {differences})"
            values = f"""SELECT n, to_json(list(value ORDER BY value))::TEXT AS said
                FROM ({self._candidate_values(earlier)}) SEMI JOIN {taken} USING (n, uri) GROUP BY n"""
            begun += """ || if(len(removing) > 0, ', "values": ' || coalesce(said, '[]'), '')"""
            differences += f" LEFT JOIN ({values}) USING (n)"
        return f"SELECT n, if(len(adding) + len(removing) > 0, {begun}, NULL) AS begun FROM {differences}"

    def _candidate_values(self, corrected: Collection[str]) -> str:
        """The query for `n`, and each `value` of its `candidate_values` with the `uri`."""
        db, overrides, name = self.db, self._fusion.overrides, self.property.name
        stated = db.table({"term": "BIGINT", "value": "TEXT[]"}, candidates_of(dict(self._links)).items())
        earlier = (
            (lead, value)
            for lead in corrected
            for id in self.merges.group(lead)
            for value in overrides.values_taken_out(id, name)
        )
        return f"""SELECT DISTINCT n, value, value[1] AS uri FROM (
            SELECT n, value FROM {self._held} JOIN {stated} USING (term)
            UNION ALL FROM {db.table({"n": "TEXT", "value": "TEXT[]"}, earlier)})"""

    def _texts(self) -> str:
        """The query for `n` and `texts`."""
        voted = self._corrections.values(self._fusion.votes.on(self._statements), self._nodes)
        return f"SELECT n, shown AS texts FROM ({voted}) WHERE property = {literal(self.property.name)}"

    def _concepts(self) -> str:
        """Likewise."""
        db, name, corrected = self.db, self.property.name, self._corrections.by_record
        links = db.table({"term": "BIGINT", "uri": "TEXT"}, self._links)
        pairs = f"SELECT DISTINCT n, uri FROM {self._held} JOIN {links} USING (term)"
        stated = db.keep(f"SELECT n, list(uri) AS texts FROM ({pairs}) GROUP BY n")
        among, rows = db.among("n", corrected), []
        uris = dict(db.all(f"FROM {stated} WHERE {among}"))
        for id, corrections in corrected.items():
            added, removed = corrected_concepts(self._fusion, corrections)
            kept = [uri for uri in uris.get(id, ()) if not is_taken_out(self._fusion, removed, name, uri)]
            rows.append((id, list({*kept, *(uri for under, uri in added if under == name)})))
        amended = db.table({"n": "TEXT", "texts": "TEXT[]"}, rows)
        return f"FROM {stated} WHERE NOT {among} UNION ALL FROM {amended}"

    @cached_property
    def _statements(self) -> str:
        """With the facts that bear on the property. A term of any field may link under it."""
        fusion, db = self._fusion, self.db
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
        return self.db.keep(self._corrections.terms(terms, self._nodes))

    @cached_property
    def _links(self) -> list[tuple[int, str]]:
        """Each term that links under the property, with a concept's URI."""
        terms = self.db.column(f"SELECT DISTINCT term FROM {self._held}")
        own = Link.objects.filter(term__in=each_of(terms), property=self.property)
        return list(own.values_list("term", "concept__uri"))
