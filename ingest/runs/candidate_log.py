"""A run's candidate log: an entry for each pair of candidate and field that no earlier log has."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponseBase

from ingest.graph.places import file_ranks, first_places
from ingest.models import LogEntry, Run
from ingest.store.reading import Store
from kgportal.db.bulk import batched
from kgportal.web.downloads import csv_download, csv_text, download
from mappings.models import Link
from vocabularies.models import Concept

COLUMNS = (
    *("time", "run", "source", "record", "field", "property"),
    *("value", "vocabulary", "concept", "occurrences"),
)


class NewEntry(NamedTuple):
    run: int
    field: int
    concept: str
    vocabulary: str
    value: str
    file: str
    row: int
    occurrences: int


def new_entries(run: Run) -> list[NewEntry]:
    """The log of a staged run, in the order of the source."""
    logged = LogEntry.objects.standing().filter(
        concept=OuterRef("concept__uri"), field=OuterRef("term__field")
    )
    links = Link.objects.filter(
        ~Exists(logged), term__field__mapping=run.dataset.mapping_id, concept__status=Concept.Status.CANDIDATE
    ).values_list(
        "term", "term__text", "term__uses", "term__field", "concept__uri", "concept__vocabulary__code"
    )
    changes = {row[0]: row[1:] for row in run.term_count_changes.values_list("term", "change", "first_row")}
    spellings: dict[tuple[int, str, str], dict[int, str]] = defaultdict(dict)
    older = set()
    for term, text, uses, field, uri, vocabulary in links:
        if uses + changes.get(term, (0,))[0] > 0:
            spellings[field, uri, vocabulary][term] = text
            if uses:
                older.add(term)

    # A new term is counted by its change. Older ones, and spellings that can share a row, are looked up.
    sought = older.union(*(terms for terms in spellings.values() if len(terms) > 1))
    holders = Store.after(run).rows_by_term(sought)
    # Each spelling with the rows that may be the first to hold it.
    held: dict[tuple[int, str, str], dict[str, set[int]]] = {}
    occurrences = {}
    for pair, terms in spellings.items():
        if (term := next(iter(terms))) in holders:
            held[pair] = {text: holders[each] for each, text in terms.items()}
            occurrences[pair] = len(set().union(*held[pair].values()))
        else:
            occurrences[pair], first_row = changes[term]
            assert first_row is not None
            held[pair] = {terms[term]: {first_row}}
    firsts = first_places(run, [set().union(*rows.values()) for rows in held.values()])
    entries = []
    for pair, (row_id, file, row) in zip(held, firsts, strict=True):
        text = min(text for text, row_ids in held[pair].items() if row_id in row_ids)
        entries.append(NewEntry(run.pk, *pair, text, file, row, occurrences[pair]))
    rank = file_ranks(run)
    return sorted(entries, key=lambda entry: (rank[entry.file], entry.row, entry))


def never_logged(entries: list[NewEntry]) -> int:
    """How many of these entries' candidates are in no earlier log."""
    uris = {entry.concept for entry in entries}
    logged = LogEntry.objects.standing().values("concept").distinct()
    return len(uris) - sum(logged.filter(concept__in=some).count() for some in batched(uris))


def log_rows(run: Run, entries: QuerySet[LogEntry]) -> Iterator[tuple[object, ...]]:
    time = (run.finished or run.created).isoformat(timespec="seconds")
    columns = ("field__name", "field__property__name", "value", "vocabulary", "concept", "occurrences")
    for file, row, *rest in entries.values_list("file", "row", *columns).iterator(5000):
        yield time, run.pk, run.dataset.name, f"{file}:{row}", *rest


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
        default_storage.save(
            name, ContentFile("".join(csv_text(COLUMNS, log_rows(run, run.log.all()))).encode())
        )
    return name
