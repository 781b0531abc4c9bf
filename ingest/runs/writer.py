"""Turning mapped rows into the store's tables. They are not in the graph until their run is published."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ingest.mapper.output import FieldValues, Mapped, MappedEdges, MappedNodes
from ingest.mapper.series import arrow, slots_of
from ingest.models import Run
from ingest.readers.base import Batch, Positions
from ingest.runs.resolution import TERMS_PER_TRANSACTION
from ingest.store.writing import PartWriter
from kgportal.db.bulk import batched
from kgportal.jobs.claims import Claim
from mappings.language.spec import MappingSpec
from mappings.models import EdgeEntry, NodeEntry, NodeType, Relation
from mappings.resolution.terms import stored_ids, term_ids

TEXT = pa.string()
FACT = pa.struct({"field": pa.int32(), "value": TEXT, "term": pa.int64(), "raw": TEXT})

Columns = dict[str, pa.Array | np.ndarray]


class Writer:
    def __init__(self, claim: Claim[Any], run: Run, spec: MappingSpec, parts: PartWriter) -> None:
        self.claim, self.run, self.parts = claim, run, parts
        self.mapping = run.source.mapping
        assert run.version is not None
        stored = run.version.fields_by_name()
        self.fields = {field.name: stored[field.name, field.property] for field in spec.field_specs()}
        self.edges = spec.named_edges()
        self._terms: dict[str, dict[str, int]] = defaultdict(dict)
        self._new_terms: list[int] = []
        self._node_entry, self._edge_entry = cache(self._find_node_entry), cache(self._find_edge_entry)

    def write(self, batch: Batch, digests: Positions, mapped: Mapped, ids: Positions) -> None:
        """Store the batch's rows under these ids, leaving out those whose id is 0."""
        if not ids.any():
            return
        rows: Columns = {
            "row_id": ids,
            "run": pa.repeat(self.run.pk, len(ids)),
            "digest": digests,
            "file": pa.array(batch.files, TEXT),
            "number": batch.rows,
            "flawed": mapped.flawed,
        }
        uses: list[Columns] = []
        tables = {
            "rows": [rows],
            "statements": _numbered([self._statements(part, ids, uses) for part in mapped.nodes]),
            "edges": _numbered([self._edges(part, ids, uses) for part in mapped.edges]),
            "uses": uses,
        }
        self.parts.add({name: _stored(pieces) for name, pieces in tables.items() if pieces})

    def take_new_terms(self) -> list[int]:
        """The ids of the terms that it has made since the last call."""
        new, self._new_terms = self._new_terms, []
        return new

    def _statements(self, part: MappedNodes, ids: Positions, uses: list[Columns]) -> Columns:
        row_ids, nodes, terms = ids[part.rows], _texts(part.ids), {}
        for values in part.fields:
            if self.fields[values.field].property.takes_concepts:
                terms[values.field], slots = self._term_ids(values), slots_of(values.values)
                uses.append(
                    {"row_id": row_ids[slots], "term": terms[values.field], "node": nodes.take(slots)}
                )
        entry = np.full(len(nodes), self._node_entry(part.entry, part.type), np.int32)
        return {"row_id": row_ids, "entry": entry, "node": nodes, "facts": self._facts(part, terms)}

    def _edges(self, part: MappedEdges, ids: Positions, uses: list[Columns]) -> Columns:
        size = len(part.rows)
        terms = {each.field: self._term_ids(each) for each in part.fields if each.field == part.end_field}
        uses += (
            {"row_id": ids[part.rows], "term": own, "node": pa.nulls(size, TEXT)} for own in terms.values()
        )
        return {
            "row_id": ids[part.rows],
            "entry": np.full(size, self._edge_entry(part.entry, part.end_field), np.int32),
            "start_at": _texts(part.starts),
            "end_at": _texts(part.ends),
            "key": pa.repeat("", size) if part.keys is None else _texts(part.keys),
            "facts": self._facts(part, terms),
        }

    def _facts(self, part: MappedNodes | MappedEdges, terms: dict[str, Positions]) -> pa.Array:
        """A list of facts for each node or edge. `terms` has the ids of the fields that take concepts."""
        slots, facts = [np.zeros(0, np.int64)], [pa.array([], FACT)]
        for each in part.fields:
            values, raw, size = _texts(each.values), _texts(each.raw), len(each.values)
            columns = [
                pa.array(np.full(size, self.fields[each.field].pk, np.int32)),
                pa.nulls(size, TEXT) if each.field in terms else values,
                pa.array(terms[each.field]) if each.field in terms else pa.nulls(size, pa.int64()),
                pc.if_else(pc.equal(values, raw), pa.scalar(None, TEXT), raw),
            ]
            facts.append(pa.StructArray.from_arrays(columns, fields=list(FACT)))
            slots.append(slots_of(each.values))
        owners = np.concatenate(slots)
        offsets = np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=len(part.rows)))])
        ordered = pa.concat_arrays(facts).take(np.argsort(owners, kind="stable"))
        return pa.ListArray.from_arrays(offsets.astype(np.int32), ordered)

    def _term_ids(self, values: FieldValues) -> Positions:
        codes, uniques = pd.factorize(values.values)
        texts, known = uniques.tolist(), self._terms[values.field]
        ids = np.fromiter(map(known.get, texts, repeat(0)), np.int64, len(texts))
        if new := [texts[each] for each in np.flatnonzero(ids == 0).tolist()]:
            field = self.fields[values.field]
            known |= stored_ids(field, new)
            for some in batched((text for text in new if text not in known), TERMS_PER_TRANSACTION):
                with self.claim.writing(lock=True):
                    known |= (made := term_ids(field, some))
                self._new_terms += made.values()
            ids[ids == 0] = [known[text] for text in new]
        return ids[codes]

    def _find_node_entry(self, name: str, type: str) -> int:
        found = NodeType.objects.get(name=type)
        with self.claim.writing(lock=True):
            return NodeEntry.objects.get_or_create(mapping=self.mapping, name=name, type=found)[0].pk

    def _find_edge_entry(self, name: str, end_field: str | None) -> int:
        edge = self.edges[name]
        with self.claim.writing(lock=True):
            return EdgeEntry.objects.get_or_create(
                mapping=self.mapping,
                name=name,
                relation=Relation.objects.get(name=edge.relation),
                start_by=edge.start.by,
                start_type=NodeType.objects.filter(name=edge.start.type).first(),
                end_by=edge.end.by,
                end_type=NodeType.objects.filter(name=edge.end.type).first(),
                end_field=self.fields[end_field] if end_field else None,
            )[0].pk


def _texts(values: "pd.Series[str]") -> pa.Array:
    return arrow(values).cast(TEXT)


def _numbered(pieces: list[Columns]) -> list[Columns]:
    """With `seq`, which counts the statements or edges of each row in the order of the mapping."""
    if not pieces:
        return []
    row_ids = pd.Series(np.concatenate([piece["row_id"] for piece in pieces]))
    numbers = row_ids.groupby(row_ids).cumcount().to_numpy(np.int32)
    starts = np.cumsum([len(piece["row_id"]) for piece in pieces[:-1]], dtype=np.int64)
    return [piece | {"seq": own} for piece, own in zip(pieces, np.split(numbers, starts), strict=True)]


def _stored(pieces: Sequence[Columns]) -> pa.Table:
    table = pa.concat_tables(map(pa.table, pieces))
    wanted = pc.greater(table["row_id"], 0)
    return table if pc.all(wanted, min_count=0).as_py() else table.filter(wanted)
