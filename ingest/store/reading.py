"""The one way to read stored rows."""

from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from copy import copy
from functools import cache, cached_property, lru_cache
from hashlib import blake2b
from typing import NamedTuple, Self

from ingest.models import Run
from ingest.store.curated import curated_rows
from ingest.store.damage import DamagedPartError
from ingest.store.parts import COLUMNS, ORDERS, Fact, StoredPart, facts_of, names_in, published_parts
from kgportal.columnar import bloom, files, spans
from kgportal.columnar.engine import FEW, Session
from kgportal.db.bulk import batched

PARTS_AT_ONCE = 8


class Statement(NamedTuple):
    """What one row says of one node."""

    row_id: int
    entry: int
    node: str
    facts: tuple[Fact, ...]


class Edge(NamedTuple):
    """An edge as one row states it. Whether its ends exist is found out when the graph is read."""

    row_id: int
    seq: int
    entry: int
    start: str
    end: str
    key: str
    facts: tuple[Fact, ...]


class Store:
    """One state of the stored rows, which later runs do not change.

    `rows`, `statements`, `edges`, `ends` and `uses` are relations for `db`, with the columns in `COLUMNS`.
    """

    def __init__(self, parts: Iterable[StoredPart] = (), db: Session | None = None, only: str = "") -> None:
        self.parts, self._only = list(parts), only
        self._curated: Callable[[str], Sequence[tuple[object, ...]]] = lambda table: ()
        self._about: dict[frozenset[str], str] = {}
        if db:
            self.db = db

    @cached_property
    def db(self) -> Session:
        return Session()

    @classmethod
    def after(cls, run: Run | None) -> Self:
        """What a run's dataset states as of that run."""
        return cls(map(StoredPart.from_json, (run and run.parts) or ()))

    @classmethod
    def live(cls, *, without: int | None = None) -> Self:
        """What the graph shows, with what curators made, perhaps without one dataset."""
        store = cls(published_parts(without))
        store._curated = cache(curated_rows)
        return store

    @classmethod
    def with_staged(cls, run: Run) -> Self:
        """What the graph would show if a run were published.

        Other datasets' damaged parts are left out, or two damaged sources could never be rebuilt.
        """
        others = cls.live(without=run.dataset_id).parts
        store = cls([*(part for part in others if cls([part]).is_whole()), *cls.after(run).parts])
        store._curated = cache(curated_rows)
        return store

    @classmethod
    def kept(cls, run: Run | None) -> Self | None:
        """Like `after`, for a run that may be old. None if its parts are pruned or damaged."""
        store = cls.after(run)
        return store if run is None or (run.parts is not None and store.is_whole()) else None

    def is_whole(self) -> bool:
        return files.are_whole(file for part in self.parts for file in part.files.values())

    def size(self, table: str) -> int:
        """How many rows a table's files hold, the withdrawn included."""
        return sum(part.count(table) for part in self.parts) + len(self._curated(table))

    def relation(self, table: str) -> str:
        if rows := self._curated(table):
            return f"(FROM {self._stored(table)} UNION ALL FROM {self.db.table(COLUMNS[table], rows)})"
        return self._stored(table)

    def _stored(self, table: str) -> str:
        if not (stored := self._files(table)):
            columns = ", ".join(f"NULL::{type} AS {name}" for name, type in COLUMNS[table].items())
            return f"(SELECT {columns} WHERE false)"
        withdrawn = self._files("withdrawn")
        standing = f" ANTI JOIN {withdrawn} gone USING (row_id)" if withdrawn else ""
        return f"(FROM {stored} stored{standing}{f' WHERE {self._only}' if self._only else ''})"

    rows = property(lambda self: self.relation("rows"))
    statements = property(lambda self: self.relation("statements"))
    edges = property(lambda self: self.relation("edges"))
    ends = property(lambda self: self.relation("ends"))
    uses = property(lambda self: self.relation("uses"))

    def _files(self, table: str) -> str:
        stored = [part.files[table] for part in self.parts if table in part.files]
        if lost := files.first_damaged(stored):
            raise DamagedPartError(lost.name)
        return files.relation(stored) if stored else ""

    def look_up(self, table: str, keys: Collection[str]) -> str:
        """The statements about these nodes, the `edges` that start at them or the `ends` that end at them."""
        [column] = ORDERS[table]
        some = self._with_parts(bloom.sift(self.db, self._by_file(table), column, keys))
        return f"(FROM {some.relation(table)} WHERE {self.db.among(column, keys)})"

    def about(self, nodes: Collection[str]) -> str:
        """`look_up` for statements, as a table that lasts until other nodes are asked for.

        So a page that fuses its records and then traces them reads the files once.
        """
        if (wanted := frozenset(nodes)) not in self._about:
            self.db.drop(*self._about.values())
            self._about = {}
            self._about[wanted] = self.db.keep(f"FROM {self.look_up('statements', wanted)}")
        return self._about[wanted]

    def reaching(self, table: str, low: str, high: str) -> "Store":
        """Without the parts whose `statements` or `edges` all lie outside a range of ids, as in `spans`."""
        [column] = ORDERS[table]
        return self._with_parts(spans.reaching(self._by_file(table), column, low, high, "entry"))

    def _by_file(self, table: str) -> dict[files.StoredFile, StoredPart]:
        return {part.files[table]: part for part in self.parts if table in part.files}

    def _with_parts(self, parts: list[StoredPart]) -> Self:
        """It keeps the session, and what curators made."""
        some = copy(self)
        some.db, some.parts, some._about = self.db, parts, {}
        return some

    def only(self, row_ids: Iterable[int]) -> "Store":
        """Those of these rows that it has."""
        ids = sorted(set(row_ids))
        parts = [
            part for part in self.parts if bisect_left(ids, part.first) < bisect_left(ids, part.last + 1)
        ]
        return Store(parts, self.db, self.db.among("row_id", ids))

    def by_part(self) -> list["Store"]:
        return [Store([part], self.db, self._only) for part in self.parts]

    def without(self, other: "Store") -> "Store":
        """The rows that another state lacks. The parts that both have are not read."""
        own = Store((part for part in self.parts if part not in other.parts), self.db)
        others = Store(
            part
            for part in other.parts
            if any(part.first <= each.last and each.first <= part.last for each in own.parts)
        )
        if not others.parts:
            return own
        ids = self.db.keep(f"SELECT row_id FROM {own.rows} ANTI JOIN {others.rows} USING (row_id)")
        return Store(own.parts, self.db, f"row_id IN (FROM {ids})")

    def row_ids(self) -> list[int]:
        return self.db.column(f"SELECT row_id FROM {self.rows} ORDER BY 1")

    def node_ids(self, among: Collection[str] | None = None) -> list[str]:
        """The ids that its rows state, in order."""
        stated = self.statements if among is None else self.look_up("statements", among)
        return self.db.column(f"SELECT DISTINCT node FROM {stated} ORDER BY 1")

    def stated(self, nodes: Collection[str] | None = None) -> list[Statement]:
        """The statements about these nodes, or all, in the order of their rows."""
        stated = self.statements if nodes is None else self.look_up("statements", nodes)
        sql = f"SELECT row_id, entry, node, facts FROM {stated} ORDER BY row_id, seq"
        return [Statement._make((*row[:3], facts_of(row[3]))) for row in self.db.all(sql)]

    def stated_edges(self, where: str = "true", among: str = "", limit: int | None = None) -> list[Edge]:
        """Those that meet a condition, of all or of a `look_up`, in the order of their rows."""
        columns, most = ", ".join(COLUMNS["edges"]), f"LIMIT {limit}" if limit else ""
        rows = self.db.all(f"SELECT {columns} FROM {among or self.edges} WHERE {where} ORDER BY 1, 2 {most}")
        return [Edge._make((*row[:6], facts_of(row[6]))) for row in rows]

    def uses_of(self, terms: Collection[int]) -> str:
        """The relation `uses`, for some terms."""
        return f"(FROM {self.uses} WHERE {self.db.among('term', terms)})"

    def holders(self, terms: Collection[int], limit: int | None = None) -> dict[str, int]:
        """The ids of the nodes that hold any of these terms, each with the first row that says so."""
        uses = f"SELECT node, row_id FROM {self.uses_of(terms)} WHERE node IS NOT NULL"
        # Several rows can speak of one node.
        uses += f" LIMIT {limit * 10}" if limit else ""
        return dict(self.db.all(f"SELECT node, min(row_id) FROM ({uses}) GROUP BY 1 ORDER BY 2, 1")[:limit])

    def rows_by_term(self, terms: Collection[int]) -> dict[int, set[int]]:
        rows = (
            self.db.all(f"SELECT term, list(row_id) FROM {self.uses_of(terms)} GROUP BY 1") if terms else []
        )
        return {term: set(ids) for term, ids in rows}

    def repeats(self, groups: Collection[frozenset[int]]) -> dict[frozenset[int], int]:
        """For groups of terms: by how many the uses of each one's terms exceed its rows.

        A damaged part counts for nothing, so that decisions and the run that rebuilds it can go on.
        """
        needed = ("uses", "withdrawn")
        parts = [p for p in self.parts if all(files.is_whole(p.files[t]) for t in needed if t in p.files)]
        known = _repeats_in(frozenset(names_in(parts)))
        digests = {group: blake2b(array("q", sorted(group)), digest_size=16).digest() for group in groups}
        if due := [group for group, digest in digests.items() if digest not in known]:
            terms, excess = frozenset().union(*due), Counter[int]()
            pairs = ((term, number) for number, group in enumerate(due) for term in group)
            members = self.db.table({"term": "BIGINT", "grouped": "INT"}, pairs)
            mixed = "SELECT grouped, row_id FROM held GROUP BY ALL HAVING min(term) < max(term)"
            # The rows of many terms would not fit in memory at once.
            for some in batched(parts, PARTS_AT_ONCE) if len(terms) > FEW else [parts]:
                held = f"{Store(some, self.db).uses_of(terms)} JOIN {members} USING (term)"
                found = self.db.all(
                    f"""WITH held AS MATERIALIZED (SELECT grouped, row_id, term FROM {held})
                    SELECT grouped, count(DISTINCT (row_id, term)) - count(DISTINCT row_id)
                    FROM held SEMI JOIN ({mixed}) USING (grouped, row_id) GROUP BY 1"""
                )
                excess.update(dict(found))
            known |= {digests[group]: excess[number] for number, group in enumerate(due)}
        return {group: known[digest] for group, digest in digests.items()}


@lru_cache(1)
def _repeats_in(names: frozenset[str]) -> dict[bytes, int]:
    """What has been counted in these files, which never change. So publishing can count ahead.

    A group goes by its digest, since the previews of patterns ask about many large ones.
    """
    return {}
