"""What each column of a sample holds, and how well each vocabulary covers it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from ingest.mapper.columns import BatchColumns, Columns
from ingest.readers.base import Reading
from ingest.readers.spec import ReadSpec
from projects.wizard.cleaning import Cleaning, cleaning_of, samples_of
from projects.wizard.names import agent_element, holder_of, id_word, name_word
from projects.wizard.offers import fitting
from projects.wizard.samples import Sample
from projects.wizard.shapes import is_void, kind_of
from vocabularies.matching import match
from vocabularies.models import KEYWORD_VOCABULARY, Vocabulary

MOST_COLUMNS = 200
MOST_LOOKED_UP = 1_000
"""Of a column's distinct values, the most frequent."""
LONGEST_LABEL = 120
SHOWN_ROWS = 8


class VocabularyCoverage(BaseModel):
    vocabulary: str
    matched: int
    values: int
    distinct: int
    """The different values that match."""
    examples: list[str]
    expected: bool | None = None
    """If it is a ready-made vocabulary, whether the column's values are plainly from it."""

    @property
    def telling(self) -> bool:
        """Old keywords match anything, and so do the thousands of three-letter codes of languages."""
        return self.vocabulary != KEYWORD_VOCABULARY and self.expected is not False

    @property
    def share(self) -> float:
        return self.matched / self.values


class Column(BaseModel):
    name: str
    filled: int = 0
    """Rows with a value."""
    known: int = 0
    """Rows with a value that is no placeholder."""
    placeholders: list[str] = []
    values: int = 0
    distinct: int = 0
    many: bool = False
    """Whether a row holds several values, as a list or with a separator."""
    unique: bool = False
    """Whether each row has at most one value, which no other has."""
    unique_in_file: bool = False
    """The same among the rows of each file, placeholders aside."""
    varying: list[str] = []
    """If it holds ids or names: the columns that differ between rows or list items that share one."""
    kind: str = "text"
    separator: str = ""
    bracketed: bool = False
    """Whether the separator also stands inside brackets."""
    json_lists: bool = False
    markup: bool = False
    samples: list[str] = []
    """Some of its texts as they are, to show what steps make of them."""
    ready_made: tuple[str, float] | None = None
    """A ready-made vocabulary that knows more of its values than the portal's do, and their share."""
    length: float = 0
    common: list[tuple[str, int]] = []
    coverage: list[VocabularyCoverage] = []
    refers_to: list[str] = []
    """The unique columns in which its values are found, in other rows."""
    advice: str = ""
    element: str = ""
    """The XML element that it lies in, if that stands for a person or an organisation and has an id."""

    def value(self, *, split: bool = True, then: Sequence[Any] = ()) -> dict[str, Any]:
        """A mapping's value that reads it, with the steps that its texts call for, and `then` these."""
        value: dict[str, Any] = {"column": self.name}
        steps: list[Any] = ["json"] * (split and self.json_lists) + ["strip_html"] * self.markup
        if split and self.separator:
            if self.bracketed:
                steps.append({"split_outside_brackets": self.separator})
            elif self.markup and self.separator != "\n":  # `&amp;` ends in a semicolon.
                steps.append({"split": self.separator})
            else:
                value["split"] = self.separator
            if self.separator == "\n":  # Stripping HTML joins the lines.
                steps.reverse()
        return value | ({"steps": [*steps, *then]} if steps or then else {})

    @property
    def holder(self) -> str:
        """The list of objects or the element that it lies in, if any."""
        return self.element or holder_of(self.name)

    @property
    def inner_path(self) -> str:
        """The way to it from an item of its `holder`."""
        return self.name.removeprefix(self.holder).removeprefix("[]")

    @property
    def examples(self) -> list[tuple[str, int]]:
        return self.common[: 3 if self.length < 25 else 1]

    @property
    def numeric(self) -> bool:
        return self.kind in ("integer", "number")

    @property
    def digits(self) -> bool:
        return self.kind == "integer" or (
            bool(self.common) and all(text.isdigit() for text, _ in self.common)
        )

    @property
    def universal(self) -> bool:
        """Whether its values mean the same in any source."""
        texts = [text for text, _ in self.common if text not in self.placeholders]
        return bool(texts) and all(re.match(r"https?://|(urn|oai):", text) for text in texts)

    @property
    def shown_separator(self) -> str:
        return self.separator.replace("\n", "line ends")


class Profile(BaseModel):
    records: int
    files: int
    stems: int = 0
    """The different names of the files, without folder and ending."""
    more_files: bool = False
    """Whether the input may have files that the sample did not reach."""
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
    rows: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    def add(self, values: "pd.Series[str]", start: int) -> None:
        self.rows += (np.asarray(values.index, dtype=np.int64) + start).tolist()
        self.texts += values.tolist()


def profile_of(sample: Sample, options: ReadSpec) -> Profile:
    names = _leaves(list(dict.fromkeys(name for each in sample.batches for name in each.records.columns())))
    cells = _cells(sample, names[:MOST_COLUMNS])
    codes = dict(Vocabulary.objects.values_list("id", "code"))
    builtins = dict(Vocabulary.objects.exclude(builtin="").values_list("code", "builtin"))
    columns = [_column(name, each, options, codes, builtins) for name, each in cells.items()]
    _find_references(columns, cells)
    _find_elements(sample, columns)
    files = [file for batch in sample.batches for file in batch.files]
    _find_repeats(sample, columns, cells, files)
    return Profile(
        records=sample.size,
        files=len(set(files)),
        stems=len({stem for batch in sample.batches for stem in BatchColumns(batch).get("_stem")}),
        more_files=sample.several_files and not sample.whole,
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
            cells[name].add(columns.get(name), start)
        start += len(batch.records)
    return cells


def _column(
    name: str, cells: _Cells, options: ReadSpec, codes: dict[int, str], builtins: dict[str, str]
) -> Column:
    if not cells.texts:
        return Column(name=name)
    filled, wholes = len(set(cells.rows)), Counter(cells.texts)
    kind, advice = kind_of(pd.Series(cells.texts, dtype="str"), options, name)
    listed = len(cells.texts) > filled
    # Where the format has lists of its own, punctuation belongs to the values.
    cleaning = cleaning_of(wholes, may_split=not listed) if kind in ("text", "url") else Cleaning(wholes)
    counts, separator = cleaning.counts, cleaning.separator
    if separator or cleaning.json_lists:
        kind, advice = kind_of(pd.Series(list(counts), dtype="str"), options, name)
    voids = {text for text in counts if is_void(text)}
    coverage = _coverage(counts, codes)
    offer, share = fitting(name, counts) if kind in ("text", "url") else ("", 0.0)
    for each in coverage:
        each.expected = builtins[each.vocabulary] == offer if each.vocabulary in builtins else None
    covered = max((each.share for each in coverage if each.telling), default=0)
    return Column(
        name=name,
        markup=cleaning.markup,
        json_lists=cleaning.json_lists,
        bracketed=cleaning.bracketed,
        samples=samples_of(wholes),
        ready_made=(offer, share) if share > 1.5 * covered else None,
        filled=filled,
        known=len({row for row, text in zip(cells.rows, cells.texts, strict=True) if text not in voids}),
        placeholders=sorted(voids),
        values=counts.total(),
        distinct=len(counts),
        many=bool(separator) or listed or cleaning.json_lists,
        unique=len(wholes) == len(cells.texts) == filled,
        kind=kind,
        separator=separator,
        length=sum(len(text) * count for text, count in counts.items()) / counts.total(),
        common=[(text[:LONGEST_LABEL], count) for text, count in counts.most_common(5)],
        coverage=coverage,
        advice=advice,
    )


def _coverage(counts: Counter[str], codes: dict[int, str]) -> list[VocabularyCoverage]:
    """A value counts if the vocabulary has it as a URI, code or label, also where that is ambiguous."""
    frequent = dict(counts.most_common(MOST_LOOKED_UP))
    short = [text for text in frequent if len(text) <= LONGEST_LABEL]
    found = []
    for vocabulary, code in codes.items():
        hits = match(short, [vocabulary], "en")
        if matched := [text for text in short if text in hits]:
            found.append(
                VocabularyCoverage(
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
        home = dict(zip(cells[key.name].texts, cells[key.name].rows, strict=True))
        for column in columns:
            own = cells[column.name]
            found = sum(
                home.get(part.strip(), row) != row
                for row, text in zip(own.rows, own.texts, strict=True)
                for part in (text.split(column.separator) if column.separator else [text])
            )
            if found and found >= 0.7 * column.values:
                column.refers_to.append(key.name)


def _find_elements(sample: Sample, columns: list[Column]) -> None:
    elements = {agent_element(each.name) for each in columns if "/" in each.name and id_word(each.name)}
    # A table's header may look like a path too.
    real = {path for path in elements - {""} if any(each.records.parts(path) for each in sample.batches)}
    for column in columns:
        if (element := agent_element(column.name)) in real:
            column.element = element


def _find_repeats(sample: Sample, columns: list[Column], cells: dict[str, _Cells], files: list[str]) -> None:
    groups: dict[str, list[Column]] = defaultdict(list)
    for column in columns:
        groups[column.holder].append(column)
    for holder, group in groups.items():
        keys = [each for each in group if id_word(each.name) or name_word(each.name)]
        own = _item_cells(sample, holder, group) if holder and keys else cells
        texts = {
            each.name: dict(zip(own[each.name].rows, own[each.name].texts, strict=True)) for each in group
        }
        for key in keys:
            known = {place: text for place, text in texts[key.name].items() if text not in key.placeholders}
            first: dict[str, int] = {}
            pairs = [
                (place, first[text])
                for place, text in known.items()
                if first.setdefault(text, place) != place
            ]
            key.varying = [
                name for name, of in texts.items() if any(of.get(a) != of.get(b) for a, b in pairs)
            ]
            key.unique_in_file = not holder and len({(files[at], text) for at, text in known.items()}) == len(
                known
            )


def _item_cells(sample: Sample, holder: str, columns: list[Column]) -> dict[str, _Cells]:
    """The cells of a list's columns, each with the number of its object in place of its row's."""
    cells, start = {column.name: _Cells() for column in columns}, 0
    for batch in sample.batches:
        if parts := batch.records.parts(holder):
            for column in columns:
                cells[column.name].add(Columns(parts[1]).get(column.inner_path), start)
            start += len(parts[1])
    return cells


def _first_rows(cells: dict[str, _Cells], count: int) -> list[list[str]]:
    shown: dict[tuple[int, str], list[str]] = defaultdict(list)
    for name, each in cells.items():
        for row, text in zip(each.rows, each.texts, strict=True):
            if row >= count:
                break
            shown[row, name].append(text)
    return [[" · ".join(shown[row, name])[:200] for name in cells] for row in range(count)]
