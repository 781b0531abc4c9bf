"""The faults in a run's input, for whoever provides the data."""

from collections.abc import Iterator
from typing import Any

from django.db.models import F
from django.http import HttpResponseBase

from ingest.models import Note, Run
from ingest.signals import reporting
from kgportal.web.downloads import csv_download
from mappings.definitions.versions import spec_of
from mappings.language.spec import MappingSpec

COLUMNS = ("file", "row", "column", "value", "problem", "explanation")
PROBLEMS = {
    Note.Kind.FILE: "The file cannot be read",
    Note.Kind.ROW: "The row cannot be used",
    Note.Kind.VALUE: "The value cannot be used",
    Note.Kind.WAITING: "The row refers to a record that cannot be found",
    Note.Kind.COLUMN: "The columns have changed",
    Note.Kind.WARNING: "Worth a look",
    Note.Kind.FETCH: "Worth a look",
    Note.Kind.UNMERGED: "The value does not identify one record",
}


def report_download(run: Run) -> HttpResponseBase:
    return csv_download(f"{run.dataset.name}-run-{run.pk}-faults.csv", COLUMNS, report_rows(run))


def report_rows(run: Run) -> Iterator[tuple[object, ...]]:
    """By file and row, and in terms of the provider's columns rather than the mapping's fields."""
    if run.status == Run.Status.FAILED:
        yield "", None, "", "", "The data could not be taken in", run.error
    columns = _columns_by_field(spec_of(run.version)) if run.version else {}
    notes = Note.objects.of(run).filter(kind__in=PROBLEMS)
    ordered = notes.order_by("file", F("row").asc(nulls_first=True), "id")
    for note in ordered.iterator(5000):
        column = columns.get(note.field, note.field)
        yield note.file, note.row, column, note.value, PROBLEMS[Note.Kind(note.kind)], note.reason
    if run.dataset.published_id == run.pk:
        answers: list[tuple[Any, Any]] = reporting.send(Run, run=run, columns=columns)
        for _, lines in answers:
            yield from lines


def _columns_by_field(spec: MappingSpec) -> dict[str, str]:
    values = {field.name: [field.value] for field in spec.field_specs()}
    values |= {f"{name}.id": node.id for name, node in spec.nodes.items()}
    for name, edge in spec.named_edges().items():
        ends = edge.ends().values()
        values[name] = [
            value
            for end in ends
            for some in (end.id or end.value or [], *end.match.values())
            for value in some
        ]
    return {
        name: ", ".join(dict.fromkeys(column for value in some for column in value.columns()))
        for name, some in values.items()
    }
