import random

import numpy as np
import pyarrow as pa
import pytest

from curation.table.postings import Postings, Tally


@pytest.mark.parametrize("seed", range(20))
def test_the_commonest_are_those_that_counting_all_would_give(seed, monkeypatch):
    """In a hierarchy where a value may have several parents, and a record several values."""
    chance, codes, size = random.Random(seed), range(25), 60
    monkeypatch.setattr("curation.table.postings.FEW", chance.choice([0, 100]))
    lists = [chance.sample(range(size), chance.choice([0, 1, 3, 12])) for _ in codes]
    below = {}
    for code in codes:
        children = chance.sample(range(code), min(code, chance.choice([0, 0, 2])))
        below[code] = {*children, *(each for child in children for each in below[child])}
    upper, lower = np.array([(code, each) for code in codes for each in below[code]]).T
    records, starts = np.array([each for some in lists for each in some]), np.cumsum([0, *map(len, lists)])
    postings = Postings(pa.table({"value": codes}), records, starts, size, upper, lower, upper >= 0)
    chosen = set(chance.sample(range(size), 35))

    records = np.isin(np.arange(size), list(chosen))
    tally = Tally(postings, records, postings.places_of(records))
    counts = {code: len(chosen & {n for each in {code, *below[code]} for n in lists[each]}) for code in codes}
    expected = sorted((each for each in counts.items() if each[1]), key=lambda each: -each[1])
    assert tally.commonest(tally.in_use(np.arange(25)), 5) == expected[:5]
