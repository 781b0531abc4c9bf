"""The distinct ends for which edges wait. The index must have caught up."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ingest.graph.edge_ends import ID, MATCH, EdgeEnd, EndFinder, ends_in, ends_named
from ingest.graph.fusion import Fusion
from ingest.graph.stored import StoredGraph
from ingest.graph.whole import current_merges
from ingest.models import EndOverride, Source


class EndInUse(NamedTuple):
    end: EdgeEnd
    edges: int
    """How many rows' edges name it."""
    sources: tuple[str, ...]
    obstacle: str
    """Why its edges wait, if they do."""
    decided: str | None
    """The id that a curator pointed it at; empty if it is ignored."""


def missing_ends() -> list[EndInUse]:
    """Those that a curator pointed at a record which has gone are missing again."""
    fusion = Fusion()
    suspects = {*_ids_without_record(fusion), *ends_in(fusion.store, fusion.edge_entries, MATCH).values()}
    suspects |= _decided_ends()
    finder = EndFinder(fusion, current_merges(fusion), suspects)
    return _in_use(fusion, finder, {end for end in suspects if finder.obstacle(end)})


def decided_ends() -> list[EndInUse]:
    fusion, ends = Fusion(), _decided_ends()
    return _in_use(fusion, EndFinder(fusion, current_merges(fusion), ends), ends)


def _decided_ends() -> set[EdgeEnd]:
    return {EdgeEnd(*row) for row in EndOverride.objects.values_list("by", "type", "text")}


def _ids_without_record(fusion: Fusion) -> Iterator[EdgeEnd]:
    """Most ends are a record's own id, and DuckDB rules these out, so that Python sees only the rest."""
    db, schema = fusion.store.db, fusion.schema
    records = StoredGraph(db=db).records
    for side, column in enumerate(("start_at", "end_at")):
        by_type = defaultdict(list)
        for id, entry in fusion.edge_entries.items():
            if (end := ends_named(entry, "", "")[side]).by == ID:
                by_type[end.type].append(id)
        for type, entries in by_type.items():
            fitting = db.among("type", [name for name in schema.types if schema.is_a(name, type)])
            texts = db.column(
                f"""SELECT {column} FROM {fusion.store.edges} WHERE {db.among("entry", entries)}
                EXCEPT SELECT id FROM {records} WHERE {fitting} AND NOT hidden"""
            )
            yield from (EdgeEnd(ID, type, text) for text in texts)


def _in_use(fusion: Fusion, finder: EndFinder, ends: set[EdgeEnd]) -> list[EndInUse]:
    """The commonest first. An edge does not wait for one end if its other is ignored."""
    db, entries, texts = fusion.store.db, fusion.edge_entries, {end.text for end in ends}
    stated = db.all(
        f"""SELECT entry, start_at, end_at, count(*) FROM {fusion.store.edges}
        WHERE entry > 0 AND ({db.among("start_at", texts)} OR {db.among("end_at", texts)}) GROUP BY ALL"""
    )
    names = dict(Source.objects.values_list("mapping", "name"))
    edges, sources = Counter[EdgeEnd](), defaultdict(set)
    for id, start, stop, count in stated:
        named = ends_named(entries[id], start, stop)
        for end in ends.intersection(named):
            if end in finder.decided or not finder.ignores(*named):
                edges[end] += count
                sources[end].add(names[entries[id].mapping_id])
    found = (
        EndInUse(end, count, tuple(sorted(sources[end])), finder.obstacle(end) or "", finder.decided.get(end))
        for end, count in edges.items()
    )
    return sorted(found, key=lambda each: (-each.edges, each.end))
