"""The column `properties`: the values of each node or edge, as a JSON object."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kgportal.columnar.engine import Session
from mappings.models import NAME

_OPENINGS = ["{", '{"name":null,', "{,"]
_OPEN, _NAMELESS, _EMPTY = range(len(_OPENINGS))
_AS_JSON = r"""CASE
    WHEN kind = 'text' THEN to_json({0})::TEXT
    WHEN kind IN ('integer', 'number') AND regexp_full_match({0}, '0|-?[1-9][0-9]{{0,99}}') THEN {0}
    WHEN kind = 'number' AND regexp_full_match({0}, '-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?')
        AND (abs(TRY_CAST({0} AS DOUBLE)) BETWEEN 2.2250738585072014e-308 AND 1.7976931348623157e308
            OR trim({0}, '-0.') = '')
        THEN regexp_replace(to_json(TRY_CAST({0} AS DOUBLE))::TEXT, 'e([0-9])', 'e+\1')
    WHEN kind = 'boolean' AND {0} IN ('true', 'false') THEN {0}
    ELSE to_json({0})::TEXT END"""
"""`mappings.language.literals.typed`, for a column of canonical texts."""


class PropertyShape(NamedTuple):
    """A property's type, and whether it takes several values."""

    kind: str
    many: bool


class Properties(NamedTuple):
    json: pa.Array
    shown: pa.Table | None = None
    """As in a `GraphBatch`."""


def properties_of(
    db: Session, numbers: range, values: str, shapes: Mapping[str, PropertyShape], *, named: bool, shown: bool
) -> Properties:
    """For each `n` of `numbers`, its values in the order of `shapes`. If `named`, a name leads, or null."""
    order = sorted(shapes, key=lambda name: not named or name != NAME)
    known = db.table(
        {"property": "TEXT", "rank": "INT", "kind": "TEXT", "many": "BOOL"},
        ((name, rank, *shapes[name]) for rank, name in enumerate(order)),
    )
    items = f"array_to_string(list_transform(shown, lambda text: {_AS_JSON.format('text')}), ',')"
    value = f"if(many, '[' || {items} || ']', {_AS_JSON.format('shown[1]')})"
    found = db.arrow(
        f"""SELECT n - {numbers.start} AS place, rank, {"shown," * shown}
            concat(to_json(property), ':', {value}, ',') AS json
        FROM {values} JOIN {known} USING (property) WHERE len(shown) > 0"""
    )
    places, ranks = found["place"].to_numpy(), found["rank"].to_numpy()
    counts = np.bincount(places, minlength=len(numbers))
    openings = np.full(len(numbers), _NAMELESS) if named else np.where(counts > 0, _OPEN, _EMPTY)
    if NAME in shapes:
        openings[places[ranks == order.index(NAME)]] = _OPEN
    objects = _objects(
        found["json"], np.argsort(places * len(order) + ranks, kind="stable"), counts, openings
    )
    if not (shown and len(found)):
        return Properties(objects)
    names = pa.DictionaryArray.from_arrays(ranks, order)
    return Properties(objects, found.select(["place", "shown"]).append_column("property", names))


def _objects(
    members: pa.ChunkedArray, order: np.ndarray, counts: np.ndarray, openings: np.ndarray
) -> pa.Array:
    """JSON objects, each of one of `_OPENINGS` and so many members in that order, which end in commas.

    Once in order, an object's pieces stand side by side, so they need no joining. Its last comma closes it.
    """
    pieces, firsts = pa.concat_arrays([pa.array(_OPENINGS), *members.chunks]), np.append(0, np.cumsum(counts))
    _, offsets, data = pieces.take(np.insert(order + len(_OPENINGS), firsts[:-1], openings)).buffers()
    bounds = np.frombuffer(offsets, np.int32)[firsts + np.arange(len(firsts))]
    np.frombuffer(data, np.uint8)[bounds[1:] - 1] = ord("}")
    return pa.StringArray.from_buffers(len(counts), pa.py_buffer(bounds), data)
