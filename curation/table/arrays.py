"""The stored graph as arrays. Each is read when first needed, and kept.

Counting a facet of a million records then takes milliseconds, where a join in DuckDB takes a hundred or more.
A position is a row of the segments' files, so after a small change only the last few are read again. An
array may say anything of an outdated row: `standing` leaves those out.
"""

from collections.abc import Callable, Collection, Hashable, Iterable
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Count, Max
from numpy.typing import NDArray

from curation.models import CheckedLink
from curation.table.cache import Cache
from curation.table.filters import SOURCE, TYPE
from curation.table.postings import Lists, Postings
from curation.table.subsets import SPARSE, Mask, Numbers, Subset, members
from ingest.graph import segments
from ingest.graph.stored import StoredGraph
from ingest.graph.votes import BY_SIZE
from ingest.models import Dataset
from kgportal.columnar.engine import literal
from kgportal.db.bulk import each_of
from mappings.models import NAME, Link, Property
from mappings.models.schema import Schema
from vocabularies.models import Concept, Vocabulary

_ALPHABETICAL = "lower(strip_accents({0})), {0}"
_IDENTITY = "(hash(sort_name, id) >> 1)::BIGINT"


def with_size(values: str) -> str:
    """A relation's `value`, and its `size`: a text that sorts as the number does."""
    return f"(SELECT value, {BY_SIZE} AS size FROM (SELECT value, true AS is_numeric FROM {values}))"


class _Hits(NamedTuple):
    records: Mask
    in_name: Numbers

    @property
    def nbytes(self) -> int:
        return self.records.nbytes + self.in_name.nbytes


class Arrays:
    """The index must be current. `public` leaves candidates out."""

    def __init__(self, schema: Schema, *, public: bool = False) -> None:
        self.graph, self.schema, self.public = StoredGraph(), schema, public
        self.db = self.graph.db
        self._keep = Cache(self.graph).get
        self._tails: dict[int, StoredGraph] = {}

    @cached_property
    def keys(self) -> Numbers:
        """The `n` of the record at each position."""

        def read(after: int = -1) -> Numbers:
            rows = segments.relation((each for each in self.graph.segments if each.first > after), "records")
            return np.sort(self._numbers(f"SELECT n FROM {rows}"))

        return self._keep("keys", read, None, lambda old, cut: np.append(old[:cut], read(old[cut - 1])))

    @cached_property
    def standing(self) -> Mask:
        return self._keep("standing", lambda: ~self.among(segments.relation(self.graph.segments, "replaced")))

    @cached_property
    def hidden(self) -> Mask:
        ever = self._holders("hidden", lambda graph: f"{graph.records} WHERE hidden")
        return self._keep("hidden now", lambda: ever & self.standing)

    @cached_property
    def shown(self) -> Mask:
        return self._keep("shown", lambda: self.standing & ~self.hidden)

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

        def read() -> _Hits:
            masks, in_name = [], np.zeros(len(self.keys), np.int8)
            for holders in self.graph.by_word(text, without):
                keys, properties = self.db.arrays(f"FROM {holders}")
                masks.append(self._mask(self.positions(keys)))
                # A record that stands twice still gains only 1.
                in_name[self.positions(keys[properties == self.schema.properties[NAME].pk])] += 1
            return _Hits(reduce(np.logical_and, masks), in_name)

        # Only the last is kept, for the pages and facets that follow a search.
        return self._keep(("search", self.public), read, (text, frozenset(without)))

    def equal(self, column: str, text: str, positions: Numbers | slice) -> Mask:
        """Which of these records have an `id` or `sort_name` with the hash of this text."""

        def read(graph: StoredGraph, known: Numbers) -> Numbers:
            keys, own = self.db.arrays(f"SELECT n, hash({column}) FROM {graph.records}")
            hashes = _padded(known, len(self.keys))
            hashes[self.positions(keys)] = own
            return hashes

        wanted = np.uint64(self.db.value(f"SELECT hash({literal(text)})"))
        hashes = self._keep(
            ("hashes", column),
            lambda: read(self.graph, np.zeros(0, np.uint64)),
            extend=lambda old, cut: read(self._tail(cut), old[:cut]),
        )
        return hashes[positions] == wanted

    def having(self, name: str) -> Mask:
        """The records with any value of a property."""
        if self.schema.properties[name].takes_concepts:
            return self.postings(name).filled
        return self._holders(("having", name), lambda graph: self._pairs(name, graph), self._basis(name))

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
            found |= records > self.having(name)
        return found

    def addresses(self, graph: StoredGraph | None = None) -> str:
        """The relation `values`, for the properties that hold web addresses."""
        names = [name for name, each in self.schema.properties.items() if each.kind == Property.Kind.URL]
        return f"(FROM {(graph or self.graph).values} WHERE {self.db.among('property', names)})"

    def dead_links(self, graph: StoredGraph | None = None) -> str:
        """The dead ones among `addresses`, with their `problem`."""
        rows = CheckedLink.objects.dead().values_list("url", "problem")
        dead = self.db.table({"value": "TEXT", "problem": "TEXT"}, rows)
        return f"(FROM {self.addresses(graph)} JOIN {dead} USING (value))"

    def with_dead_link(self) -> Mask:
        count, last = CheckedLink.objects.dead().aggregate(Count("pk"), Max("checked")).values()
        if not count:
            return self._mask([])
        return self._holders("dead", self.dead_links, (count, last))

    def sorted(
        self, records: Subset, name: str, *, descending: bool = False, most: int | None = None
    ) -> Numbers:
        """Their positions, by a facet's values and then by name. It may end after `most`."""
        order = self._order(name, descending)
        if not records.is_sparse:
            if most is not None:
                start = order[: 4 * SPARSE * most]
                if len(found := start[members(records.mask, start)]) >= most:
                    return found
            return order[members(records.mask, order)]

        def read() -> Numbers:
            places = np.zeros(len(self.keys), np.int32)
            places[order] = np.arange(len(order), dtype=np.int32)
            return places

        basis = None if name == NAME else self._basis(name)
        places = self._keep(("places", name, descending, self.public), read, basis)
        return records.positions[np.argsort(places[records.positions])]

    def _order(self, name: str, descending: bool) -> Numbers:
        if name == NAME:
            return self._by_name()[:: -1 if descending else 1]

        def read() -> Numbers:
            by_name, ranks = self._by_name(), self.postings(name).ranks(descending=descending)
            return by_name[np.argsort(ranks[by_name], kind="stable")]

        return self._keep(("order", name, descending, self.public), read, self._basis(name))

    def postings(self, name: str) -> Postings:
        def extend(old: Postings, cut: int) -> Postings | None:
            """Unless a changed record brings a new value."""
            pairs = f"{self._pairs(name, self._tail(cut))} LEFT JOIN {self.db.view(old.values)} USING (value)"
            keys, codes = self.db.arrays(f"SELECT n, coalesce(code, -1) FROM {pairs}")
            return None if -1 in codes else old.extended(cut, self.positions(keys), codes, len(self.keys))

        key = ("postings", name, self.public)
        return self._keep(key, lambda: self._read(name), self._basis(name), extend)

    def codes(self, name: str, condition: str) -> Numbers:
        """Of the values of a facet that meet a condition in SQL."""
        return self._numbers(f"SELECT code FROM {self.db.view(self.postings(name).values)} WHERE {condition}")

    def _by_name(self) -> Numbers:
        """It is kept with a hash of each name and id, by which a changed record finds its old place."""

        def read(graph: StoredGraph) -> Numbers:
            sql = f"SELECT n, {_IDENTITY} FROM {graph.records} ORDER BY sort_name, id"
            keys, hashes = self.db.arrays(sql)
            return np.stack([self.positions(keys), hashes])

        def extend(old: Numbers, cut: int) -> Numbers | None:
            """Unless a record is new, or has another name."""
            stays = (old[0] < cut) & self.standing.take(old[0], mode="clip")
            left, (positions, hashes) = np.flatnonzero(~stays), read(self._tail(cut))
            taken = left[np.isin(old[1, left], hashes)]
            if not np.array_equal(old[1, taken], hashes):
                return None
            new, stays[taken] = old.copy(), True
            new[0, taken] = positions
            return new if len(taken) == len(left) else new.compress(stays, axis=1)

        return self._keep("by name", lambda: read(self.graph), extend=extend)[0]

    def _holders(self, name: Hashable, rows: Callable[[StoredGraph], str], basis: Hashable = None) -> Mask:
        def extend(old: Mask, cut: int) -> Mask:
            return _padded(old[:cut], len(self.keys)) | self.among(rows(self._tail(cut)))

        return self._keep(name, lambda: self.among(rows(self.graph)), basis, extend)

    def _tail(self, cut: int) -> StoredGraph:
        """The records from this position on."""
        if cut not in self._tails:
            self._tails[cut] = self.graph.only(self.keys[cut:][self.standing[cut:]].tolist())
        return self._tails[cut]

    def _pairs(self, name: str, graph: StoredGraph) -> str:
        """A relation with the `n` of each record, and each `value` that it has in a facet."""
        if name == TYPE:
            return f"(SELECT n, type AS value FROM {graph.records})"
        if name == SOURCE:
            names = self.db.table({"source": "BIGINT", "value": "TEXT"}, self._sources)
            pairs = f"(SELECT n, unnest(sources) AS source FROM {graph.records})"
            return f"(FROM {pairs} JOIN {names} USING (source))"
        if self.schema.properties[name].takes_concepts:
            return f"(SELECT n, concept AS value FROM {graph.concepts([name])})"
        return f"(SELECT n, value FROM {graph.values} WHERE property = {literal(name)})"

    def _read(self, name: str) -> Postings:
        db, pairs = self.db, self._pairs(name, self.graph)
        if name == TYPE:
            tree = (line[:2] for line in self.schema.lineage.values() if len(line) > 1)
            parents = db.table({"child": "TEXT", "parent": "TEXT"}, tree)
            return self._postings(
                pairs, db.table({"value": "TEXT"}, zip(self.schema.types)), "value", parents
            )
        if name == SOURCE:
            names = db.table({"value": "TEXT"}, (each[1:] for each in self._sources))
            return self._postings(pairs, names, "value")
        if (property := self.schema.properties[name]).takes_concepts:
            return self._read_concepts(db.keep(f"FROM {pairs}"))
        values = f"(SELECT DISTINCT value FROM {pairs})"
        if property.kind in (Property.Kind.INTEGER, Property.Kind.NUMBER):
            return self._postings(pairs, with_size(values), "size, value")
        return self._postings(pairs, values, _ALPHABETICAL.format("value"))

    def _read_concepts(self, pairs: str) -> Postings:
        """Of the concepts in a table, and all above them."""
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
        positions, codes = self.positions(keys), codes.astype(np.min_scalar_type(len(table)))
        del keys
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
        by_code, by_record = (
            Lists.of(codes, positions, len(table)),
            Lists.of(positions, codes, len(self.keys)),
        )
        return Postings(table, *by_code, by_record, upper, lower, direct)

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
    def _sources(self) -> tuple[tuple[int, str], ...]:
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


def _padded(array: NDArray[Any], size: int) -> NDArray[Any]:
    return np.pad(array, (0, size - len(array)))
