"""Writing the `facts` column of many statements at once."""

import json
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest.mapper.output import FieldValues
from ingest.mapper.series import arrow, slots_of
from ingest.readers.base import Positions

Piece = tuple[Positions, pa.Array]
"""Facts as JSON, and the statement that each belongs to."""

TEXT = pa.large_string()


def piece(field_id: int, field: FieldValues, terms: Positions | None) -> Piece:
    values, raw = arrow(field.values), arrow(field.raw)
    stated = _quoted(values) if terms is None else pa.array(terms).cast(TEXT)
    if field.raw is not field.values and pc.any(differs := pc.not_equal(values, raw)).as_py():
        stated = pc.if_else(differs, _joined(stated, ",", _quoted(raw)), stated)
    return slots_of(field.values), _joined(f"[{field_id},", stated, "]")


def facts(pieces: Sequence[Piece], size: int) -> pa.Array:
    """A JSON list for each of `size` statements."""
    if not pieces:
        return pa.repeat(pa.scalar("[]", TEXT), size)
    rows = np.concatenate([rows for rows, _ in pieces])
    ordered = pa.concat_arrays([texts for _, texts in pieces]).take(np.argsort(rows, kind="stable"))
    offsets = np.concatenate([[0], np.cumsum(np.bincount(rows, minlength=size))])
    return _joined(
        "[", pc.binary_join(pa.LargeListArray.from_arrays(offsets, ordered), pa.scalar(",", TEXT)), "]"
    )


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(
        *(pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, ""))
    )


def _quoted(texts: pa.Array) -> pa.Array:
    quoted = _joined('"', texts, '"')
    special = pc.match_substring_regex(texts, r'["\\\x00-\x1f]')
    if not pc.any(special).as_py():
        return quoted
    escaped = [json.dumps(text, ensure_ascii=False) for text in texts.filter(special).to_pylist()]
    return pc.replace_with_mask(quoted, special, pa.array(escaped, TEXT))
