"""Storing mapped rows. They are not in the graph until their run is published."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, partial
from itertools import repeat
from zlib import crc32

import numpy as np
import pandas as pd
import pyarrow as pa

from ingest.mapper.output import FieldValues, Mapped, MappedEdges, MappedNodes
from ingest.mapper.series import arrow, counts, slots_of
from ingest.models import Edge, SourceRow, Statement, TermUse
from ingest.models.graph import BLOCK_BITS
from ingest.readers.base import Batch, Positions
from ingest.runs.attempts import Attempt
from ingest.runs.facts import TEXT, facts, piece
from ingest.runs.fill import field_key
from ingest.runs.parallel_writes import Background
from ingest.runs.totals import Totals
from kgportal.db import bulk
from mappings.language.spec import MappingSpec
from mappings.models import EdgeEntry, Field, NodeEntry, NodeType, Relation
from mappings.resolution.terms import term_ids

ROWS_PER_TRANSACTION = 2500
"""Few enough that a curator's write, waiting for SQLite's one lock, is not noticeably late."""


class Writer:
    def __init__(self, attempt: Attempt, spec: MappingSpec) -> None:
        self.attempt, self.background = attempt, Background()
        self.mapping = attempt.run.source.mapping
        assert attempt.run.version is not None
        stored = attempt.run.version.fields_by_name()
        self.fields = {field.name: stored[field.name, field.property] for field in spec.field_specs()}
        self.edges = spec.named_edges()
        self._terms: dict[str, dict[str, int]] = defaultdict(dict)
        self._node_entry, self._edge_entry = cache(self._find_node_entry), cache(self._find_edge_entry)

    def write(self, batch: Batch, digests: Positions, mapped: Mapped, ids: Positions) -> Totals:
        """Store the batch's rows under these ids, leaving out those whose id is 0.

        They are all stored once `background.finish()` returns.
        """
        positions = np.flatnonzero(ids)
        if not len(positions):
            return Totals()
        held: list[tuple[Positions, Positions]] = []
        statements = _table(ids, [self._statements(part, ids, held) for part in mapped.nodes])
        edges = _table(ids, [self._edges(part) for part in mapped.edges])
        terms, holders = _distinct_uses(held)
        run = self.attempt.run
        source_rows = pa.table(
            {
                "id": ids,
                "dataset": pa.repeat(run.dataset_id, len(ids)),
                "run": pa.repeat(run.pk, len(ids)),
                "digest": digests,
                "file": pa.array(batch.files, TEXT),
                "row": batch.rows,
                "flawed": mapped.flawed,
            }
        ).take(positions)

        def store(start: int) -> None:
            some = ids[positions[start : start + ROWS_PER_TRANSACTION]]
            own = (holders >= some[0]) & (holders <= some[-1])
            uses = pa.table(
                {"block": holders[own] >> BLOCK_BITS, "term": terms[own], "source_row": holders[own]}
            )
            with self.attempt.writing():
                bulk.insert_table(SourceRow, source_rows.slice(start, ROWS_PER_TRANSACTION))
                bulk.insert_table(Statement, _between(statements, some[0], some[-1]))
                bulk.insert_table(Edge, _between(edges, some[0], some[-1]))
                bulk.insert_table(TermUse, uses)

        starts = range(0, len(positions), ROWS_PER_TRANSACTION)
        self.background.start([partial(store, start) for start in starts])
        distinct, first, many = np.unique(terms, return_index=True, return_counts=True)
        nodes, uneven = _checksums(statements) if len(statements) else ({}, False)
        return Totals(
            counts=Counter(records_added=len(positions)),
            nodes=nodes,
            uneven=uneven,
            uses=Counter(dict(zip(distinct.tolist(), many.tolist(), strict=True))),
            first_rows=dict(zip(distinct.tolist(), holders[first].tolist(), strict=True)),
            fill=_fill(mapped, ids, self.fields),
        )

    def _statements(
        self, part: MappedNodes, ids: Positions, held: list[tuple[Positions, Positions]]
    ) -> tuple[Positions, dict[str, pa.Array]]:
        pieces = []
        for values in part.fields:
            field = self.fields[values.field]
            terms = self._term_ids(values) if field.property.takes_concepts else None
            pieces.append(piece(field.pk, values, terms))
            if terms is not None:
                held.append((terms, ids[part.rows[slots_of(values.values)]]))
        size = len(part.rows)
        entry = pa.repeat(self._node_entry(part.entry, part.type), size)
        return part.rows, {"entry": entry, "node": arrow(part.ids), "facts": facts(pieces, size)}

    def _edges(self, part: MappedEdges) -> tuple[Positions, dict[str, pa.Array]]:
        size = len(part.rows)
        return part.rows, {
            "entry": pa.repeat(self._edge_entry(part.entry), size),
            "start": arrow(part.starts),
            "end": arrow(part.ends),
            "key": pa.repeat(pa.scalar("", TEXT), size) if part.keys is None else arrow(part.keys),
            "facts": facts(
                [piece(self.fields[values.field].pk, values, None) for values in part.fields], size
            ),
        }

    def _term_ids(self, values: FieldValues) -> Positions:
        codes, uniques = pd.factorize(values.values)
        texts, known = uniques.tolist(), self._terms[values.field]
        ids = np.fromiter(map(known.get, texts, repeat(0)), np.int64, len(texts))
        if new := [texts[each] for each in np.flatnonzero(ids == 0).tolist()]:
            with self.attempt.writing(lock=True):
                known |= term_ids(self.fields[values.field], new)
            ids[ids == 0] = [known[text] for text in new]
        return ids[codes]

    def _find_node_entry(self, name: str, type: str) -> int:
        found = NodeType.objects.get(name=type)
        with self.attempt.writing(lock=True):
            return NodeEntry.objects.get_or_create(mapping=self.mapping, name=name, type=found)[0].pk

    def _find_edge_entry(self, name: str) -> int:
        edge = self.edges[name]
        with self.attempt.writing(lock=True):
            return EdgeEntry.objects.get_or_create(
                mapping=self.mapping,
                name=name,
                relation=Relation.objects.get(name=edge.relation),
                start_by=edge.start.by,
                start_type=NodeType.objects.filter(name=edge.start.type).first(),
                end_by=edge.end.by,
                end_type=NodeType.objects.filter(name=edge.end.type).first(),
            )[0].pk


def _table(ids: Positions, parts: Sequence[tuple[Positions, dict[str, pa.Array]]]) -> pa.Table:
    """The statements or edges of the rows that have an id, in the order of those ids."""
    row_ids = ids[np.concatenate([ids[:0], *(positions for positions, _ in parts)])]
    order = np.argsort(row_ids, kind="stable")
    order = order[row_ids[order] > 0]
    names = parts[0][1] if parts else ()
    columns = {name: pa.concat_arrays([part[name] for _, part in parts]).take(order) for name in names}
    return pa.table({"source_row": row_ids[order], "block": row_ids[order] >> BLOCK_BITS, **columns})


def _fill(mapped: Mapped, ids: Positions, fields: dict[str, Field]) -> Counter[str]:
    """How many nodes or edges the rows that have an id give for each entry, and with each field."""
    fill: Counter[str] = Counter()
    for part in mapped.parts():
        stored = ids[part.rows] > 0
        fill[part.entry] += int(stored.sum())
        for field in part.fields:
            filled = counts(field.values, len(stored))[stored]
            fill[field_key(fields[field.field].pk)] += int(np.count_nonzero(filled))
    return fill


def _checksums(statements: pa.Table) -> tuple[dict[str, int], bool]:
    """A checksum of each node's facts, and whether some node has several."""
    said = map(crc32, statements["facts"].cast(pa.large_binary()).to_numpy().tolist())
    pairs = set(zip(statements["node"].to_numpy().tolist(), said, strict=True))
    nodes = dict(pairs)
    return nodes, len(nodes) < len(pairs)


def _between(rows: pa.Table, first: int, last: int) -> pa.Table:
    start, stop = np.searchsorted(rows["source_row"].to_numpy(), [first, last + 1])
    return rows.slice(start, stop - start)


def _distinct_uses(held: list[tuple[Positions, Positions]]) -> tuple[Positions, Positions]:
    """Terms and the rows that hold them, each pair once, sorted as the index has them."""
    empty = np.zeros(0, dtype=np.int64)
    terms, row_ids = (np.concatenate([empty, *(pair[side] for pair in held)]) for side in (0, 1))
    order = np.lexsort((row_ids, terms))
    terms, row_ids = terms[order], row_ids[order]
    keep = (row_ids > 0) & ((np.diff(terms, prepend=-1) != 0) | (np.diff(row_ids, prepend=-1) != 0))
    return terms[keep], row_ids[keep]
