"""A trial run: reading and mapping a source's files, and keeping only what went wrong."""

from collections import Counter
from collections.abc import Iterator

from ingest.fetchers.base import Fetched
from ingest.mapped_input import MappedInput
from ingest.mapper.columns import BatchColumns
from ingest.mapper.empty_entries import empty_entries
from ingest.models.logs import Note, NoteData
from ingest.recipe import Recipe
from kgportal.errors import PortalError
from kgportal.formats.documents import Document, Path, Problem
from kgportal.wording import counted
from projects.validation.report import Report

REMARKS_SHOWN = 10


def check_input(
    document: Document, recipe: Recipe, fetched: Fetched, *, mappable: bool = True, limit: int | None = None
) -> Report:
    """Try the first `limit` rows, or all. Unless the recipe is `mappable`, only its columns are checked."""
    source = MappedInput(recipe, fetched)
    trial, presence = _Trial(source, mappable), source.presence
    try:
        for columns in source.batches(trial.note, limit=limit):
            trial.map(columns)
    except PortalError as error:
        trial.errors.append(Problem(("read",), str(error)))
    report, missing = Report(records=source.rows), presence.errors()
    if source.whole or presence.tabular:
        report.add(document, missing, presence.warnings())
    elif not trial.errors:  # The rows that were not read may have the column.
        report.add(document, warnings=missing + presence.warnings())
    report.add(document, trial.errors, trial.remarks[:REMARKS_SHOWN])
    if (more := len(trial.remarks) - REMARKS_SHOWN) > 0:
        unlisted = Problem(("read",), f"A run would list {counted(more, 'more remark')}.")
        report.add(document, warnings=[unlisted])
    if trial.mappable and not missing:
        report.add(document, warnings=trial.losses())
        if source.whole and source.rows:
            report.add(document, warnings=empty_entries(recipe.spec, trial.used_entries, source.rows))
    if source.whole and not source.rows:
        report.add(document, warnings=[Problem(("fetch",), "The input has no rows.")])
    return report


class _Trial:
    def __init__(self, source: MappedInput, mappable: bool) -> None:
        self.source, self.mappable = source, mappable
        self.errors: list[Problem] = []
        self.remarks: list[Problem] = []
        self.used_entries: set[str] = set()
        self.lost: Counter[str] = Counter()
        """Dropped values by field. Rejected rows are under the empty name."""
        self.examples: dict[str, str] = {}

    def note(self, note: NoteData) -> None:
        place = f"{note.file}, row {note.row}" if note.row else note.file
        if note.kind == Note.Kind.FILE:
            self.remarks.append(Problem(("read",), f"{place} cannot be read: {note.reason}"))
        elif note.kind in (Note.Kind.ROW, Note.Kind.VALUE):
            shown = f", '{note.value[:80]}'" if note.value else ""
            self.lost[note.field] += 1
            self.examples.setdefault(note.field, f"{place}{shown}: {note.reason}")
        else:
            self.remarks.append(Problem(("read",), f"{place}: {note.reason}"))

    def map(self, columns: BatchColumns) -> None:
        if not self.mappable or not len(columns.batch.records):
            return
        try:
            result = self.source.map(columns)
        except PortalError as error:
            self.errors.append(Problem((), str(error)))
            self.mappable = False
            return
        self.used_entries.update(part.entry for part in result.mapped.parts() if len(part.rows))
        for note in result.notes():
            self.note(note)

    def losses(self) -> Iterator[Problem]:
        spec = self.source.recipe.spec
        entries, fields = spec.entry_paths(), {each.name: each.path for each in spec.field_specs()}
        for name, number in self.lost.items():
            entry, _, key = name.rpartition(".")
            path: Path = fields.get(name) or ((*entries[entry], key) if name else ())
            noun, fate = ("value", "dropped") if name else ("row", "rejected")
            message = f"{counted(number, noun)} would be {fate}. The first is in {self.examples[name]}"
            yield Problem(path, message)
