import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.runs import term_ids
from ingest.runs.term_ids import TermIds


@pytest.mark.parametrize("hashing", [hash, len], ids=["as usual", "with many equal hashes"])
@given(st.lists(st.lists(st.text("abé", max_size=3), unique=True)))
def test_it_answers_as_a_dictionary_does(hashing, batches):
    known, expected = TermIds(), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(term_ids, "FEW", 2)
        patch.setattr(term_ids, "_hashes", lambda texts: np.array([*map(hashing, texts)], np.int64))
        for texts in [*batches, *batches]:
            found = known.of(pa.array(texts, pa.large_string()))
            assert found.tolist() == [expected.get(text, 0) for text in texts]
            new = {text: id for id, text in enumerate(texts, 100 * len(expected) + 1) if text not in expected}
            known.add(new)
            expected |= new
