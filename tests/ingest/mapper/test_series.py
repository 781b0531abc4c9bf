import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.mapper.series import pairs, repeats_before

SLOTS = st.lists(st.integers(0, 6))


def array(numbers):
    return np.array(numbers, np.int64)


@settings(derandomize=True, deadline=None)
@given(SLOTS, SLOTS.map(sorted))
def test_pairs_are_an_inner_join(wanted, ordered):
    expected = [(i, j) for i, one in enumerate(wanted) for j, other in enumerate(ordered) if one == other]
    assert list(zip(*pairs(array(wanted), array(ordered)), strict=True)) == expected


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([-(2**63), -1, 0, 3, 2**63 - 1])))
def test_repeats_are_counted_in_order(numbers):
    expected = [numbers[:place].count(each) for place, each in enumerate(numbers)]
    assert repeats_before(array(numbers)).tolist() == expected
