"""What two records have in common and where they differ, in terms that fit any subject."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from linkage.matching.arrays import (
    Array,
    ByPair,
    distinct,
    dots,
    ends,
    find,
    highest,
    offsets,
    pair_keys,
    places,
    slices,
    spans,
    unit_rows,
)
from linkage.matching.profiles import Profiles
from linkage.matching.records import positions

MOST_UNMATCHED = 30
"""So many words of a record are tried as misspellings of the other's."""


class Level(IntEnum):
    """How well two records agree in one property."""

    MISSING = 0
    DIFFERENT = 1
    LITTLE = 2
    MUCH = 3
    WITHIN = 4
    NEARLY = 5
    SAME = 6


SIGNALS = {
    "trigrams": 1,
    "name trigrams": 1,
    "words": 1,
    "least found": 1,
    "most found": 1,
    "least of name found": 1,
    "most of name found": 1,
    "evidence": 1,
    "evidence by property": 1,
    "evidence beside name": 1,
    "evidence in name": 1,
    "rarest word": 1,
    "rarest code": 1,
    "rarest value": 1,
    "rarest address": 1,
    "rarity of name": 1,
    "neighbours": 1,
    "prose": 1,
    "misspelled": 1,
    "agreeing": 1,
    "disagreeing": -1,
    "share disagreeing": -1,
    "contradiction": -1,
    "contradiction in name": -1,
    "addition to name": -1,
    "other numbers": -1,
    "other numbers in name": -1,
    "added number in name": -1,
    "near numbers in name": -1,
    "other measure": -1,
    "other address": -1,
    "other concept": -1,
    "concepts": 1,
    "differing": -1,
    "properties agreeing": 1,
    "words in name": 0,
    "properties": 0,
}
"""Whether more of each can only speak for a match, only against it, or either way."""


@dataclass
class Comparisons(ByPair):
    similarity: Array
    signals: Array
    levels: Array
    """A column for each property, and a last one for the numbers and codes in names."""
    identified: Array
    """1 where identifying properties agree, and -1 where they differ or the records are neighbours."""


def compare(profiles: Profiles, keys: Array, tick: Callable[[], None] = lambda: None) -> Comparisons:
    left, right = ends(keys)
    count, width = len(keys), len(profiles.table.columns)
    result = Comparisons(
        keys,
        np.zeros(count, np.float32),
        np.zeros((count, len(SIGNALS)), np.float16),
        np.zeros((count, width + 1), np.int8),
        np.zeros(count, np.int8),
    )
    sizes = np.diff(profiles.words.starts)
    tried = np.minimum(sizes, MOST_UNMATCHED)
    for part in slices(tried[left] * tried[right] + 4 * (sizes[left] + sizes[right] + width), 4e6):
        tick()
        signals, result.levels[part], result.identified[part] = _compare(profiles, left[part], right[part])
        result.signals[part] = np.column_stack([signals[name] for name in SIGNALS])
        result.similarity[part] = (
            signals["trigrams"] + signals["name trigrams"] / 2 + signals["words"]
        ) / 2.5
    result.identified[find(_linked(profiles), keys)[1] & (result.identified == 0)] = -1
    return result


class _Side:
    """The words of one record of each pair, and how far each is found in the other record."""

    def __init__(self, profiles: Profiles, rows: Array) -> None:
        self.pair, self.word, self.property = profiles.words.of(rows)
        self.shape = len(rows), len(profiles.table.columns)
        self.cell = self.pair * self.shape[1] + self.property
        self.keys = self.pair << 32 | self.word
        self.weight = profiles.rarity[self.word]
        self.name = profiles.is_name[self.property]
        self.prose = profiles.frequencies.prose[self.property]
        self.digits = profiles.has_digit[self.word]
        self.near = np.zeros(len(self.word), bool)
        """A number that the other record has with a digit changed."""
        self.misspelled = np.zeros(len(self.word), np.float32)

    def look_in(self, other: "_Side", equal: Array) -> None:
        """Equal values may be split into words differently, as `12-34` and `1234` are."""
        whole = equal.ravel()[self.cell]
        self.exact = whole | find(other.keys, self.keys)[1]
        stated = whole | self.prose | find(other.keys[~other.prose], self.keys)[1]
        # A description mentions much that the record is not.
        self.found = np.where(stated, np.float32(1), np.float32(0.8)) * self.exact
        self.evidence = self.found * self.weight

    def by_property(self, values: Array) -> Array:
        return np.bincount(self.cell, values, self.shape[0] * self.shape[1]).reshape(self.shape)

    def top(self, values: Array, chosen: Array) -> Array:
        return highest(self.pair[chosen], values[chosen], self.shape[0])

    def unmatched(self, profiles: Profiles) -> Array:
        brief = ~self.prose | profiles.is_code[self.word]
        at = np.flatnonzero(~self.exact & brief & ~profiles.is_opaque[self.word])
        return at[places(self.pair[at]) < MOST_UNMATCHED]


def _align(profiles: Profiles, one: _Side, other: _Side) -> None:
    """Credits the words that are misspellings, abbreviations or parts of a word of the other record."""
    i, j = one.unmatched(profiles), other.unmatched(profiles)
    starts = offsets(other.pair[j], one.shape[0])
    owner, at = spans(starts[one.pair[i]], np.diff(starts)[one.pair[i]])
    x, y = profiles.letters[one.word[i]][owner], profiles.letters[other.word[j]][at]
    only_x, only_y = np.bitwise_count(x & ~y), np.bitwise_count(y & ~x)
    keep = np.flatnonzero((only_x == 0) | (only_y == 0) | ((only_x <= 2) & (only_y <= 2)))
    i, j, strange = i[owner[keep]], j[at[keep]], np.minimum(only_x[keep], only_y[keep])

    x, y = one.word[i], other.word[j]
    short, long = (f(profiles.lengths[x], profiles.lengths[y]) for f in (np.minimum, np.maximum))
    digits = one.digits[i] | other.digits[j]
    allowed = (long >= 3 + digits) + (long >= 6 + 2 * digits).astype(np.int8) + (long >= 11)
    begins = (profiles.initials[x] == profiles.initials[y]) & (one.property[i] == other.property[j])
    may_be_part = (
        (strange == 0) & (short < long) & ((short >= 3) | (begins & ~one.digits[i] & ~other.digits[j]))
    )
    keep = may_be_part | ((long - short <= allowed) & (strange <= allowed) & (allowed > 0))
    i, j, x, y, short, long, digits, allowed, begins, may_be_part = (
        each[keep] for each in (i, j, x, y, short, long, digits, allowed, begins, may_be_part)
    )
    if not len(i):
        return
    used, codes = np.unique(np.concatenate([x, y]), return_inverse=True)
    xs, ys = profiles.spellings.take(used).to_numpy(zero_copy_only=False)[codes].reshape(2, -1)
    distance = cpdist(xs, ys, scorer=OSA.distance, dtype=np.int16)
    part = may_be_part & (distance == long - short)
    # Letters may be left out of an abbreviation, but a part of a code or of another word is unbroken.
    unsure = np.flatnonzero(part & (digits | ~begins))
    part[unsure] = [a in b or b in a for a, b in zip(xs[unsure], ys[unsure], strict=True)]
    typo = distance <= allowed
    alike = np.where(typo, np.where(digits, 0.85, 1) - np.where(digits, 1.2, 0.9) * distance / long, 0)
    rarity = np.minimum(one.weight[i], other.weight[j])
    singular = np.minimum(profiles.word_counts[x], profiles.word_counts[y]) == 1
    for side, at, word in ((one, i, x), (other, j, y)):
        shorter = profiles.lengths[word] == short
        as_part = np.where(shorter, 0.85, np.where((begins & ~digits) | (short >= 5), 0.7, 0)) * part
        found = np.maximum(alike, as_part).astype(np.float32)
        np.maximum.at(side.found, at, found)
        pieces = np.bincount(at, part * ~shorter * short / long, len(side.found))
        side.found = np.maximum(side.found, np.minimum(pieces, 0.9), dtype=np.float32)
        np.maximum.at(side.evidence, at, (found * rarity * np.minimum(short / 5, 1)).astype(np.float32))
        side.near[at[typo & digits & ~part]] = True
        side.misspelled[at[typo & ~digits & singular & (long >= 5)]] = 1


def _shared_values(profiles: Profiles, left: Array, right: Array) -> tuple[Array, Array]:
    """By pair and property: how many records have the rarest value that the two share, or infinity; and
    whether they share all."""
    pair, item, property = profiles.values.of(left)
    other_pair, other_item, other_property = profiles.values.of(right)
    shared = find(other_pair << 32 | other_item, pair << 32 | item)[1]
    fewest = np.full((len(left), width := len(profiles.table.columns)), np.inf)
    counts = np.maximum(profiles.value_counts[item[shared]], 2.0)
    np.minimum.at(fewest, (pair[shared], property[shared]), counts)
    unshared = np.bincount(other_pair * width + other_property, minlength=fewest.size)
    unshared += np.bincount(pair * width + property, 1 - 2 * shared, fewest.size).astype(int)
    return fewest, np.isfinite(fewest) & (unshared.reshape(fewest.shape) == 0)


def _trigram_cosines(profiles: Profiles, left: Array, right: Array) -> list[Array]:
    rows, codes = np.unique(np.concatenate([left, right]), return_inverse=True)
    return [
        dots(unit_rows(words[rows] @ profiles.grams), *codes.reshape(2, -1))
        for words in (profiles.brief_words, profiles.name_words)
    ]


def _compare(profiles: Profiles, left: Array, right: Array) -> tuple[dict[str, Array], Array, Array]:
    sides = one, other = _Side(profiles, left), _Side(profiles, right)
    sharers, equal = _shared_values(profiles, left, right)
    one.look_in(other, equal)
    other.look_in(one, equal)
    _align(profiles, one, other)
    known, name, link = profiles.frequencies, profiles.is_name, profiles.is_link
    brief = ~known.prose & ~link

    # These have the axes side, pair and property.
    total = np.array([side.by_property(side.weight) for side in sides])
    found = np.array([side.by_property(side.weight * side.found) for side in sides])
    both = (total > 0).all(axis=0)
    share = found / np.maximum(total, 1e-9)
    least, most = share.min(axis=0), share.max(axis=0)
    evidence = (one.by_property(one.evidence) + other.by_property(other.evidence)) / 2

    same = np.isfinite(sharers)
    value_rarity = np.where(same, known.rarity(np.where(same, sharers, 1)), 0)
    steps = [~both, same & ((least > 0.999) | name), least > 0.55, most > 0.84, most > 0.5, most > 0.15]
    order = [Level.MISSING, Level.SAME, Level.NEARLY, Level.WITHIN, Level.MUCH, Level.LITTLE]
    steps[2] &= (least + most > 1.5) | (total.max(axis=0) <= 1)
    levels = np.select(steps, order, Level.DIFFERENT).astype(np.int8)
    other_number = np.zeros(len(left))
    for number, logarithms in profiles.numbers.items():
        gap = np.abs(logarithms[left] - logarithms[right]) / known.spreads[number]
        close = np.select([gap < 0.003, gap < 0.1, gap < 0.4], [Level.WITHIN, Level.MUCH, Level.LITTLE], 0)
        levels[:, number] = np.maximum(levels[:, number], close)
        # So many records are as close by chance.
        near = np.nan_to_num(known.rarity(gap * known.size + 2)) * 0.8
        evidence[:, number] = np.where(
            levels[:, number] == Level.SAME, evidence[:, number], np.maximum(evidence[:, number], near)
        )
        for shares in (least, most):
            shares[:, number] = np.fmax(shares[:, number], 0.85 * np.exp(-gap * 20))
        other_number = np.fmax(other_number, np.minimum(gap * 10, 1) * (levels[:, number] < Level.NEARLY))

    def found_in(chosen: Array) -> Array:
        return (found * chosen).sum(axis=2) / np.maximum((total * chosen).sum(axis=2), 1e-9)

    def rarest(chosen: Array) -> Array:
        return np.maximum(*(side.top(side.evidence, chosen[side.word]) for side in sides))

    def numbers(chosen: Array) -> Array:
        """The rarest number that each record has and the other has not."""
        lacking = [side.digits & chosen[side.property] & ((side.found < 0.6) | side.near) for side in sides]
        return np.array([side.top(side.weight, each) for side, each in zip(sides, lacking, strict=True)])

    named = (both & name).any(axis=1)
    trigrams, name_trigrams = _trigram_cosines(profiles, left, right)
    overall = found_in(brief & (both | name | (share > 0.5).any(axis=0)))
    in_name = np.where(named, found_in(name), found_in(brief) * 0.8)
    lacking, lacking_in_name = ((total - found) * both)[:, :, brief].sum(axis=2), (total - found) @ name
    other_numbers = numbers(name)
    near = np.maximum(*(side.top(side.weight, side.near & side.name) for side in sides))
    beside = both & brief & ~name
    disagreeing = ((1 - most) * beside * np.where(levels > Level.LITTLE, 0.5, 1)).sum(axis=1)
    prose = both & known.prose
    concepts = both & np.array([column.kind == "concept" for column in profiles.table.columns])
    hosts = [side.top(profiles.initials[side.word], profiles.is_address[side.word]) for side in sides]
    signals = {
        "trigrams": trigrams,
        "name trigrams": np.where(named, name_trigrams, trigrams * 0.8),
        "words": dots(profiles.vectors, left, right),
        "least found": overall.min(axis=0),
        "most found": overall.max(axis=0),
        "least of name found": in_name.min(axis=0),
        "most of name found": in_name.max(axis=0),
        "evidence": np.log1p(evidence @ brief),
        "evidence by property": np.log1p(np.minimum(evidence, 1) @ brief),
        "evidence beside name": np.log1p(np.minimum(evidence * most, 1) @ ~name),
        "evidence in name": np.log1p(evidence @ name),
        "rarest word": rarest(~profiles.is_opaque),
        "rarest code": rarest(profiles.is_code & (profiles.lengths >= 4)),
        "rarest value": (value_rarity * (brief & ~name)).max(axis=1),
        "rarest address": rarest(profiles.is_address),
        "rarity of name": value_rarity @ name,
        "neighbours": np.log1p(evidence @ link),
        "prose": ((least + most - 0.6) * prose).sum(axis=1) / np.maximum(prose.sum(axis=1), 1),
        "misspelled": np.maximum(*(side.top(side.misspelled, side.misspelled > 0) for side in sides)),
        "agreeing": np.log1p((least * beside).sum(axis=1)),
        "disagreeing": np.log1p(disagreeing),
        "share disagreeing": disagreeing / (beside.sum(axis=1) + 0.5),
        "contradiction": np.log1p(lacking.min(axis=0)),
        "contradiction in name": np.log1p(lacking_in_name.min(axis=0)),
        "addition to name": np.log1p(lacking_in_name.max(axis=0) * named),
        "other numbers": numbers(brief).min(axis=0),
        "other numbers in name": other_numbers.min(axis=0),
        "added number in name": other_numbers.max(axis=0),
        "near numbers in name": near,
        "other measure": other_number,
        "other address": (hosts[0] > 0) & (hosts[0] == hosts[1]) & (rarest(profiles.is_address) == 0),
        "other concept": np.log1p((concepts & (most == 0)).sum(axis=1)),
        "concepts": np.log1p((evidence * concepts).sum(axis=1)),
        "differing": np.log1p((both & brief & (levels < Level.WITHIN)).sum(axis=1)),
        "properties agreeing": np.log1p((both & (levels >= Level.WITHIN) & (evidence > 0.25)).sum(axis=1)),
        "words in name": np.log1p(np.minimum(*(side.by_property(side.name) @ name for side in sides))),
        "properties": np.log1p(np.minimum(beside.sum(axis=1), 8)),
    }
    numbered = np.array([side.top(side.weight, side.digits & side.name) > 0 for side in sides])
    codes = np.select(
        [~numbered.any(axis=0), near > 0, other_numbers.min(axis=0) > 0, other_numbers.max(axis=0) > 0],
        [Level.MISSING, Level.LITTLE, Level.DIFFERENT, Level.WITHIN],
        Level.SAME,
    )
    identifying = both & np.array([column.identifying for column in profiles.table.columns])
    # A value that dozens of records have is a placeholder.
    agree = (identifying & (sharers <= 20)).any(axis=1)
    identified = np.where((identifying & ~same).any(axis=1), -1, agree)
    return signals, np.column_stack([levels, codes]), identified


def _linked(profiles: Profiles) -> Array:
    """The keys of the pairs of which one record is the other's neighbour."""
    table, keys = profiles.table, [np.empty(0, np.int64)]
    for column in table.columns:
        if column.kind == "neighbour":
            other = positions(column.texts.cast(pa.string()), table.ids)[column.codes]
            keys.append(pair_keys(column.rows[other >= 0], other[other >= 0]))
    return distinct(np.concatenate(keys))
