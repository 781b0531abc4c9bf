"""How full a run's columns are, which ones the mapping leaves unused, and which came or went."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np

from ingest.models import FileProfile, Note, NoteData
from ingest.readers.base import Batch
from ingest.runs.attempts import Attempt
from ingest.runs.notes import save_notes
from kgportal.db import bulk
from kgportal.formats.tables.layout import column_key
from mappings.language.spec import MappingSpec

MOST_COLUMNS = 2000
"""JSON that uses ids as keys has as many columns as rows."""

_LOCAL_NAME = re.compile(r"\*\[local-name\(\)=['\"]([^'\"]+)['\"]\]")
_STEP = re.compile(r'"([^"]+)"|(?:[\w-]+:)?([^\W\d][\w-]*|\*)(?![\w-]*[(:])')


class ColumnCounter:
    """Looks at each batch of a run, and stores what it saw at the end."""

    def __init__(self, spec: MappingSpec) -> None:
        self._spec = spec
        self._tabular: dict[str, bool] = {}
        self._unread: dict[str, None] = {}
        """The columns that a reader passed over because the mapping does not use them."""
        self._sizes: Counter[str] = Counter()
        self._filled: dict[str, Counter[str]] = defaultdict(Counter)

    def look(self, batch: Batch) -> None:
        files = [(file, len(list(same))) for file, same in groupby(batch.files)]
        starts = np.cumsum([size for _, size in files])
        for file, size in files:
            self._sizes[file] += size
        filled = batch.records.filled()
        if batch.records.tabular:
            self._unread |= dict.fromkeys(name for name in batch.records.columns() if name not in filled)
        for column, positions in filled.items():
            if column not in self._tabular and len(self._tabular) >= MOST_COLUMNS:
                continue
            self._tabular[column] = batch.records.tabular
            counts = np.bincount(np.searchsorted(starts, positions, "right"), minlength=len(files))
            for index in np.flatnonzero(counts).tolist():
                self._filled[files[index][0]][column] += int(counts[index])

    def save(self, attempt: Attempt) -> None:
        run = attempt.run
        totals: Counter[str] = Counter()
        for filled in self._filled.values():
            totals.update(filled)
        is_used = _usage(self._spec)
        # A key that is null in one batch may hold an object in another.
        parents = {column[: step.start()] for column in totals for step in re.finditer(r"[./\[]", column)}
        columns: list[dict[str, Any]] = [
            {"name": name, "filled": totals[name], "mapped": is_used(name, tabular), "change": ""}
            for name, tabular in self._tabular.items()
            if tabular or totals[name] or name not in parents
        ]
        unread = [name for name in self._unread if name not in self._tabular][:MOST_COLUMNS]
        columns += [{"name": name, "filled": None, "mapped": False, "change": ""} for name in unread]
        if columns and run.previous and run.previous.reading.columns:
            columns = _compared(columns, run.previous.reading.columns)
        rows = ((run.pk, file, size, json.dumps(self._filled[file])) for file, size in self._sizes.items())
        with attempt.writing():
            run.profiles.all().delete()
            bulk.insert(FileProfile, ("run", "file", "rows", "filled"), rows)
        attempt.save(columns=columns)
        save_notes(attempt, [_note(column, run.previous_id) for column in columns if column["change"]])


def _compared(now: list[dict[str, Any]], earlier: list[dict[str, Any]]) -> list[dict[str, Any]]:
    before = {column_key(each["name"]): each for each in earlier if each["change"] != "vanished"}
    present = {column_key(each["name"]) for each in now}
    return [each if column_key(each["name"]) in before else each | {"change": "appeared"} for each in now] + [
        each | {"filled": 0, "change": "vanished"} for key, each in before.items() if key not in present
    ]


def _note(column: dict[str, Any], previous: int | None) -> NoteData:
    name = column["name"]
    if column["change"] == "vanished":
        reason = f"The column '{name}' has vanished since run {previous}."
    else:
        unused = "" if column["mapped"] else " The mapping does not use it."
        reason = f"The column '{name}' has appeared since run {previous}.{unused}"
    return NoteData(Note.Kind.COLUMN, "", None, "", name, reason)


def _usage(spec: MappingSpec) -> Callable[[str, bool], bool]:
    """Whether the mapping reads a column. In JSON and XML that is judged by the steps of its paths."""
    named, patterns = set(), []
    for use in spec.column_uses():
        column = use.column
        if use.within and use.within.column:
            column = use.within.column + (use.within.reach(column) or "")
        named.add(column_key(column))
        # A loop over objects uses only those of their keys that the entry goes on to name.
        below = "" if use.path[-1] == "for_each" else "(/.*)?"
        for path in re.split(r"[(),|{}]", re.sub(r"[\w-]+\(", "(", _without_predicates(column))):
            if steps := [_steps(part) for part in path.split("//")]:
                pattern = "(/.*)?".join(map(re.escape, steps)).replace(r"\*", "[^/]+")
                patterns += [pattern + below] if any(steps) else []
    paths = re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)
    return lambda name, tabular: (
        column_key(name) in named
        or (not tabular and bool(paths.fullmatch(_steps(_without_predicates(name)))))
    )


def _without_predicates(path: str) -> str:
    return re.sub(r"\[[^\]]*\]", "", _LOCAL_NAME.sub(r"\1", path))


def _steps(path: str) -> str:
    return "".join(f"/{quoted or plain}" for quoted, plain in _STEP.findall(path))
