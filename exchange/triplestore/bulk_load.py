"""Filling the empty curated graph and sources' graphs: DuckDB writes files, and Oxigraph loads them in bulk.

The default graph goes first. It is a third of the curated graph's work, and all that most queries need.
"""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from django.conf import settings

from exchange.triples.tabular import TabularTranslator, line, quoted
from exchange.triplestore import store, updates
from exchange.triplestore.names import CURATED, DEFAULT_IS_WHOLE, source_graph
from exchange.triplestore.node_triples import DERIVED, GENERATED, LOCATION, NodeDescriber
from ingest.graph import slices
from ingest.graph.whole import Graph
from ingest.models import Source
from ingest.store.reading import Store
from kgportal.columnar.engine import SPILL, Session, literal

LOADS_AT_ONCE = 2
"""A load keeps about one core busy, and holds its file's triples in memory."""
FILE_BYTES = 24 << 20
"""About 180,000 triples."""


def fill(describer: NodeDescriber, *, curated: bool = True) -> None:
    graph = Graph()
    rdf = TabularTranslator(graph, describer.translator)
    with _loading(graph.db) as loader:
        if curated:
            files = []
            for query in _curated(rdf):
                files += (written := loader.write(query))
                loader.load(written, "")
            loader.wait()
            store.update(f"CREATE SILENT GRAPH <{DEFAULT_IS_WHOLE}>")
            loader.load(files, CURATED)
        for source in describer.sources if describer.with_sources else ():
            for query in _stated(rdf, describer, source):
                loader.load(loader.write(query), source_graph(source.name))


def _curated(rdf: TabularTranslator) -> Iterator[str]:
    yield from map(rdf.nodes, rdf.graph.node_slices())
    yield from map(rdf.edges, rdf.graph.edge_slices())
    yield rdf.merged_ids()


def _stated(rdf: TabularTranslator, describer: NodeDescriber, source: Source) -> Iterator[str]:
    """What `NodeDescriber` gives for a source's graph: each statement fused alone, its edges and its rows."""
    graph, db = rdf.graph, rdf.db
    own = Store(Store.after(source.published).parts, db)
    types = db.table(
        {"entry": "INT", "type": "TEXT"}, ((id, type) for id, (type, _) in graph.fusion.entries.items())
    )
    row, run = (
        f"{literal(f'<{start}')} || {column} || '{end}>'"
        for start, column, end in ((describer.rows_start, "row_id", ""), (describer.runs_start, "run", "/"))
    )
    statements = db.keep(
        f"""SELECT subject, type, row_id, seq, facts
        FROM {own.statements} LEFT JOIN {graph.leads} USING (node)
        JOIN {rdf.subjects} ON id = coalesce(lead, node) JOIN {types} USING (entry)"""
    )
    for some in _slices(db, statements):
        links = graph.links_of(f"(SELECT n, unnest(facts).term AS term FROM {some})")
        described = rdf.described(some, f"({graph.fusion.votes.on(some)})", f"({links})")
        yield f"SELECT DISTINCT * FROM ({described})"
        yield f"SELECT {line('subject', literal(str(DERIVED)), row)} FROM {some}"
    rows = db.keep(f"SELECT row_id, run, file || ':' || number AS place FROM {own.rows}")
    for some in _slices(db, rows):
        yield f"""SELECT {line(row, literal(str(GENERATED)), run)} FROM {some}
            UNION ALL SELECT {line(row, literal(str(LOCATION)), quoted("place"))} FROM {some}"""
    db.drop(statements, rows)
    if entries := [id for id, of in graph.fusion.edge_entries.items() if of.mapping_id == source.mapping_id]:
        yield from map(rdf.edges, graph.edge_slices(entries))


def _slices(db: Session, table: str) -> Iterator[str]:
    for first in range(0, db.value(f"SELECT count(*) FROM {table}"), slices.SLICE):
        yield f"(SELECT rowid AS n, * FROM {table} WHERE rowid >= {first} AND rowid < {first + slices.SLICE})"


class _Loader:
    def __init__(self, db: Session, folder: Path, pool: ThreadPoolExecutor) -> None:
        self._db, self._folder, self._pool = db, folder, pool
        self._loads: list[Future[None]] = []
        self._in_bulk: set[Path] = set()

    def write(self, query: str) -> list[Path]:
        folder = self._folder / uuid4().hex
        options = f"FORMAT csv, HEADER false, QUOTE '', ESCAPE '', FILE_SIZE_BYTES {FILE_BYTES}"
        if self._db.value(f"COPY ({query}) TO {literal(str(folder))} ({options})") > updates.BULK_FROM:
            self._in_bulk.add(folder)
        return [file for file in sorted(folder.glob("*")) if file.stat().st_size]

    def load(self, files: list[Path], graph: str) -> None:
        """Start to load them. A named graph is their last use."""
        for file in files:
            self.wait(but=2 * LOADS_AT_ONCE)
            self._loads.append(self._pool.submit(self._send, file, graph))

    def wait(self, but: int = 0) -> None:
        while len(self._loads) > but:
            self._loads.pop(0).result()

    def _send(self, file: Path, graph: str) -> None:
        with file.open("rb") as lines:
            store.add(iter(lambda: lines.read(1 << 20), b""), bulk=file.parent in self._in_bulk, graph=graph)
        if graph:
            file.unlink()


@contextmanager
def _loading(db: Session) -> Iterator[_Loader]:
    (spill := settings.KGPORTAL_HOME / SPILL).mkdir(exist_ok=True)
    with TemporaryDirectory(dir=spill) as folder:
        pool = ThreadPoolExecutor(LOADS_AT_ONCE)
        try:
            yield (loader := _Loader(db, Path(folder), pool))
            loader.wait()
        finally:
            pool.shutdown(cancel_futures=True)
