"""Giving mapped rows the ids of their entries, fields and terms, and handing them to a part.

They are not in the graph until their run is published.
"""

from functools import cache, partial
from typing import Any

import numpy as np

from ingest.mapper.output import FieldValues, Mapped, MappedEdges, MappedNodes
from ingest.models import Run
from ingest.readers.base import Batch, Positions
from ingest.runs.drafting import Keys, draft_of
from ingest.runs.terms import RunTerms
from ingest.store.writing import PartWriter
from kgportal.jobs.claims import Claim
from mappings.language.spec import MappingSpec
from mappings.models import EdgeEntry, NodeEntry, NodeType, Relation


class Writer:
    def __init__(
        self, claim: Claim[Any], run: Run, spec: MappingSpec, parts: PartWriter, terms: RunTerms
    ) -> None:
        self.claim, self.run, self.parts, self.terms = claim, run, parts, terms
        self.mapping = run.source.mapping
        assert run.version is not None
        stored = run.version.fields_by_name()
        self.fields = {field.name: stored[field.name, field.property] for field in spec.field_specs()}
        self._field_ids = {name: field.pk for name, field in self.fields.items()}
        self.edges = spec.named_edges()
        self._node_entry, self._edge_entry = cache(self._find_node_entry), cache(self._find_edge_entry)

    def write(self, batch: Batch, digests: Positions, mapped: Mapped, ids: Positions) -> None:
        """Store the batch's rows under these ids, leaving out those whose id is 0."""
        if count := int(np.count_nonzero(ids)):
            rows: dict[str, np.ndarray] = {"row_id": ids, "run": np.full(len(ids), self.run.pk, np.int64)}
            rows |= {"digest": digests, "number": batch.rows, "flawed": mapped.flawed}
            nodes = [(part, self._node_keys(part)) for part in mapped.nodes]
            edges = [(part, self._edge_keys(part)) for part in mapped.edges]
            self.parts.add(count, partial(draft_of, rows, batch.files, nodes, edges))

    def _node_keys(self, part: MappedNodes) -> Keys:
        concepts = [each for each in part.fields if self.fields[each.field].property.takes_concepts]
        return self._keys(self._node_entry(part.entry, part.type), concepts)

    def _edge_keys(self, part: MappedEdges) -> Keys:
        ends = [each for each in part.fields if each.field == part.end_field]
        return self._keys(self._edge_entry(part.entry, part.end_field), ends)

    def _keys(self, entry: int, concepts: list[FieldValues]) -> Keys:
        terms = {each.field: self.terms.ids(self.fields[each.field], each.values) for each in concepts}
        return Keys(entry, self._field_ids, terms)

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
