"""Choosing the few pairs worth comparing, in time that grows with the number of records and not its square.

Records that have a key form a block. A record's candidates are those that share most of its small blocks.
"""

from itertools import combinations

import numpy as np
from scipy import sparse

from linkage.matching.arrays import (
    Array,
    distinct,
    dots,
    ends,
    firsts,
    matrix,
    pair_keys,
    places,
    ranks,
    slices,
    unit_rows,
)
from linkage.matching.profiles import Profiles
from linkage.matching.records import Table

FEW = 20_000
"""Among so many records, every word and trigram can be a key."""
NEAREST = 5
"""Candidates of a record by its signature."""
SINGLE, PAIRED, WHOLE = 5, 6, 3
"""A signature holds a record's rarest words, its rarest of the other words, and whole values."""


def signatures(profiles: Profiles) -> Array:
    """For each record, the hashes that its keys are made of, or 0."""
    bags, size = profiles.words, profiles.table.size
    result = np.zeros((size, SINGLE + PAIRED + WHOLE), np.uint32)
    once = bags.once()
    rows, items = bags.rows[once], bags.items[once]
    by_count = np.argsort(profiles.word_counts, kind="stable")
    rank = np.empty(len(by_count), np.int32)
    rank[by_count] = np.arange(len(by_count))
    rare = profiles.word_counts[items] <= _largest_block(profiles.frequencies.size) // 2
    for chosen, first, width in ((rare, 0, SINGLE), (~rare, SINGLE, PAIRED)):
        row, ranked = ends(np.sort(rows[chosen].astype(np.int64) << 32 | rank[items[chosen]]))
        place = places(row)
        keep = place < width
        result[row[keep], first + place[keep]] = bags.hashes[by_count[ranked[keep]]] | 1

    values = profiles.values
    rows, hashed = values.rows, values.hashes[values.items].astype(np.uint32) | 1
    identifying = np.array([column.identifying for column in profiles.table.columns], bool)
    for slot, properties in ((-3, profiles.is_name), (-2, identifying)):
        chosen = properties[values.properties]
        np.maximum.at(result[:, slot], rows[chosen], hashed[chosen])
    np.add.at(result[:, -1], rows, hashed)
    return result


def _largest_block(size: int) -> int:
    return int(np.clip(4e6 / max(size, 1), 20, 200))


def signature_blocks(signed: Array, size: int, focus: Array | None = None) -> sparse.csr_array:
    """Records by blocks: of one rare word, two commoner ones, or a whole value. Maybe only the focus's."""
    bits = np.uint64(max(len(signed), 2).bit_length())
    kinds: list[list[tuple[int, ...]]] = [
        [(slot,) for slot in range(SINGLE)],
        list(combinations(range(SINGLE, SINGLE + PAIRED), 2)),
        [(-3,), (-2,), (-1,)],
    ]
    parts = []
    for slots in kinds:
        wanted = None
        if focus is not None:
            wanted = np.zeros(1 << 24, bool)
            for slot in slots:
                wanted[_keys(signed[focus], slot) >> 40] = True
        found = []
        for slot in slots:
            keys = _keys(signed, slot)
            rows = np.flatnonzero(keys if wanted is None else wanted[keys >> 40] & (keys > 0))
            found.append(keys[rows] >> bits << bits | rows.astype(np.uint64))
        cells = np.concatenate(found)
        del found
        cells.sort()
        first = firsts(cells >> bits)
        shared = ~(first & np.append(first[1:], True))
        rows, block = cells[shared] & (np.uint64(1) << bits) - np.uint64(1), np.cumsum(first[shared]) - 1
        sizes = np.bincount(block)
        keep = sizes[block] <= _largest_block(size)
        weights = (1 / np.sqrt(np.maximum(sizes, 2)))[block[keep]]
        parts.append(matrix(rows[keep], block[keep], weights, (len(signed), len(sizes))))
    return sparse.hstack(parts, format="csr")


def _keys(signed: Array, slots: tuple[int, ...]) -> Array:
    """0 where a slot is empty."""
    keys = np.full(len(signed), 0x9E3779B97F4A7C15, np.uint64)
    for slot in slots:
        keys *= signed[:, slot]
    return keys


def word_blocks(profiles: Profiles) -> sparse.csr_array:
    """Records by their words and trigrams, without the commonest, for as much work as a few seconds allow."""
    grams = unit_rows((profiles.brief_words + profiles.name_words) @ profiles.grams)
    blocks = sparse.hstack([profiles.vectors, grams], format="csr")
    sizes = np.bincount(blocks.indices, minlength=blocks.shape[1])
    ordered = np.sort(sizes)
    largest = ordered[np.cumsum(ordered**2) <= max(4000 * profiles.table.size, 1e7)].max(initial=0)
    blocks.data[sizes[blocks.indices] > largest] = 0
    blocks.eliminate_zeros()
    return blocks


def nearest(blocks: sparse.csr_array, table: Table, rows: Array, count: int) -> Array:
    """The keys of the pairs of these records with their nearest, in their own origin and outside it."""
    members = blocks.T.tocsr()
    asked = blocks[rows]
    costs = asked.sign() @ np.diff(members.indptr).astype(np.float64)
    found = [np.empty(0, np.int64)]
    for part in slices(np.minimum(costs, table.size) + 100, 2e6):
        shared = (asked[part] @ members).tocoo()
        row, other = shared.row.astype(np.int64), shared.col
        side = row * 2 + (table.origin[rows[part]][row] == table.origin[other])
        distance = (0xFFFF / (1 + shared.data)).astype(np.int64)
        # Ties go to the next records round a ring, or all copies of a record would choose the same few.
        step = (other - rows[part][row]) % table.size
        cells = np.sort((side << 47 | distance << 31 | step)[step > 0])
        cells = cells[places(cells >> 47) < count]
        one = rows[part][cells >> 48]
        found.append(pair_keys(one, (one + (cells & 0x7FFFFFFF)) % table.size))
    return distinct(np.concatenate(found))


def candidates(profiles: Profiles, signed: Array, asked: Array) -> Array:
    """The keys of the pairs to compare for the records of a mask. All records must be profiled."""
    table, rows = profiles.table, np.flatnonzero(asked)
    keys = nearest(signature_blocks(signed, table.size), table, rows, NEAREST)
    if table.size <= FEW:
        keys = distinct(np.concatenate([keys, nearest(word_blocks(profiles), table, rows, 20)]))
    return likeliest(profiles, keys, asked)


def likeliest(profiles: Profiles, keys: Array, asked: Array) -> Array:
    """Keeps each record's closest few, which show how close strangers come, and all that are very close."""
    left, right = ends(keys)
    closeness = np.minimum(dots(profiles.vectors, left, right), 1)
    own = np.tile(profiles.table.origin[left] == profiles.table.origin[right], 2)
    record = np.concatenate([left, right])
    few = ranks(record * 2 + own, np.tile(closeness, 2)) < (4 if profiles.frequencies.size <= FEW else 2)
    return keys[(few & asked[record]).reshape(2, -1).any(axis=0) | (closeness > 0.45)]
