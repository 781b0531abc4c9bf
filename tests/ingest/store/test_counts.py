from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from ingest.store.counts import Tally

numbers = st.dictionaries(st.integers(0, 12), st.integers(0, 5))


@given(numbers, numbers, st.sampled_from([1, -1]))
def test_tallies_add_up_by_id_and_keep_an_id_whose_sum_is_zero(first, second, sign):
    expected = Counter(first)
    expected.update({id: sign * number for id, number in second.items()})
    one, other = (Tally.from_pairs(sorted(each.items())) for each in (first, second))
    assert one.plus(other, sign).pairs() == sorted(expected.items())
    assert one.pairs() == sorted(first.items())
