import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from kgportal.columnar.sorting import sort_indices

TEXTS = st.builds(
    str.__add__, st.sampled_from(["", "item:", "https://example.org/" * 4]), st.text("ab\x7fé😀", max_size=9)
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.tuples(TEXTS, st.integers(-3, 3)), min_size=1, max_size=12), st.lists(TEXTS, max_size=2))
def test_rows_are_sorted_stably_by_their_bytes(rows, around):
    texts, numbers = zip(*rows, strict=True)
    column = pa.array([*around, *texts, *around]).slice(len(around), len(texts))
    expected = sorted(range(len(rows)), key=lambda n: (texts[n].encode(), numbers[n]))
    assert sort_indices([column, pa.array(numbers)]).tolist() == expected
