"""From a source's files to batches of rows."""

import pkgutil
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ingest.readers.base import BATCH_SIZE, Batch, BrokenFile, Reader, Reading, Remark, SkippedFile
from ingest.readers.exclusion import excluded
from ingest.readers.registry import Format, format_named, format_of
from ingest.readers.spec import ReadSpec
from kgportal.errors import PortalError
from kgportal.formats import archives
from kgportal.formats.archives import InputFile
from kgportal.formats.errors import errors_in_file

HELD_ROWS = 5 * BATCH_SIZE
"""One of several files is held in memory until it has proved whole; a longer one is read twice."""
JOINED_BYTES = 16 << 20

_LITTER = re.compile(r"(^|/)(__MACOSX/|(\._|~\$|\.~lock\.)[^/]*$|\.DS_Store$)")
_NOTES = re.compile(r"(^|/)(readme|licen[cs]e)\.txt$", re.IGNORECASE)


@dataclass(frozen=True)
class _Task:
    file: InputFile
    format: Format
    separate: bool


def read(
    files: Sequence[InputFile],
    spec: ReadSpec,
    *,
    expected: Collection[str] = (),
    every_column: bool = False,
    separate: bool = False,
    exclude: Collection[str] = (),
    max_unpacked_bytes: int = archives.MAX_UNPACKED_BYTES,
) -> Iterator[Reading]:
    """Read the files in order.

    `expected` holds every column that the mapping names. Without `every_column`, others may stay unread.

    A broken file raises PortalError, unless the files are `separate` or it is inside a zip archive: then it
    gives a BrokenFile, and none of its rows.

    A gzip file goes by its name without `.gz`. A zip's member goes by its path inside, after the archive's
    name and a slash unless the archive is the whole source.
    """
    with archives.Unpacker(max_unpacked_bytes) as unpacker:
        plan = list(_plan(files, spec, unpacker, separate=separate, exclude=exclude))
        tasks = [step for step in plan if isinstance(step, _Task)]
        yield from (step for step in plan if not isinstance(step, _Task))
        if plan and all(isinstance(step, Remark) for step in plan):
            first = next(step for step in plan if isinstance(step, Remark))
            raise PortalError(f"Every file was skipped. {first.file}: {first.reason}")
        yield from _unused_choices(spec, tasks)
        readers: dict[Format, Reader] = {}
        for known in dict.fromkeys(task.format for task in tasks):
            readers[known] = pkgutil.resolve_name(known.reader)(spec, expected)
            readers[known].every_column = every_column or not expected
            readers[known].survey([task.file for task in tasks if task.format == known])
        yield from _in_full_batches(
            reading for task in tasks for reading in _read_task(readers[task.format], task)
        )


def _plan(
    files: Sequence[InputFile],
    spec: ReadSpec,
    unpacker: archives.Unpacker,
    *,
    separate: bool,
    exclude: Collection[str],
) -> Iterator[_Task | BrokenFile | Remark]:
    for file in files:
        if separate and (reason := reason_to_skip(file.name, exclude)):
            yield SkippedFile(file.name, None, reason)
            continue
        try:
            members = unpacker.members(file, f"{file.name}/" if separate or len(files) > 1 else "")
        except PortalError as error:
            if not separate:
                raise PortalError(f"{file.name}: {error}") from error
            yield BrokenFile(file.name, str(error))
            continue
        apart = separate or members is not None
        for member in [file] if members is None else members:
            known = format_named(spec.format) if spec.format else format_of(member.name)
            if members and (reason := reason_to_skip(member.name, exclude)):
                yield SkippedFile(member.name, None, reason)
            elif known:
                yield _Task(unpacker.plain(member), known, apart)
            elif apart:
                yield SkippedFile(
                    member.name, None, "Skipped: its name shows no known format. See read.format."
                )
            else:
                raise PortalError(f"{file.name}: The name shows no known format. Set read.format.")


def _unused_choices(spec: ReadSpec, tasks: Sequence[_Task]) -> Iterator[Remark]:
    """A setting that chooses a part of each file, where no file has such parts."""
    for name in ("sheet", "records", "query"):
        if tasks and getattr(spec, name) and not any(name in task.format.settings for task in tasks):
            reason = f"read.{name} does not apply to {tasks[0].format.label}, so the whole file was read."
            yield Remark(tasks[0].file.name, None, reason)


def reason_to_skip(name: str, exclude: Collection[str]) -> str | None:
    if excluded(name, exclude):
        return "Skipped: an exclude pattern names it."
    if _LITTER.search(name):
        return "Skipped: a system or an office program left it behind."
    return "Skipped: it describes the data." if _NOTES.search(name) else None


def _read_task(reader: Reader, task: _Task) -> Iterator[Reading]:
    if not task.separate:
        with errors_in_file(task.file.name):
            yield from _read_file(reader, task.file)
        return
    held, size = [], 0
    try:
        for reading in _read_file(reader, task.file):
            size += len(reading.records) if isinstance(reading, Batch) else 1
            if size <= HELD_ROWS:
                held.append(reading)
    except PortalError as error:
        yield BrokenFile(task.file.name, str(error))
        return
    yield from held if size <= HELD_ROWS else _read_file(reader, task.file)


def _read_file(reader: Reader, file: InputFile) -> Iterator[Reading]:
    try:
        with archives.explained(), file.open() as stream:
            if not stream.read(1):
                yield Remark(file.name, None, "The file is empty.")
            stream.seek(0)
            yield from reader.read(file.name, stream)
    except RecursionError as error:
        raise PortalError("The file is nested too deeply.") from error


def _in_full_batches(readings: Iterable[Reading]) -> Iterator[Reading]:
    """Join small batches, since mapping one costs much the same however few rows it has."""
    waiting: list[Batch] = []
    size, weight, full = 0, 0, BATCH_SIZE
    for reading in readings:
        if not isinstance(reading, Batch):
            yield reading
            continue
        kind, own = reading.records.kind(), reading.records.nbytes
        if waiting and (weight + own > JOINED_BYTES or kind is None or kind != waiting[0].records.kind()):
            yield _joined(waiting)
            waiting, size, weight = [], 0, 0
        waiting.append(reading)
        size += len(reading.records)
        weight += own
        if size >= full:
            yield _joined(waiting)
            # A table's rows are compact, so after a first that starts the work they can come in larger ones.
            waiting, size, weight, full = [], 0, 0, BATCH_SIZE * (3 if reading.records.tabular else 1)
    if waiting:
        yield _joined(waiting)


def _joined(batches: list[Batch]) -> Batch:
    first, *others = batches
    if not others:
        return first
    return Batch(
        first.records.join([batch.records for batch in others]),
        [file for batch in batches for file in batch.files],
        np.concatenate([batch.rows for batch in batches]),
    )
