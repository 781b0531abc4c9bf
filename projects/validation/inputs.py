"""A trial run: reading and mapping a source's files, and keeping only what went wrong."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from ingest.fetchers.base import Fetched
from ingest.mapper.empty_entries import idle
from ingest.mapper.mapping import map_batch
from ingest.mapper.presence import Presence
from ingest.mapper.scope import BatchColumns
from ingest.mapper.settings import Settings
from ingest.readers.base import BadRecord, Batch, BrokenFile, Reading, Remark
from ingest.runs.recipe import Recipe
from ingest.runs.staging import mapper_settings, readings
from kgportal.errors import PortalError
from kgportal.formats.documents import Document, Path, Problem
from kgportal.wording import counted
from projects.validation.report import Report

REMARKS_SHOWN = 10


def check_input(
    document: Document, recipe: Recipe, fetched: Fetched, *, mappable: bool = True, limit: int | None = None
) -> Report:
    """`limit` is about how many records to try. Unless it is `mappable`, only its columns are checked."""
    trial, report, whole = _Trial(recipe, mapper_settings(recipe, fetched), mappable), Report(), True
    try:
        for reading in readings(recipe, fetched):
            if limit is not None and trial.records >= limit and isinstance(reading, Batch):
                whole = False
                break
            trial.take(reading)
    except PortalError as error:
        trial.errors.append(Problem(("read",), str(error)))
        whole = False
    missing = trial.presence.errors()
    if whole or trial.tabular:
        report.add(document, missing, trial.presence.warnings())
    elif not trial.errors:  # The records that were not read may have the column.
        report.add(document, warnings=missing + trial.presence.warnings())
    report.add(document, trial.errors, trial.remarks[:REMARKS_SHOWN])
    if (more := len(trial.remarks) - REMARKS_SHOWN) > 0:
        report.add(
            document, warnings=[Problem(("read",), f"A run would list {counted(more, 'more remark')}.")]
        )
    if trial.mappable and not missing:
        report.add(document, warnings=trial.losses())
        if whole and trial.records:
            report.add(document, warnings=idle(recipe.spec, +trial.made, trial.records))
    if whole and not trial.records:
        report.add(document, warnings=[Problem(("fetch",), "The input has no records.")])
    report.records = trial.records
    return report


@dataclass
class _Trial:
    recipe: Recipe
    settings: Settings
    mappable: bool
    records: int = 0
    tabular: bool = False
    errors: list[Problem] = field(default_factory=list)
    remarks: list[Problem] = field(default_factory=list)
    made: Counter[str] = field(default_factory=Counter)
    lost: Counter[str] = field(default_factory=Counter)
    """By field; whole records are under the empty name."""
    examples: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.presence = Presence(self.recipe.spec)

    def take(self, reading: Reading) -> None:
        match reading:
            case Batch():
                self._map(reading)
            case BadRecord(file, row, reason):
                self.records += 1
                self._lose("", f"{file}, row {row}: {reason}")
            case BrokenFile(file, reason):
                self.remarks.append(Problem(("read",), f"{file} cannot be read: {reason}"))
            case Remark(file, row, reason):
                self.remarks.append(Problem(("read",), f"{file}{f', row {row}' if row else ''}: {reason}"))

    def losses(self) -> Iterator[Problem]:
        spec = self.recipe.spec
        entries, fields = spec.entry_paths(), {each.name: each.path for each in spec.field_specs()}
        for name, number in self.lost.items():
            entry, _, key = name.rpartition(".")
            path: Path = fields.get(name) or ((*entries[entry], key) if name else ())
            what = (
                f"{counted(number, 'value')} would be dropped"
                if name
                else f"{counted(number, 'record')} would be rejected"
            )
            yield Problem(path, f"{what}. The first is in {self.examples[name]}")

    def _map(self, batch: Batch) -> None:
        columns = BatchColumns(batch)
        self.records += len(batch.records)
        self.tabular |= batch.records.tabular
        self.presence.look(columns)
        if not self.mappable or not len(batch.records):
            return
        try:
            mapped = map_batch(self.recipe.spec, self.settings, columns)
        except PortalError as error:
            self.errors.append(Problem((), str(error)))
            self.mappable = False
            return
        self.made.update({part.entry: len(part.records) for part in mapped.edges})
        for part in mapped.nodes:
            self.made[part.entry] += len(part.records)
        for record, name, value, reason in mapped.losses:
            shown = f", '{value[:80]}'" if value else ""
            self._lose(name, f"{batch.files[record]}, row {batch.rows[record]}{shown}: {reason}")
        for record, reason in mapped.rejected.items():
            self._lose("", f"{batch.files[record]}, row {batch.rows[record]}: {reason}")

    def _lose(self, name: str, example: str) -> None:
        self.lost[name] += 1
        self.examples.setdefault(name, example)
