"""What each column of a sample holds, and how well each vocabulary covers it."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pydantic import BaseModel

from ingest.mapper.scope import BatchColumns
from ingest.readers.base import Reading
from ingest.readers.spec import ReadSpec
from ingest.wizard.sampling import Sample
from ingest.wizard.shapes import kind_of, parts_of, separator_of
from vocabularies.matching import match
from vocabularies.models import Vocabulary

MOST_COLUMNS = 200
MOST_LOOKED_UP = 1_000
"""Of a column's distinct values, the most frequent."""
LONGEST_LABEL = 120
SHOWN_ROWS = 8


class Coverage(BaseModel):
    vocabulary: str
    matched: int
    values: int
    distinct: int
    """The different values that match."""
    examples: list[str]

    @property
    def share(self) -> float:
        return self.matched / self.values


class Column(BaseModel):
    name: str
    filled: int = 0
    """Records with a value."""
    values: int = 0
    distinct: int = 0
    many: bool = False
    """Whether a record holds several values, as a list or with a separator."""
    unique: bool = False
    """Whether each record has at most one value, which no other has."""
    kind: str = "text"
    separator: str = ""
    length: float = 0
    common: list[tuple[str, int]] = []
    coverage: list[Coverage] = []
    refers_to: list[str] = []
    """The unique columns in which its values are found, in other records."""
    advice: str = ""

    @property
    def examples(self) -> list[tuple[str, int]]:
        return self.common[: 3 if self.length < 25 else 1]

    @property
    def numeric(self) -> bool:
        return self.kind in ("integer", "number")

    @property
    def shown_separator(self) -> str:
        return self.separator.replace("\n", "line ends")


class Profile(BaseModel):
    records: int
    files: int
    whole: bool
    columns: list[Column]
    unshown_columns: int
    rows: list[list[str]]
    notes: list[str]
    vocabularies: list[str]

    @property
    def advised(self) -> bool:
        return any(column.advice for column in self.columns)


@dataclass
class _Cells:
    records: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)


def profile_of(sample: Sample, options: ReadSpec) -> Profile:
    names = _leaves(list(dict.fromkeys(name for each in sample.batches for name in each.records.columns())))
    cells = _cells(sample, names[:MOST_COLUMNS])
    codes = dict(Vocabulary.objects.values_list("id", "code"))
    columns = [_column(name, each, options, codes) for name, each in cells.items()]
    _find_references(columns, cells)
    return Profile(
        records=sample.size,
        files=len({file for batch in sample.batches for file in batch.files}),
        whole=sample.whole,
        columns=columns,
        unshown_columns=len(names) - len(columns),
        rows=_first_rows(cells, min(SHOWN_ROWS, sample.size)),
        notes=[_in_words(note) for note in sample.notes[:20]],
        vocabularies=sorted(codes.values()),
    )


def _in_words(note: Reading) -> str:
    file, row, reason = (getattr(note, name, None) for name in ("file", "row", "reason"))
    return f"{file}, row {row}: {reason}" if row else f"{file}: {reason}"


def _leaves(names: list[str]) -> list[str]:
    """Without the objects that only hold other columns."""
    holders = {name[: step.start()] for name in names for step in re.finditer(r"(\[\])*\.", name)}
    return [name for name in names if name not in holders]


def _cells(sample: Sample, names: list[str]) -> dict[str, _Cells]:
    cells, start = {name: _Cells() for name in names}, 0
    for batch in sample.batches:
        columns = BatchColumns(batch)
        for name in names:
            values = columns.get(name)
            cells[name].records += (np.asarray(values.index, dtype=np.int64) + start).tolist()
            cells[name].texts += values.tolist()
        start += len(batch.records)
    return cells


def _column(name: str, cells: _Cells, options: ReadSpec, codes: dict[int, str]) -> Column:
    if not cells.texts:
        return Column(name=name)
    filled, wholes = len(set(cells.records)), Counter(cells.texts)
    kind, advice = kind_of(pd.Series(cells.texts, dtype="str"), options)
    listed = len(cells.texts) > filled
    # Where the format has lists of its own, punctuation belongs to the values.
    separator = separator_of(wholes) if kind in ("text", "url") and not listed else ""
    counts = parts_of(wholes, separator) if separator else wholes
    if separator:
        kind, advice = kind_of(pd.Series(list(counts), dtype="str"), options)
    return Column(
        name=name,
        filled=filled,
        values=counts.total(),
        distinct=len(counts),
        many=bool(separator) or listed,
        unique=len(wholes) == len(cells.texts) == filled,
        kind=kind,
        separator=separator,
        length=sum(len(text) * count for text, count in counts.items()) / counts.total(),
        common=[(text[:LONGEST_LABEL], count) for text, count in counts.most_common(5)],
        coverage=_coverage(counts, codes),
        advice=advice,
    )


def _coverage(counts: Counter[str], codes: dict[int, str]) -> list[Coverage]:
    """A value counts if the vocabulary has it as a URI, code or label, also where that is ambiguous."""
    frequent = dict(counts.most_common(MOST_LOOKED_UP))
    short = [text for text in frequent if len(text) <= LONGEST_LABEL]
    found = []
    for vocabulary, code in codes.items():
        hits = match(short, [vocabulary], "en")
        if matched := [text for text in short if text in hits]:
            found.append(
                Coverage(
                    vocabulary=code,
                    matched=sum(frequent[text] for text in matched),
                    values=sum(frequent.values()),
                    distinct=len(matched),
                    examples=matched[:3],
                )
            )
    return sorted(found, key=lambda each: (-each.matched, each.vocabulary))


def _find_references(columns: list[Column], cells: dict[str, _Cells]) -> None:
    for key in [column for column in columns if column.unique][:10]:
        home = dict(zip(cells[key.name].texts, cells[key.name].records, strict=True))
        for column in columns:
            own = cells[column.name]
            found = sum(
                home.get(part.strip(), record) != record
                for record, text in zip(own.records, own.texts, strict=True)
                for part in (text.split(column.separator) if column.separator else [text])
            )
            if found and found >= 0.7 * column.values:
                column.refers_to.append(key.name)


def _first_rows(cells: dict[str, _Cells], count: int) -> list[list[str]]:
    shown: dict[tuple[int, str], list[str]] = defaultdict(list)
    for name, each in cells.items():
        for record, text in zip(each.records, each.texts, strict=True):
            if record >= count:
                break
            shown[record, name].append(text)
    return [[" · ".join(shown[record, name])[:200] for name in cells] for record in range(count)]
