"""Fusing all the edges, a slice at a time: finding their ends among the records, and joining their rows."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import pairwise

from ingest.graph.edge_ends import (
    CONCEPT,
    ID,
    MATCH,
    EndFinder,
    end_links,
    ends_in,
    ends_named,
    fits,
    with_decided_ids,
)
from ingest.graph.fused_edges import picks_of, removals_in, rulings_of
from ingest.graph.fusion import Fusion, Merges
from ingest.graph.slices import EdgeSlice, between, per_slice
from ingest.graph.votes import VALUES
from ingest.models import EndOverride
from ingest.store.reading import Store
from kgportal.columnar.engine import literal


def _name(kind: str, text: str) -> str:
    """As one key, or DuckDB would first join every record to every mapping entry by the kind alone."""
    return f"if({kind} = '', {text}, {kind} || chr(0) || {text})"


class EdgeFuser:
    def __init__(
        self, fusion: Fusion, merges: Merges, leads: str, types: Callable[[str, str], str], bounds: list[str]
    ) -> None:
        """The arguments are as `Graph` has them."""
        self.fusion, self.store, self.db = fusion, fusion.store, fusion.store.db
        self.merges, self.leads, self.types, self.bounds = merges, leads, types, bounds

    def slices(self, entries: Collection[int] | None) -> Iterator[EdgeSlice]:
        """Of all edges, or of those that these mapping entries state."""
        db, count, most = self.db, 0, per_slice(self.store, "edges")
        rulings = rulings_of(self.fusion, self.fusion.edge_overrides, self.merges)
        columns = dict.fromkeys(("start_id", "end_id", "relation", "key"), "TEXT")
        identity = f"USING ({', '.join(columns)})"
        removed = f"ANTI JOIN {db.table(columns, gone)} {identity}" if (gone := removals_in(rulings)) else ""
        rows = [
            (*edge, name, each.value) for edge, own in picks_of(rulings).items() for name, each in own.items()
        ]
        chosen = db.table(columns | {"property": "TEXT", "pick": "TEXT"}, rows)
        wanted = "true" if entries is None else db.among("entry", entries)
        for some in self._resolved_in_ranges():
            stated = db.keep(
                f"""SELECT {count} + dense_rank() OVER edge AS n, * EXCLUDE (entry),
                    rank() OVER edge = row_number() OVER edge AS is_first
                FROM {some} {removed} WHERE {wanted}
                WINDOW edge AS (ORDER BY start_id, end_id, relation, key)"""
            )
            last = db.value(f"SELECT coalesce(max(n), {count}) FROM {stated}")
            has_values = db.value(f"SELECT bool_or(len(facts) > 0) FROM {stated}")
            for first in range(count + 1, last + 1, most):
                own = f"(FROM {stated} WHERE n BETWEEN {first} AND {first + most - 1})"
                edges = f"(SELECT n, {', '.join(columns)}, start_type, end_type FROM {own} WHERE is_first)"
                picks = f"(SELECT n, property, pick FROM {chosen} JOIN {edges} {identity})" if rows else ""
                values = f"({self.fusion.votes.on(own, picks)})" if has_values else db.table(VALUES, ())
                yield EdgeSlice(edges, values, bool(has_values))
            count = last
            db.drop(stated)

    def _resolved_in_ranges(self) -> Iterator[str]:
        """`_resolved`, by the `bounds` of the edges' starts, so that no join or sort outgrows the memory."""
        db, entries = self.db, self.fusion.edge_entries
        if not self.bounds:
            names = self._names("", "")
            yield self._resolved(with_decided_ids(self.store, entries), names, names)
            return
        # The files are sorted by the stated start, which for these edges need not be the fused one.
        unsorted = [id for id, each in entries.items() if each.relation.undirected or each.start_by == MATCH]
        merged = f"start_at IN (SELECT node FROM {self.leads})" if self.merges.leads else "false"
        apart = f"({db.among('entry', unsorted)} OR {merged})"
        are_starts_decided = EndOverride.objects.filter(by=ID).exists()
        tables: list[str] = []

        def named(stated: str, side: str) -> str:
            """With the range spelled out, DuckDB skips most of the records."""
            low, high = db.all(f"SELECT min({side}_at), max({side}_at) FROM {stated}")[0]
            if low is None:
                return db.table({"kind": "TEXT", "text": "TEXT", "id": "TEXT", "type": "TEXT"}, ())
            within = f"text BETWEEN {literal(low)} AND {literal(high)}"
            wanted = f"{within} AND text IN (SELECT {side}_at FROM {stated})"
            tables.append(db.keep(f"FROM ({self._names(low, high)}) WHERE {wanted}"))
            return tables[-1]

        def resolved(store: Store, where: str) -> str:
            """It lasts until the next call."""
            db.drop(*tables)
            tables[:] = [stated := db.keep(f"FROM {with_decided_ids(store, entries)} WHERE {where}")]
            return self._resolved(stated, f"FROM {named(stated, 'start')}", f"FROM {named(stated, 'end')}")

        moved = ""
        if unsorted or self.merges.leads:
            moved = db.keep(f"FROM {resolved(self.store, apart)} ORDER BY start_id")
        for low, high in pairwise(["", *self.bounds, ""]):
            store = self.store if are_starts_decided else self.store.reaching("edges", low, high)
            some = resolved(store, f"{between(low, high, 'start_at')} AND NOT {apart}")
            others = f"UNION ALL FROM {moved} WHERE {between(low, high, 'start_id')}" if moved else ""
            yield f"(FROM {some} {others})"
        db.drop(*tables)

    def _resolved(self, edges: str, starts: str, ends: str) -> str:
        """Those of some stated edges that do not wait, with the id and type of each end."""
        found = self._joined(edges, starts, ends, to_concepts=False)
        if concepts := self._concept_names:
            return f"(FROM {found} UNION ALL FROM {self._joined(edges, starts, concepts, to_concepts=True)})"
        return found

    @cached_property
    def _concept_names(self) -> str:
        """Like `_names`, for the concepts that the values at edges' ends resolve to. Empty if none."""
        links = end_links().filter(term__uses__gt=0).values_list("term__field", "term__text", "concept__uri")
        relations = [name for name, each in self.fusion.schema.relations.items() if each.to_concept]
        added = {
            ("", each.end, each.end) for each in self.fusion.edge_overrides if each.relation in relations
        }
        if not (rows := [*((str(field), *rest) for field, *rest in links), *added]):
            return ""
        concepts = self.db.table({"kind": "TEXT", "text": "TEXT", "id": "TEXT"}, rows)
        names = f"""SELECT kind, text, id, coalesce(type, '') AS type
            FROM {concepts} LEFT JOIN {self.types("", "")} USING (id)"""
        return f"FROM {self.db.keep(names)}"

    def _names(self, low: str, high: str) -> str:
        """The query for the records that ends in a range can name: by id, or under a type by `match`."""
        return f"SELECT '' AS kind, id AS text, id, type FROM {self.types(low, high)} {self._aliases}"

    @cached_property
    def _aliases(self) -> str:
        """What to add to a query of `_names` for those that are not a record's own id."""
        db, entries = self.db, self.fusion.edge_entries
        aliases = (
            [f"SELECT '' AS kind, node AS text, lead AS id FROM {self.leads}"] if self.merges.leads else []
        )
        if matches := set(ends_in(self.store, entries, MATCH).values()):
            finder = EndFinder(self.fusion, self.merges, matches)
            found = [(end.type, end.text, ids[0]) for end in matches if len(ids := finder.nodes(end)) == 1]
            aliases.append(f"FROM {db.table({'kind': 'TEXT', 'text': 'TEXT', 'id': 'TEXT'}, found)}")
        if not aliases:
            return ""
        others = f"({' UNION ALL '.join(aliases)}) JOIN {self.types('', '')} USING (id)"
        return f"UNION ALL FROM {db.keep(f'SELECT kind, text, id, type FROM {others}')}"

    def _joined(self, edges: str, start_names: str, end_names: str, *, to_concepts: bool) -> str:
        db, schema = self.db, self.fusion.schema
        entries = {
            id: each
            for id, each in self.fusion.edge_entries.items()
            if (each.end_by == CONCEPT) == to_concepts
        }
        columns = {"entry": "INT", "relation": "TEXT", "undirected": "BOOL"}
        columns |= {"start_kind": "TEXT", "start_types": "TEXT[]", "end_kind": "TEXT", "end_types": "TEXT[]"}
        rules = []
        for id, entry in entries.items():
            rule: list[object] = [id, entry.relation.name, entry.relation.undirected]
            for by, type, _, field in ends_named(entry, "", ""):
                fitting = [name for name in schema.types if fits(schema, name, type)] if by == ID else None
                rule += [type if by == MATCH else str(field or ""), fitting]
            rules.append(rule)
        ends = ", ".join(
            f"if(undirected AND b.id < a.id, {other}.{column}, {own}.{column}) AS {side}_{column}"
            for side, own, other in (("start", "a", "b"), ("end", "b", "a"))
            for column in ("id", "type")
        )
        return f"""(
            SELECT {ends}, relation, key, entry, row_id, seq, facts
            FROM {edges} JOIN {db.table(columns, rules)} USING (entry)
            JOIN ({start_names}) a ON {_name("a.kind", "a.text")} = {_name("start_kind", "start_at")}
            JOIN ({end_names}) b ON {_name("b.kind", "b.text")} = {_name("end_kind", "end_at")}
            WHERE coalesce(list_contains(start_types, a.type), true)
                AND coalesce(list_contains(end_types, b.type), true)
        )"""
