"""The stored graph as arrays. Each is read when first needed, and kept until the graph changes.

Counting a facet of a million records then takes milliseconds, where a join in DuckDB takes a hundred or more.
"""

import threading
from collections.abc import Callable, Collection, Hashable, Iterable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from django.db.models import Count, Max

from curation.models import CheckedLink
from curation.table.filters import SOURCE, TYPE
from curation.table.postings import Mask, Numbers, Postings
from ingest.graph.stored import StoredGraph
from ingest.models import Dataset
from kgportal.columnar.engine import literal
from kgportal.db.bulk import each_of
from mappings.models import NAME, Link, Property
from mappings.models.schema import Schema
from vocabularies.models import Concept, Vocabulary

T = TypeVar("T")

MOST_BYTES = 300 << 20
"""Of arrays, in one process."""
_ALPHABETICAL = "lower(strip_accents({0})), {0}"
_BY_SIZE = "TRY_CAST(value AS DOUBLE), TRY_CAST(value AS HUGEINT), value"

_kept: dict[Hashable, tuple[Hashable, Any]] = {}
"""By name: what it was read from, and the array. The one used longest ago comes first."""
_keeping = threading.Lock()


class Arrays:
    """The index must be current. `public` leaves candidates out."""

    def __init__(self, schema: Schema, *, public: bool = False) -> None:
        self.graph, self.schema, self.public = StoredGraph(), schema, public
        self.db = self.graph.db
        self._used: dict[Hashable, Any] = {}
        """These last as long as it does, however large they are."""

    @cached_property
    def keys(self) -> Numbers:
        """The `n` of the record at each position."""
        return self._keep("keys", lambda: np.sort(self._numbers(f"SELECT n FROM {self.graph.records}")))

    @cached_property
    def hidden(self) -> Mask:
        return self._keep("hidden", lambda: self.among(f"{self.graph.records} WHERE hidden"))

    def among(self, relation: str) -> Mask:
        """The records whose `n` a relation has."""
        return self._mask(self.positions(self._numbers(f"SELECT n FROM {relation}")))

    def relation(self, records: Mask) -> str:
        """The stored graph's `records`, for these only."""
        import pyarrow as pa

        keys = self.db.view(pa.table({"n": self.keys[records]}))
        return f"(FROM {self.graph.records} SEMI JOIN {keys} USING (n))"

    def positions(self, keys: Numbers) -> Numbers:
        """Of those keys that a record has."""
        first, last = self.keys[[0, -1]] if len(self.keys) else (0, -1)

        def read() -> Numbers:
            """With -1 in the gaps, and at both ends."""
            places = np.full(last - first + 3, -1, np.int32)
            places[self.keys - first + 1] = np.arange(len(self.keys))
            return places

        found = self._keep("positions", read).take(keys - first + 1, mode="clip")
        return found[found >= 0]

    def search(self, text: str, without: Collection[str]) -> tuple[Mask, Numbers]:
        """The records that hold all the words, and how many of them each record has in its name."""
        hits, in_name = ~self._mask([]), np.zeros(len(self.keys), np.int8)
        for holders in self.graph.by_word(text, without):
            keys, properties = self.db.arrays(f"FROM {holders}")
            hits &= self._mask(self.positions(keys))
            in_name += self._mask(self.positions(keys[properties == self.schema.properties[NAME].pk]))
        return hits, in_name

    def equal(self, column: str, text: str) -> Mask:
        """The records whose `id` or `sort_name` has the hash of this text."""
        hashes = f"SELECT hash({column}) FROM {self.graph.records} ORDER BY n"
        sought = np.uint64(self.db.value(f"SELECT hash({literal(text)})"))
        return self._keep(("hashes", column), lambda: self._numbers(hashes)) == sought

    def having(self, name: str) -> Mask:
        """The records with any value of a property."""

        def read() -> Mask:
            if self.schema.properties[name].takes_concepts:
                return self._mask(self.postings(name).records)
            return self.among(self._values(name))

        return self._keep(("having", name, self.public), read, self._basis(name))

    def of_type(self, name: str, *, subtypes: bool = True) -> Mask:
        def read() -> Mask:
            types = self.postings(TYPE)
            own = np.array([types.values["value"].to_pylist().index(name)])
            return types.holders(types.below(own) if subtypes else own)

        return self._keep(("type", name, subtypes), read, self._basis(TYPE))

    def expecting(self, *, required: bool) -> dict[str, Mask]:
        """For each property, the records whose type requires it, or else only recommends it."""
        found: dict[str, Mask] = {}
        for type in self.schema.types:
            if names := [name for name, level in self.schema.expected(type).items() if level == required]:
                records = self.of_type(type, subtypes=False)
                found |= {name: records | found.get(name, False) for name in names}
        return found

    def incomplete(self, *, required: bool) -> Mask:
        found = self._mask([])
        for name, records in self.expecting(required=required).items():
            found |= records & ~self.having(name)
        return found

    def addresses(self) -> str:
        """The relation `values`, for the properties that hold web addresses."""
        names = [name for name, each in self.schema.properties.items() if each.kind == Property.Kind.URL]
        return f"(FROM {self.graph.values} WHERE {self.db.among('property', names)})"

    def dead_links(self) -> str:
        """The dead ones among `addresses`, with their `problem`."""
        rows = CheckedLink.objects.dead().values_list("url", "problem")
        dead = self.db.table({"value": "TEXT", "problem": "TEXT"}, rows)
        return f"(FROM {self.addresses()} JOIN {dead} USING (value))"

    def with_dead_link(self) -> Mask:
        count, last = CheckedLink.objects.dead().aggregate(Count("pk"), Max("checked")).values()
        if not count:
            return self._mask([])
        return self._keep("dead", lambda: self.among(self.dead_links()), (count, last))

    def order(self, name: str, *, descending: bool = False) -> Numbers:
        """All positions, sorted by a facet's values, and then by name."""

        def read() -> Numbers:
            if name != NAME:
                by_name, ranks = self.order(NAME), self.postings(name).ranks(descending=descending)
                return by_name[np.argsort(ranks[by_name], kind="stable")]
            if descending:
                return self.order(NAME)[::-1]
            return self.positions(self._numbers(f"SELECT n FROM {self.graph.records} ORDER BY sort_name, id"))

        return self._keep(("order", name, descending, self.public), read, self._basis(name))

    def postings(self, name: str) -> Postings:
        return self._keep(("postings", name, self.public), lambda: self._read(name), self._basis(name))

    def codes(self, name: str, condition: str) -> Numbers:
        """Of the values of a facet that meet a condition in SQL."""
        return self._numbers(f"SELECT code FROM {self.db.view(self.postings(name).values)} WHERE {condition}")

    def _read(self, name: str) -> Postings:
        db, records = self.db, self.graph.records
        if name == TYPE:
            types = db.table({"value": "TEXT"}, zip(self.schema.types))
            tree = (line[:2] for line in self.schema.lineage.values() if len(line) > 1)
            parents = db.table({"child": "TEXT", "parent": "TEXT"}, tree)
            return self._postings(f"(SELECT n, type AS value FROM {records})", types, "value", parents)
        if name == SOURCE:
            names = db.table({"source": "BIGINT", "value": "TEXT"}, Dataset.objects.values_list("pk", "name"))
            pairs = f"(FROM (SELECT n, unnest(sources) AS source FROM {records}) JOIN {names} USING (source))"
            return self._postings(pairs, f"(SELECT value FROM {names})", "value")
        if (property := self.schema.properties[name]).takes_concepts:
            return self._read_concepts(name)
        numeric = property.kind in (Property.Kind.INTEGER, Property.Kind.NUMBER)
        values = f"(SELECT DISTINCT value FROM {self._values(name)})"
        return self._postings(
            self._values(name), values, _BY_SIZE if numeric else _ALPHABETICAL.format("value")
        )

    def _read_concepts(self, name: str) -> Postings:
        """Of the concepts in use, and all above them."""
        pairs = self.db.keep(f"SELECT n, concept AS value FROM {self.graph.concepts([name])}")
        level = set(self.db.column(f"SELECT DISTINCT value FROM {pairs}"))
        ids, tree = set(level), []
        broader = Concept.broader.through.objects.exclude(to_concept__status=Concept.Status.REMOVED)
        while level:
            found = list(
                broader.filter(from_concept__in=each_of(level)).values_list("from_concept", "to_concept")
            )
            tree += found
            ids |= (level := {parent for _, parent in found} - ids)
        concepts = Concept.objects.filter(pk__in=each_of(ids))
        if self.public:
            concepts = concepts.exclude(status=Concept.Status.CANDIDATE)
        values = self.db.table({"value": "BIGINT", "label": "TEXT"}, concepts.values_list("pk", "label"))
        parents = self.db.table({"child": "BIGINT", "parent": "BIGINT"}, tree)
        postings = self._postings(pairs, values, f"{_ALPHABETICAL.format('label')}, value", parents)
        self.db.drop(pairs)
        return postings

    def _postings(self, pairs: str, values: str, order: str, parents: str = "") -> Postings:
        """From relations: `pairs` has `n` and `value`, and `parents` has `child` and `parent`."""
        db = self.db
        coded = db.keep(f"SELECT (row_number() OVER (ORDER BY {order}) - 1)::INT AS code, * FROM {values}")
        table = db.arrow(f"FROM {coded} ORDER BY code")
        keys, codes = db.arrays(f"SELECT n, code FROM {pairs} JOIN {coded} USING (value)")
        codes = codes.astype(np.min_scalar_type(len(table)))  # NumPy sorts small integers by radix.
        starts = np.concatenate([[0], np.cumsum(np.bincount(codes, minlength=len(table)))])
        upper, lower, direct = np.zeros(0, int), np.zeros(0, int), np.zeros(0, bool)
        if parents:
            upper, lower, direct = db.arrays(
                f"""WITH RECURSIVE edges AS (
                    SELECT above.code AS up, below.code AS down
                    FROM {parents} JOIN {coded} above ON above.value = parent
                    JOIN {coded} below ON below.value = child
                ), paths AS (
                    SELECT up, down, true AS direct FROM edges
                    UNION SELECT edges.up, paths.down, false FROM paths JOIN edges ON edges.down = paths.up
                ) SELECT up, down, bool_or(direct) FROM paths GROUP BY ALL"""
            )
        db.drop(coded)
        records = self.positions(keys)[np.argsort(codes, kind="stable")]
        return Postings(table, records, starts, len(self.keys), upper, lower, direct)

    def _values(self, name: str) -> str:
        return f"(SELECT n, value FROM {self.graph.values} WHERE property = {literal(name)})"

    def _numbers(self, sql: str) -> Numbers:
        return self.db.arrays(sql)[0]

    def _mask(self, positions: Numbers | Iterable[int]) -> Mask:
        found = np.zeros(len(self.keys), bool)
        found[positions] = True  # type: ignore[index]
        return found

    def _basis(self, name: str) -> Hashable:
        """What a facet depends on beside the records."""
        if name == TYPE:
            return tuple(self.schema.lineage.values())
        if name == SOURCE:
            return self._sources
        property = self.schema.properties[name]
        return (self._links.get(property.pk), self._revisions) if property.takes_concepts else property.kind

    @cached_property
    def _sources(self) -> Hashable:
        return tuple(Dataset.objects.order_by("pk").values_list("pk", "name"))

    @cached_property
    def _revisions(self) -> Hashable:
        return tuple(Vocabulary.objects.values_list("pk", "revision"))

    @cached_property
    def _links(self) -> dict[int, Hashable]:
        """By property. A changed link is a new row, so their number and the last id tell any change."""

        def read() -> dict[int, Hashable]:
            rows = Link.objects.values_list("property").annotate(Count("pk"), Max("pk"))
            return {row[0]: row for row in rows}

        return self._keep(
            "links", read, (Link.objects.count(), Link.objects.aggregate(last=Max("pk"))["last"])
        )

    def _keep(self, name: Hashable, read: Callable[[], T], basis: Hashable = None) -> T:
        if name in self._used:
            return self._used[name]
        stamp = (self.graph.version, basis)
        was, value = _kept.get(name, (None, None))
        if was != stamp:
            value = read()
        with _keeping:
            _kept.pop(name, None)
            _kept[name] = (stamp, value)
            while was != stamp and len(_kept) > 1 and _size() > MOST_BYTES:
                del _kept[next(iter(_kept))]
        return self._used.setdefault(name, value)


def _size() -> int:
    return sum(getattr(value, "nbytes", 0) for _, value in _kept.values())
