"""A run's candidate log: an entry for each pair of candidate and field that no earlier log has."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from tempfile import TemporaryFile

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponseBase

from ingest.graph.places import file_ranks, located
from ingest.models import LogEntry, Run
from ingest.store.reading import Store
from kgportal.db import bulk
from kgportal.web.downloads import csv_download, csv_text, download
from mappings.models import Field, Link
from vocabularies.models import Concept

COLUMNS = (
    *("time", "run", "source", "record", "field", "property"),
    *("value", "vocabulary", "concept", "occurrences"),
)
_LINKS = {
    **{"term": "BIGINT", "text": "TEXT", "field": "BIGINT", "uses": "BIGINT"},
    **{"concept": "BIGINT", "uri": "TEXT", "vocabulary": "TEXT", "seen": "BOOL"},
}
_CHANGES = {"term": "BIGINT", "change": "BIGINT"}
_SAVED = ("run", "field", "concept", "vocabulary", "value", "file", "row", "occurrences")


class NewLog:
    """The log of a staged run, in the order of the source. It waits in DuckDB, since it can be long."""

    def __init__(self, run: Run) -> None:
        self.new_candidates = 0
        """How many of its candidates are in no earlier log."""
        self._store, self._entries = Store.after(run), ""
        # Spelled out, or PostgreSQL takes the terms for few.
        fields = list(Field.objects.filter(mapping=run.dataset.mapping_id).values_list("pk", flat=True))
        logged = LogEntry.objects.standing().filter(concept=OuterRef("concept__uri"))
        links = Link.objects.filter(
            ~Exists(logged.filter(field=OuterRef("term__field"))),
            term__field__in=fields,
            concept__status=Concept.Status.CANDIDATE,
        ).values_list(
            *("term", "term__text", "term__field", "term__uses"),
            *("concept", "concept__uri", "concept__vocabulary__code", Exists(logged)),
        )
        if first := next(rows := links.iterator(20_000), None):
            self._find(run, self._store.db.long_table(_LINKS, chain([first], rows)))

    def saving(self) -> Iterator[Callable[[], None]]:
        """The steps that store it."""
        columns = f"SELECT * EXCLUDE seen FROM {self._entries}"
        for some in bulk.batched(self._store.db.stream(columns) if self._entries else ()):
            yield partial(bulk.insert, LogEntry, _SAVED, some)

    def _find(self, run: Run, links: str) -> None:
        store, db, placements = self._store, self._store.db, list(run.reading.placements.all())
        changes = db.long_table(_CHANGES, run.term_count_changes.values_list(*_CHANGES).iterator(20_000))
        ranks = db.table({"file": "TEXT", "rank": "INT"}, file_ranks(run).items())
        terms = db.keep(
            f"""SELECT term, concept, text, uses + coalesce(change, 0) AS holders,
                dense_rank() OVER (ORDER BY field, concept) AS pair,
                count(*) OVER (PARTITION BY field, concept) AS spellings
            FROM {links} LEFT JOIN {changes} USING (term) WHERE holders > 0"""
        )
        # Spellings of one candidate can share a row.
        occurrences = f"""SELECT pair, holders AS occurrences FROM {terms} WHERE spellings = 1
            UNION ALL SELECT pair, count(DISTINCT row_id)
            FROM {store.uses} JOIN {terms} USING (term) WHERE spellings > 1 GROUP BY 1"""
        # Without placements, ids follow the order of the files.
        row = "row_id" if placements else "min(row_id) AS row_id"
        sought = db.keep(f"SELECT term, {row} FROM {store.uses} SEMI JOIN {terms} USING (term) GROUP BY ALL")
        places = located(db, f"(FROM {store.rows} SEMI JOIN {sought} USING (row_id))", placements)
        self._entries = db.keep(
            f"""SELECT {run.pk}, field, uri, vocabulary, text, file, number, occurrences, seen FROM (
                SELECT pair, term, concept, rank, file, number FROM {sought} JOIN {terms} USING (term)
                JOIN {places} USING (row_id) LEFT JOIN {ranks} USING (file)
                QUALIFY row_number() OVER (PARTITION BY pair ORDER BY rank, number, row_id, text) = 1
            ) JOIN ({occurrences}) USING (pair) JOIN {links} USING (term, concept)
            ORDER BY rank, number, field, uri"""
        )
        self.new_candidates = db.value(f"SELECT count(DISTINCT uri) FROM {self._entries} WHERE NOT seen")


def log_rows(run: Run, entries: QuerySet[LogEntry]) -> Iterator[tuple[object, ...]]:
    time = (run.finished or run.created).isoformat(timespec="seconds")
    fields = {id: rest for id, *rest in Field.objects.values_list("id", "name", "property__name")}
    columns, start = ("value", "vocabulary", "concept", "occurrences"), (time, run.pk, run.dataset.name)
    for file, row, field, *rest in entries.values_list("file", "row", "field", *columns).iterator(5000):
        yield *start, f"{file}:{row}", *fields[field], *rest


def log_download(run: Run, entries: QuerySet[LogEntry], *, for_spreadsheets: bool = True) -> HttpResponseBase:
    """Spreadsheets need a byte order mark, which scripts would take for part of the first column's name."""
    name, rows = f"{run.dataset.name}-run-{run.pk}-candidates.csv", log_rows(run, entries)
    if for_spreadsheets:
        return csv_download(name, COLUMNS, rows)
    return download(csv_text(COLUMNS, rows), name, "text/csv; charset=utf-8")


def log_file(run: Run, *, afresh: bool = False) -> str:
    """The name, in the portal's storage, of an ended run's log.

    A backup's files are a little younger than its rows, so a new run may find a log with its number.
    """
    name = f"logs/run-{run.pk}-candidates.csv"
    if afresh:
        default_storage.delete(name)
    if not default_storage.exists(name):
        with TemporaryFile(dir=settings.KGPORTAL_HOME) as file:
            file.writelines(map(str.encode, csv_text(COLUMNS, log_rows(run, run.log.all()))))
            default_storage.save(name, File(file))
    return name
