"""Reading the stored graph. It is as current as the index: call `index.upkeep.catch_up` first."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from functools import cached_property
from hashlib import blake2b
from typing import Any, NamedTuple, Self

from ingest.graph import tokens
from ingest.graph.overrides import properties_taking
from ingest.graph.segments import Segment, are_whole, probed, relation
from ingest.graph.stamps import is_current
from ingest.models import IndexState
from kgportal.columnar import bloom, spans
from kgportal.columnar.engine import Session, literal
from kgportal.columnar.files import StoredFile
from kgportal.db import bulk
from mappings.models import Link, Property
from vocabularies.models import Concept

MOST_WORDS = 30
SHORTEST_PREFIX = 3
COMMON = 20_000
"""A last word that more records hold is not searched as a prefix."""


class Counts(NamedTuple):
    """Of the records that are not hidden, but for `hidden` itself."""

    types: dict[str, int]
    """By each record's own type, the commonest first."""
    sources: dict[int, int]
    hidden: int
    conflicts: int


class StoredGraph:
    """One state of the fused graph, which later changes leave as it is. Its relations are for `db`.

    `n` is a record's key. A record gets a new and higher one whenever it is fused again.
    """

    def __init__(self, state: IndexState | None = None, db: Session | None = None) -> None:
        self.state = state or IndexState.get()
        self.segments = Segment.listed(self.state.segments)
        self.last_key = self.segments[-1].last if self.segments else 0
        self._only = ""
        if db:
            self.db = db

    @classmethod
    def if_current(cls, db: Session | None = None) -> Self | None:
        """The stored graph, unless it is behind or damaged."""
        return graph if is_current() and are_whole((graph := cls(db=db)).segments) else None

    @cached_property
    def db(self) -> Session:
        return Session()

    @cached_property
    def edge_segments(self) -> list[Segment]:
        return Segment.listed(self.state.edge_segments)

    @cached_property
    def version(self) -> str:
        """It changes with the records. Decisions on values do not change them, only their `concepts`."""
        return blake2b(repr(self.state.segments).encode(), digest_size=8).hexdigest()

    @cached_property
    def counts(self) -> Counts:
        counts: dict[str, Any] = self.state.counts
        return Counts(
            dict(sorted(counts.get("types", {}).items(), key=lambda each: (-each[1], each[0]))),
            {int(id): count for id, count in counts.get("sources", {}).items()},
            counts.get("hidden", 0),
            counts.get("conflicts", 0) + sum(each.count("edge_conflicts") for each in self.edge_segments),
        )

    @property
    def has_current_edges(self) -> bool:
        return self.state.edges_step == self.state.step and are_whole(self.edge_segments)

    def relation(self, table: str) -> str:
        """One of `segments.RECORD_TABLES`, but for `words`."""
        return self._standing(relation(self.segments, table))

    def _standing(self, rows: str) -> str:
        if self._only:
            return f"(FROM {rows} WHERE {self._only})"
        if any(segment.outdated for segment in self.segments):
            return f"(FROM {rows} ANTI JOIN {relation(self.segments, 'replaced')} USING (n))"
        return rows

    @property
    def records(self) -> str:
        """`n`, `id`, `name`, `sort_name`, `type`, `sources` and `hidden`, among others."""
        return self.relation("records")

    def records_with(self, ids: Collection[str]) -> str:
        """`records`, for these ids."""
        rows = relation(bloom.sift(self.db, self._by_records_file(), "id", ids), "records")
        return f"(FROM {self._standing(rows)} WHERE {self.db.among('id', ids)})"

    def records_reaching(self, low: str, high: str) -> str:
        """`records`, without the segments whose ids all lie outside a range, as in `spans`."""
        return self._standing(relation(spans.reaching(self._by_records_file(), "id", low, high), "records"))

    def _by_records_file(self) -> dict[StoredFile, Segment]:
        return {each.files["records"]: each for each in self.segments if "records" in each.files}

    @property
    def values(self) -> str:
        """`n`, `property` and `value`, for each value that shows. A filter on the property reads little."""
        return f"(SELECT n, property, unnest(shown) AS value FROM {self.relation('values')})"

    @property
    def terms(self) -> str:
        """`n` and `term`. A filter on the term reads little."""
        return self.relation("terms")

    def only(self, keys: Iterable[int]) -> Self:
        """Just the records with these keys, which must be from this state."""
        ascending, some = sorted(keys), copy(self)
        some.db, some._only = self.db, self.db.among("n", ascending)
        some.segments = [
            each
            for each in self.segments
            if bisect_left(ascending, each.first) < bisect_right(ascending, each.last)
        ]
        return some

    def concepts(
        self, properties: Collection[str] | None = None, concepts: Collection[int] | None = None
    ) -> str:
        """`n`, `property` and `concept`, for each link of a record to a concept: all, or only of these.

        It reads the terms' links from the database as they are now, and applies curators' corrections.
        """
        db, links, known = self.db, Link.objects.filter(term__uses__gt=0), Concept.objects.all()
        if properties is not None:
            links = links.filter(property__name__in=properties)
        if concepts is not None:
            links = links.filter(concept__in=bulk.each_of(list(concepts)))
            known = known.filter(id__in=bulk.each_of(list(concepts)))
        if self._only:
            links = links.filter(term__in=bulk.each_of(db.column(f"SELECT DISTINCT term FROM {self.terms}")))
        rows = list(links.values_list("term", "property__name", "concept"))
        linked = db.table({"term": "BIGINT", "property": "TEXT", "concept": "BIGINT"}, rows)
        held = "true" if concepts is None else db.among("term", {row[0] for row in rows})
        found = (
            f"SELECT n, property, concept FROM (FROM {self.terms} WHERE {held}) JOIN {linked} USING (term)"
        )
        if any(segment.count("corrections") for segment in self.segments):
            corrections = self.relation("corrections")
            uris = db.column(f"SELECT DISTINCT uri FROM {corrections}")
            known = known.filter(uri__in=bulk.each_of(uris))
            columns = {"uri": "TEXT", "concept": "BIGINT", "status": "TEXT"}
            named = db.table(columns, known.values_list("uri", "id", "status"))
            corrected = f"{corrections} JOIN {named} USING (uri)"
            wanted = "true" if properties is None else db.among("property", properties)
            taking = db.table({"property": "TEXT", "uri": "TEXT"}, properties_taking(uris))
            removed = f"(FROM {corrected} WHERE NOT added)"
            # As `NodeOverrides.reaches` has it.
            found = f"""FROM ({found}) ANTI JOIN {removed} USING (n, property, concept)
                ANTI JOIN (FROM {removed} ANTI JOIN {taking} USING (property, uri)) USING (n, concept)
                UNION ALL SELECT n, property, concept FROM {corrected}
                WHERE added AND status <> {literal(Concept.Status.REMOVED.value)} AND {wanted}"""
        return f"(SELECT DISTINCT * FROM ({found}))"

    def matching(self, text: str, without: Collection[str] = ()) -> str:
        """`n`, perhaps repeated, of the records that hold all of a text's words. See `by_word`."""
        # As tables, since their sizes tell DuckDB in which order to join.
        *others, last = (self.db.keep(f"SELECT n FROM {each}") for each in self.by_word(text, without))
        return f"(SELECT n FROM {last} {' '.join(f'SEMI JOIN {each} USING (n)' for each in others)})"

    def by_word(self, text: str, without: Collection[str] = ()) -> list[str]:
        """For each word, the `n` and `property` that hold it, outside the properties in `without`.

        The last word also finds those that it begins. A text with no words finds the record with that id.
        """
        from kgportal.columnar.probes import Between

        if not (words := tokens.words(text)[:MOST_WORDS]):
            return [f"(SELECT n, 0 AS property FROM {self.records} WHERE id = {literal(text)})"]
        ignored = list(Property.objects.filter(name__in=without).values_list("id", flat=True))
        searched = f"NOT {self.db.among('property', ignored)}"

        def holding(postings: str, condition: str = "true") -> str:
            keys = f"SELECT unnest(keys) AS n, property FROM {postings} WHERE {searched} AND {condition}"
            return self._standing(f"({keys})")

        def spelled(low: str, high: str) -> str:
            return probed(self.db, self.segments, "words", "property", "keys", word=Between(low, high))

        *others, last = words
        postings = spelled(last, last + chr(0x10FFFF) * (len(last) >= SHORTEST_PREFIX))
        exactly = holding(postings, f"word = {literal(last)}")
        found = exactly if _has_more(self.db, exactly, COMMON) else holding(postings)
        return [*(holding(spelled(word, word)) for word in set(others)), found]

    def having(self, properties: Sequence[str], wanted: Collection[Sequence[str]]) -> list[str]:
        """The ids of the records that show, for each property, a value that one of `wanted` gives it."""
        db, found = self.db, []
        for property, values in zip(properties, zip(*wanted, strict=True), strict=True):
            where = f"property = {literal(property)} AND {db.among('value', set(values))}"
            found.append(f"SELECT n FROM {self.values} WHERE {where}")
        return db.column(f"SELECT id FROM {self.only(db.column(' INTERSECT '.join(found))).records}")


def _has_more(db: Session, keys: str, most: int) -> bool:
    """Whether a table has more distinct keys than that. Its first rows tend to settle it."""
    [(rows, distinct)] = db.all(f"SELECT count(*), count(DISTINCT n) FROM (FROM {keys} LIMIT {4 * most})")
    return distinct > most or (rows == 4 * most and db.value(f"SELECT count(DISTINCT n) FROM {keys}") > most)
