"""Mapped rows in the shape of the store's tables. This needs no database, so any thread can do it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ingest.mapper.output import MappedEdges, MappedNodes
from ingest.mapper.series import arrow, repeats_before, slots_of
from ingest.readers.base import Positions
from ingest.store.writing import Draft

TEXT = pa.string()
FACT = pa.struct({"field": pa.int32(), "value": TEXT, "term": pa.int64(), "raw": TEXT})

Columns = dict[str, pa.Array | np.ndarray]


class Keys(NamedTuple):
    """The database's ids for what one mapping entry gave."""

    entry: int
    fields: Mapping[str, int]
    terms: Mapping[str, Positions]
    """For each field that takes concepts, the term of each of its values."""


def draft_of(
    rows: Mapping[str, np.ndarray],
    files: Sequence[str],
    nodes: Sequence[tuple[MappedNodes, Keys]],
    edges: Sequence[tuple[MappedEdges, Keys]],
) -> Draft:
    """`rows` has all the columns of that table but `file`. Those whose `row_id` is 0 are left out."""
    ids = rows["row_id"]
    uses: list[Columns] = []
    tables = {
        "statements": _numbered([_statements(part, keys, ids[part.rows], uses) for part, keys in nodes]),
        "edges": _numbered([_edges(part, keys, ids[part.rows], uses) for part, keys in edges]),
        "uses": uses,
        "rows": [{**rows, "file": pa.array(files, TEXT)}],
    }
    return {name: _stored(pieces) for name, pieces in tables.items() if pieces}


def _statements(part: MappedNodes, keys: Keys, row_ids: Positions, uses: list[Columns]) -> Columns:
    nodes = _texts(part.ids)
    for values in part.fields:
        if values.field in keys.terms:
            slots = slots_of(values.values)
            uses.append(
                {"row_id": row_ids[slots], "term": keys.terms[values.field], "node": nodes.take(slots)}
            )
    entry = np.full(len(nodes), keys.entry, np.int32)
    return {"row_id": row_ids, "entry": entry, "node": nodes, "facts": _facts(part, keys)}


def _edges(part: MappedEdges, keys: Keys, row_ids: Positions, uses: list[Columns]) -> Columns:
    size = len(row_ids)
    uses += ({"row_id": row_ids, "term": own, "node": pa.nulls(size, TEXT)} for own in keys.terms.values())
    return {
        "row_id": row_ids,
        "entry": np.full(size, keys.entry, np.int32),
        "start_at": _texts(part.starts),
        "end_at": _texts(part.ends),
        "key": pa.repeat("", size) if part.keys is None else _texts(part.keys),
        "facts": _facts(part, keys),
    }


def _facts(part: MappedNodes | MappedEdges, keys: Keys) -> pa.Array:
    """A list of facts for each node or edge."""
    slots, facts = [np.zeros(0, np.int64)], [pa.array([], FACT)]
    for each in part.fields:
        values, size = _texts(each.values), len(each.values)
        columns = [
            pa.array(np.full(size, keys.fields[each.field], np.int32)),
            pa.nulls(size, TEXT) if each.field in keys.terms else values,
            pa.array(keys.terms[each.field]) if each.field in keys.terms else pa.nulls(size, pa.int64()),
            pa.nulls(size, TEXT) if each.raw is each.values else _where_unlike(_texts(each.raw), values),
        ]
        facts.append(pa.StructArray.from_arrays(columns, fields=list(FACT)))
        slots.append(slots_of(each.values))
    owners = np.concatenate(slots)
    offsets = np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=len(part.rows)))])
    joined = pa.concat_arrays(facts)
    ordered = joined.take(np.argsort(owners, kind="stable")) if len(part.fields) > 1 else joined
    return pa.ListArray.from_arrays(offsets.astype(np.int32), ordered)


def _where_unlike(texts: pa.Array, others: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(texts, others), pa.scalar(None, TEXT), texts)


def _texts(values: "pd.Series[str]") -> pa.Array:
    return arrow(values).cast(TEXT)


def _numbered(pieces: list[Columns]) -> list[Columns]:
    """With `seq`, which counts the statements or edges of each row in the order of the mapping."""
    if not pieces:
        return []
    numbers = repeats_before(np.concatenate([piece["row_id"] for piece in pieces])).astype(np.int32)
    starts = np.cumsum([len(piece["row_id"]) for piece in pieces[:-1]], dtype=np.int64)
    return [piece | {"seq": own} for piece, own in zip(pieces, np.split(numbers, starts), strict=True)]


def _stored(pieces: Sequence[Columns]) -> pa.Table:
    table = pa.concat_tables(map(pa.table, pieces))
    wanted = pc.greater(table["row_id"], 0)
    return table if pc.all(wanted, min_count=0).as_py() else table.filter(wanted)
