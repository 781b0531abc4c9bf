"""Storing mapped records, out of sight until their run is published."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ingest.mapper.output import EdgeRows, FieldValues, Mapped, NodeRows
from ingest.mapper.series import Mask, arrow, rows_of
from ingest.models import Edge, Record, Statement, Use
from ingest.models.graph import BLOCK_BITS
from ingest.readers.base import Batch, Positions
from ingest.runs.attempts import Attempt
from ingest.runs.facts import TEXT, facts, piece
from kgportal import bulk
from mappings.language.spec import MappingSpec
from mappings.models import EdgeEntry, NodeEntry, NodeType, Relation
from mappings.resolution.storing import term_ids

RECORDS_PER_TRANSACTION = 2500
"""Few enough that a curator's write, waiting for SQLite's one lock, is not noticeably late."""


@dataclass(frozen=True)
class _Rows:
    """Rows for one table, in the order of their records."""

    records: Positions
    columns: dict[str, pa.Array]

    def between(self, first: int, last: int) -> Iterator[tuple[Any, ...]]:
        start, stop = np.searchsorted(self.records, [first, last + 1])
        records = self.records[start:stop]
        columns = (column[start:stop].to_pylist() for column in self.columns.values())
        return zip(records.tolist(), (records >> BLOCK_BITS).tolist(), *columns, strict=True)


class Writer:
    def __init__(self, attempt: Attempt, spec: MappingSpec) -> None:
        self.attempt = attempt
        self.mapping = attempt.run.source.mapping
        stored = {
            (each.name, each.property.name): each for each in self.mapping.fields.select_related("property")
        }
        self.fields = {field.name: stored[field.name, field.property] for field in spec.field_specs()}
        self.edges = spec.named_edges()
        self._terms: dict[str, dict[str, int]] = defaultdict(dict)
        self._node_entry, self._edge_entry = cache(self._find_node_entry), cache(self._find_edge_entry)

        self.records = 0
        self.nodes: set[str] = set()
        self.uses: Counter[int] = Counter()
        self.first_records: dict[int, int] = {}

    def write(self, batch: Batch, digests: Positions, mapped: Mapped, wanted: Mask) -> None:
        """Store those of the batch's records that are wanted and that gave something."""
        positions = np.flatnonzero(wanted & mapped.fruitful())
        if not len(positions):
            return
        ids = np.zeros(mapped.size, dtype=np.int64)
        ids[positions] = bulk.reserve_ids(Record, len(positions))
        held: list[tuple[Positions, Positions]] = []
        statements = self._rows(ids, [self._statements(part, ids, held) for part in mapped.nodes])
        edges = self._rows(ids, [self._edges(part) for part in mapped.edges])
        uses = self._uses(held)
        run = self.attempt.run
        for start in range(0, len(positions), RECORDS_PER_TRANSACTION):
            some = positions[start : start + RECORDS_PER_TRANSACTION]
            first, last = ids[some[0]], ids[some[-1]]
            records = zip(
                ids[some].tolist(),
                repeat(run.source_id),
                repeat(run.pk),
                digests[some].tolist(),
                [batch.files[position] for position in some.tolist()],
                batch.rows[some].tolist(),
                mapped.flawed[some].tolist(),
            )
            own = uses[(uses[:, 2] >= first) & (uses[:, 2] <= last)]
            with self.attempt.writing():
                bulk.insert(Record, ("id", "source", "run", "digest", "file", "row", "flawed"), records)
                bulk.insert(
                    Statement, ("record", "block", *statements.columns), statements.between(first, last)
                )
                bulk.insert(Edge, ("record", "block", *edges.columns), edges.between(first, last))
                bulk.insert(Use, ("block", "term", "record"), zip(*own.T.tolist(), strict=True))
        self.records += len(positions)
        if statements.columns:
            self.nodes.update(statements.columns["node"].unique().to_pylist())

    @staticmethod
    def _rows(ids: Positions, parts: Sequence[tuple[Positions, dict[str, pa.Array]]]) -> _Rows:
        if not parts:
            return _Rows(ids[:0], {})
        records = ids[np.concatenate([positions for positions, _ in parts])]
        order = np.argsort(records, kind="stable")
        order = order[records[order] > 0]
        columns = {
            name: pa.concat_arrays([part[name] for _, part in parts]).take(order) for name in parts[0][1]
        }
        return _Rows(records[order], columns)

    def _statements(
        self, part: NodeRows, ids: Positions, held: list[tuple[Positions, Positions]]
    ) -> tuple[Positions, dict[str, pa.Array]]:
        pieces = []
        for values in part.fields:
            field = self.fields[values.field]
            terms = self._term_ids(values) if field.property.takes_concepts else None
            pieces.append(piece(field.pk, values, terms))
            if terms is not None:
                held.append((terms, ids[part.records[rows_of(values.values)]]))
        size = len(part.records)
        entry = pa.repeat(self._node_entry(part.entry, part.type), size)
        return part.records, {"entry": entry, "node": arrow(part.ids), "facts": facts(pieces, size)}

    def _edges(self, part: EdgeRows) -> tuple[Positions, dict[str, pa.Array]]:
        size = len(part.records)
        return part.records, {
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
        if new := [text for text in texts if text not in known]:
            with self.attempt.writing():
                known |= term_ids(self.fields[values.field], new)
        return np.array([known[text] for text in texts], dtype=np.int64)[codes]

    def _uses(self, held: list[tuple[Positions, Positions]]) -> Positions:
        """The distinct rows of block, term and record, sorted as the index has them. Counts them too."""
        empty = np.zeros(0, dtype=np.int64)
        terms, records = (np.concatenate([empty, *(pair[side] for pair in held)]) for side in (0, 1))
        order = np.lexsort((records, terms))
        terms, records = terms[order], records[order]
        keep = (records > 0) & ((np.diff(terms, prepend=-1) != 0) | (np.diff(records, prepend=-1) != 0))
        terms, records = terms[keep], records[keep]
        distinct, first, many = np.unique(terms, return_index=True, return_counts=True)
        for term, record, count in zip(
            distinct.tolist(), records[first].tolist(), many.tolist(), strict=True
        ):
            self.uses[term] += count
            self.first_records.setdefault(term, record)
        return np.column_stack((records >> BLOCK_BITS, terms, records))

    def _find_node_entry(self, name: str, type: str) -> int:
        found = NodeType.objects.get(name=type)
        return NodeEntry.objects.get_or_create(mapping=self.mapping, name=name, type=found)[0].pk

    def _find_edge_entry(self, name: str) -> int:
        edge = self.edges[name]
        return EdgeEntry.objects.get_or_create(
            mapping=self.mapping,
            name=name,
            relation=Relation.objects.get(name=edge.relation),
            start_by=edge.start.by,
            start_type=NodeType.objects.filter(name=edge.start.type).first(),
            end_by=edge.end.by,
            end_type=NodeType.objects.filter(name=edge.end.type).first(),
        )[0].pk
