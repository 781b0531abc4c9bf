"""Reading the records and concepts of one property, as the proposer takes them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from django.db.models import QuerySet

from curation.proposed_concepts.evidence import Record
from curation.records.corrections import types_taking
from ingest.graph.stored import StoredGraph
from kgportal.columnar.engine import literal
from kgportal.db.bulk import batched, each_of
from mappings.models import NAME, Property, Term
from mappings.models.schema import Schema
from vocabularies.models import Concept
from vocabularies.similarity.entries import TextKind, entries_of

MOST_EXAMPLES = 10_000
_LONGEST_TEXT = 2000
_NAMING = (TextKind.LABEL, TextKind.SYNONYM, TextKind.TRANSLATION, TextKind.HIDDEN)


class PropertyRecords:
    """The index must be current."""

    def __init__(self, property: Property) -> None:
        self.property, self._graph, self._schema = property, StoredGraph(), Schema.read()
        self._db = self._graph.db
        self._links = self._db.keep(f"FROM {self._graph.concepts([property.name])}")
        self._shown = f"(FROM {self._graph.records} WHERE NOT hidden)"

    @cached_property
    def usable(self) -> QuerySet[Concept]:
        """The concepts that a curator can give a record."""
        return Concept.objects.active().filter(
            vocabulary__in=self.property.vocabularies.all(), deprecated=False
        )

    def labels(self) -> dict[str, list[str]]:
        """By URI, the preferred one first."""
        return {
            row[1]: [row[2], *(entry.text for entry in entries_of(*row) if entry.kind in _NAMING)]
            for row in self.usable.order_by("uri").values_list("pk", "uri", "label", "key", "details")
        }

    def examples(self) -> dict[str, Record]:
        """By id, a sample of those that have a concept."""
        having = f"SELECT n FROM {self._shown} SEMI JOIN {self._links} USING (n)"
        return self._read(self._db.column(f"{having} ORDER BY md5(id) LIMIT {MOST_EXAMPLES}"))

    def lacking(self, wanted: Callable[[str], bool]) -> Iterator[dict[str, Record]]:
        """By id, those that have none and whose id is wanted, some at a time."""
        rows = self._db.stream(f"SELECT n, id FROM {self._lacking} ORDER BY id")
        return map(self._read_lacking, batched((n for n, id in rows if wanted(id)), 1000))

    @cached_property
    def _lacking(self) -> str:
        """Where the schema lets any type have the property, only types that use it or ask for it count."""
        schema, name = self._schema, self.property.name
        types = types_taking(schema, self.property)
        using = set(
            self._db.column(f"SELECT DISTINCT type FROM {self._shown} SEMI JOIN {self._links} USING (n)")
        )
        asking = {type for type, each in schema.types.items() if name in (*each.required, *each.recommended)}
        if not self.property.domain and (using or asking):
            types = {type for type in types if type in using or not asking.isdisjoint(schema.lineage[type])}
        # A curator who took out all of a record's concepts meant it to have none.
        corrected = f"(FROM {self._graph.relation('corrections')} WHERE property = {literal(name)})"
        return f"""(FROM {self._shown} ANTI JOIN {self._links} USING (n) ANTI JOIN {corrected} USING (n)
            WHERE {self._db.among("type", types)})"""

    def _read_lacking(self, keys: list[int]) -> dict[str, Record]:
        graph, unmatched = self._graph.only(keys), defaultdict[str, list[str]](list)
        held = self._db.all(f"SELECT id, term FROM {graph.terms} JOIN {graph.records} USING (n)")
        terms = Term.objects.filter(id__in=each_of({term for _, term in held}))
        texts = dict(terms.filter(field__property=self.property).values_list("id", "text"))
        for id, term in held:
            unmatched[id] += [texts[term]] if term in texts else []
        return {
            id: each._replace(unmatched=tuple(sorted(unmatched[id]))) for id, each in self._read(keys).items()
        }

    def _read(self, keys: list[int]) -> dict[str, Record]:
        db, graph = self._db, self._graph.only(keys)
        texts = [
            name
            for name, each in self._schema.properties.items()
            if each.kind in ("text", "url") and name != NAME
        ]
        text = dict(
            db.all(
                f"""SELECT n, left(string_agg(value, ' ' ORDER BY -length(value), value), {_LONGEST_TEXT})
                FROM {graph.values} WHERE {db.among("property", texts)} GROUP BY n"""
            )
        )
        links = db.all(f"SELECT n, property, concept FROM {graph.concepts()} ORDER BY ALL")
        uris = dict(
            Concept.objects.filter(pk__in=each_of({row[2] for row in links})).values_list("pk", "uri")
        )
        own, others = defaultdict[int, list[str]](list), defaultdict[int, list[str]](list)
        for n, property, concept in links:
            (own if property == self.property.name else others)[n].append(uris[concept])
        return {
            id: Record(name, text.get(n, ""), type, str(sources), tuple(others[n]), frozenset(own[n]))
            for n, id, name, type, sources in db.all(
                f"SELECT n, id, name, type, sources FROM {graph.records} ORDER BY id"
            )
        }
