import random

import numpy as np
import pyarrow as pa
import pytest

from curation.table.postings import Lists, Postings, ValueCounts
from curation.table.subsets import Subset


@pytest.mark.parametrize("size", [0, 5, 64, 333])
@pytest.mark.parametrize("share", [0.02, 0.8])
def test_a_subset_counts_its_records_among_others(size, share):
    own, others = np.random.default_rng(size).random((2, size)) < [[share], [0.5]]
    assert Subset(own).count(others) == sum(own & others)


@pytest.mark.parametrize("chosen_size", [3, 35, 57])
@pytest.mark.parametrize("seed", range(10))
def test_the_commonest_are_those_that_counting_all_would_give(seed, chosen_size, monkeypatch):
    """In a hierarchy where a value may have several parents, and a record several values."""
    chance, codes, size = random.Random(seed), range(25), 60
    monkeypatch.setattr("curation.table.postings.FEW", chance.choice([2, 100]))
    monkeypatch.setattr("curation.table.postings.MOST_BITMAPS", 30 * (seed % 2))
    lists = [chance.sample(range(size), chance.choice([0, 1, 3, 12])) for _ in codes]
    below = {}
    for code in codes:
        children = chance.sample(range(code), min(code, chance.choice([0, 0, 2])))
        below[code] = {*children, *(each for child in children for each in below[child])}
    upper, lower = np.array([(code, each) for code in codes for each in below[code]]).T
    held, records = np.array([(code, each) for code in codes for each in lists[code]]).T
    by_code, by_record = Lists.of(held, records, len(codes)), Lists.of(records, held, size)
    postings = Postings(pa.table({"value": codes}), *by_code, by_record, upper, lower, upper >= 0)
    chosen = set(chance.sample(range(size), chosen_size))

    tally = ValueCounts(postings, Subset(np.isin(np.arange(size), list(chosen))))
    counts = {code: len(chosen & {n for each in {code, *below[code]} for n in lists[each]}) for code in codes}
    expected = sorted((each for each in counts.items() if each[1]), key=lambda each: -each[1])
    assert tally.commonest(tally.in_use(np.arange(25)), 5) == expected[:5]
