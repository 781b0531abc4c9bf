"""Each record as the words, values and numbers that it has, weighted by how rare they are."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from linkage.matching import words
from linkage.matching.arrays import (
    BATCH,
    Array,
    distinct,
    find,
    firsts,
    hashes,
    matrix,
    mixed,
    offsets,
    places,
    spans,
    unit_rows,
)
from linkage.matching.records import NAME, Column, Table

GRAMS = 1 << 18
"""Character trigrams are hashed to so many columns."""
PROSE = 14
"""A property whose values have more words than this on average is prose, such as a description."""
UNSEEN = 200
"""Records that are imagined beside the real ones, so that a word can be rare among ten."""


@dataclass
class Frequencies:
    """What was counted over all records. A run over a few changed ones takes it from the last full run."""

    size: int
    word_hashes: Array
    word_counts: Array
    value_hashes: Array
    value_counts: Array
    gram_counts: Array
    prose: Array
    spreads: Array
    """By property: the standard deviation of its values' logarithms, or 0 unless they are numbers."""

    def rarity(self, counts: Array) -> Array:
        """Inverse document frequency: 1 for what one record has, and near 0 for what all have."""
        share = np.maximum(counts / (self.size + UNSEEN), (counts - 2) / max(self.size, 1))
        return np.clip(np.log(share) / -np.log(self.size + UNSEEN), 0.02, 1).astype(np.float32)


class Bags(NamedTuple):
    """Items by record and property. Record `r` has `items[starts[r]:starts[r + 1]]`, sorted."""

    starts: Array
    items: Array
    properties: Array
    hashes: Array
    """By item, sorted."""

    @property
    def rows(self) -> Array:
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))

    def once(self) -> Array:
        """Leaves out the repeats of an item in a record's further properties."""
        return firsts(self.items) | firsts(self.rows)

    def of(self, rows: Array) -> tuple[Array, Array, Array]:
        """For each item of these records: the record's place among them, the item and its property."""
        owner, at = spans(self.starts[rows], self.starts[rows + 1] - self.starts[rows])
        return owner, self.items[at], self.properties[at]


class _Found(NamedTuple):
    """In one property, record `rows[i]` has the item whose hash is `hashes[codes[i]]`."""

    rows: Array
    codes: Array
    hashes: Array


class Profiles:
    def __init__(self, table: Table, chosen: Array | None = None, known: Frequencies | None = None) -> None:
        """With `chosen`, a mask, the other records are left empty."""
        self.table = table
        columns = table.columns
        self.is_name = np.array([column.name == NAME for column in columns], bool)
        self.is_link = np.array([column.kind == "neighbour" for column in columns], bool)
        self.numbers: dict[int, Array] = {}
        """By property, the logarithm of each record's value."""
        found_words, found_values, spellings, lengths = [], [], [], []
        for number, column in enumerate(columns):
            rows, codes, texts = _chosen_values(column, chosen)
            split, keys = _read(column, texts)
            coded = split.flatten().dictionary_encode()
            counts = pc.list_value_length(split).to_numpy()[codes]
            rows, codes, counts = rows[counts > 0], codes[counts > 0], counts[counts > 0]
            owner, at = spans(split.offsets.to_numpy()[codes], counts)
            found_words.append(_Found(rows[owner], coded.indices.to_numpy()[at], hashes(coded.dictionary)))
            found_values.append(_Found(rows, codes, mixed(keys + np.uint64(number))))
            spellings.append(coded.dictionary)
            lengths.append(counts.mean() if len(counts) else 0)
            logarithms = _logarithms(texts)[codes]
            numeric = known.spreads[number] if known else np.isfinite(logarithms).sum() > 0.9 * len(codes)
            if numeric and column.name != NAME and column.kind not in ("concept", "neighbour", "boolean"):
                self.numbers[number] = np.full(table.size, np.nan, np.float32)
                np.fmax.at(self.numbers[number], rows, logarithms)
        self.words, examples = _bags(found_words, table.size)
        self.values, _ = _bags(found_values, table.size)
        del found_words, found_values
        self.spellings = pa.chunked_array(spellings, pa.large_string()).combine_chunks().take(examples)
        grams = self._spell()

        once = self.words.once()
        if known:
            self.word_counts = _counts(known.word_hashes, known.word_counts, self.words.hashes)
            self.value_counts = _counts(known.value_hashes, known.value_counts, self.values.hashes)
        else:
            self.word_counts = np.bincount(self.words.items[once], minlength=len(examples)).astype(np.int32)
            self.value_counts = np.bincount(self.values.items, minlength=len(self.values.hashes))
            known = Frequencies(
                table.size,
                self.words.hashes,
                self.word_counts,
                self.values.hashes,
                self.value_counts.astype(np.int32),
                np.maximum(self.word_counts.astype(np.float32) @ grams, 1),
                (np.array(lengths) > PROSE) & ~self.is_name,
                np.array([self._spread(number) for number in range(len(columns))]),
            )
        self.frequencies = known
        self.rarity = known.rarity(np.maximum(self.word_counts, 1))
        grams.data *= known.rarity(known.gram_counts)[grams.indices]
        self.grams = grams
        """From words to their weighted trigrams."""

        rows, items, properties = self.words.rows, self.words.items, self.words.properties
        shape = table.size, len(examples)
        weights = self.rarity[items] * np.where(known.prose | self.is_link, 0.4, 1).astype("f4")[properties]
        self.vectors = unit_rows(matrix(rows, items, weights, shape))
        """TF-IDF on all words."""
        name, brief = self.is_name[properties], ~known.prose[properties]
        self.name_words = matrix(rows[name], items[name], np.ones(name.sum(), "f4"), shape)
        self.brief_words = matrix(rows[brief], items[brief], np.ones(brief.sum(), "f4"), shape)

    def _spread(self, number: int) -> float:
        return max(float(np.nanstd(self.numbers[number])), 1e-4) if number in self.numbers else 0

    def _spell(self) -> sparse.csr_array:
        """Notes what tells quickly that two words are not alike. Gives each word's trigrams."""
        texts = self.spellings
        self.is_address = pc.starts_with(texts, words.ADDRESS).to_numpy(zero_copy_only=False)
        self.is_opaque = self.is_address | pc.starts_with(texts, words.OPAQUE).to_numpy(zero_copy_only=False)
        texts = pc.if_else(self.is_opaque, "", texts)
        self.has_digit = pc.match_substring_regex(texts, r"\d").to_numpy(zero_copy_only=False)
        self.is_code = self.has_digit & pc.match_substring_regex(texts, r"\pL").to_numpy(zero_copy_only=False)
        self.lengths = pc.utf8_length(texts).to_numpy().astype(np.int16)
        self.letters, self.initials = np.zeros(len(texts), np.uint64), np.zeros(len(texts), np.uint32)
        parts = [sparse.csr_array((0, GRAMS), dtype=np.float32)]
        for start in range(0, len(texts), BATCH):
            part = slice(start, start + BATCH)
            lengths = self.lengths[part].astype(np.int64)
            line = f" {' '.join(texts[part].to_pylist())}  ".encode("utf-32-le")
            points = np.frombuffer(line, np.uint32).astype(np.uint64)
            starts = np.cumsum(lengths + 1) - lengths
            word, at = spans(starts, lengths)
            self.initials[part] = points[starts]
            bits = np.where(points[at] < 64, points[at] % 16 + 48, points[at] % 48)
            np.bitwise_or.at(self.letters[part], word, np.uint64(1) << bits)
            grams = mixed(points[at - 1] << 42 | points[at] << 21 | points[at + 1]) % GRAMS
            parts.append(matrix(word, grams, np.ones(len(word)), (len(lengths), GRAMS)))
        # In place of its first letter an address has its host, which for all DOIs is the same.
        addresses = self.spellings.filter(self.is_address)
        self.initials[self.is_address] = (
            hashes(pc.replace_substring_regex(addresses, r"10\.\d+/.*|/.*", "")) | 1
        )
        return sparse.vstack(parts, format="csr")


def _chosen_values(column: Column, chosen: Array | None) -> tuple[Array, Array, pa.Array]:
    if chosen is None:
        return column.rows, column.codes, column.texts
    keep = chosen[column.rows]
    used, codes = np.unique(column.codes[keep], return_inverse=True)
    return column.rows[keep], codes, column.texts.take(used)


def _read(column: Column, texts: pa.Array) -> tuple[pa.ListArray, Array]:
    """Each text's words, and the hash of its key."""
    lines, keys = [], [np.empty(0, np.uint64)]
    for start in range(0, len(texts), BATCH):
        read = [words.read(text, column.kind, column.name) for text in texts[start:][:BATCH].to_pylist()]
        lines.append(pa.array([line or None for line, _ in read], pa.large_string()))
        keys.append(hashes(pa.array([key for _, key in read])))
    split = pc.split_pattern(pa.chunked_array(lines, pa.large_string()).combine_chunks(), " ")
    return pa.ListArray.from_arrays(split.offsets, split.values), np.concatenate(keys)


def _logarithms(texts: pa.Array) -> Array:
    """NaN for what is not a number."""
    numeric = pc.match_substring_regex(texts, r"^-?[0-9]{1,18}(\.[0-9]+)?$")
    return np.arcsinh(pc.if_else(numeric, texts, "nan").cast(pa.float64()).to_numpy()).astype(np.float32)


def _bags(found: list[_Found], size: int) -> tuple[Bags, Array]:
    """Also gives, for each item, one of its places among all the properties' hashes."""
    every = np.concatenate([np.empty(0, np.uint64), *(each.hashes for each in found)])
    known, examples = np.unique(every, return_index=True)
    width, count = max(len(known), 1), max(len(found), 1)
    parts = [np.empty(0, np.int64)]
    for number, each in enumerate(found):
        cells = distinct(each.rows.astype(np.int64) * width + np.searchsorted(known, each.hashes)[each.codes])
        # Of very many items, the lowest hashes are a sample that two alike records share.
        parts.append(cells[places(cells // width) < 2 * words.MOST_WORDS] * count + number)
    keys = np.concatenate(parts)
    del parts
    keys.sort()
    properties = (keys % count).astype(np.int16)
    keys //= count
    return Bags(offsets(keys // width, size), (keys % width).astype(np.int32), properties, known), examples


def _counts(known: Array, counts: Array, wanted: Array) -> Array:
    at, there = find(known, wanted)
    result = np.ones(len(wanted), np.int32)
    result[there] = counts[at[there]]
    return result
