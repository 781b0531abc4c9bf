"""What a format's writer reads the graph through, and reports to."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from hashlib import blake2b
from pathlib import Path

from exchange.exports.concepts import ConceptName, ExportedConcept, read_concepts, read_names
from ingest.graph.fused_edges import FusedEdge
from ingest.graph.fusion import Node
from ingest.graph.whole import Graph
from kgportal.db import bulk
from kgportal.models import Project
from vocabularies.models import Concept

Tick = Callable[[str], None]

BATCH = 10_000
BREAKDOWN = {"records": "nodes", "concepts": "nodes", "record_edges": "edges", "concept_links": "edges"}


class ExportContext:
    """Gives the graph in batches, and counts what it gives for the manifest. Use it inside `snapshot()`."""

    def __init__(self, *, candidates: bool = True, tick: Tick = lambda doing: None) -> None:
        self.candidates, self.tick = candidates, tick
        self.counts: Counter[str] = Counter()
        self.breakdown: Counter[str] = Counter()
        self.by_type: Counter[str] = Counter()
        self.by_relation: Counter[str] = Counter()
        self.notes: list[str] = []
        """Whatever the format could not hold as it is."""
        self.digests: dict[Path, blake2b] = {}
        """Of the files that were hashed as they were written."""

    @cached_property
    def graph(self) -> Graph:
        return Graph()

    @cached_property
    def project(self) -> Project:
        return Project.get()

    def count(self, what: str, numbers: Mapping[str, int]) -> None:
        """Add to one of `BREAKDOWN`, by type or by relation."""
        noun, total = BREAKDOWN[what], sum(numbers.values())
        self.counts.update({"nodes": 0, "edges": 0} | {noun: total})
        self.breakdown.update(dict.fromkeys(BREAKDOWN, 0) | {what: total})
        (self.by_type if noun == "nodes" else self.by_relation).update(numbers)
        if total:
            self.tick(f"{self.counts[noun]:,} {noun}")

    def nodes(self) -> Iterator[list[Node]]:
        self.count("records", {})
        for batch in bulk.batched(self.graph.nodes(), BATCH):
            self.count("records", Counter(node.type for node in batch))
            yield batch

    def links(self, nodes: list[Node]) -> list[list[tuple[str, str]]]:
        """For each node, the property and the concept's URI of each of its links."""
        links = list(map(self.graph.concepts_of, nodes))
        if self.left_out:
            links = [[link for link in each if link[1] not in self.left_out] for each in links]
        self.count("concept_links", Counter(property for each in links for property, _ in each))
        return links

    def concept_names(self, uris: Iterable[str]) -> Iterator[list[ConceptName]]:
        """Of the concepts with these URIs, in ascending order."""
        return map(self.read_names, self._counted(uris, 5 * BATCH))

    def _counted(self, uris: Iterable[str], size: int) -> Iterator[list[str]]:
        for batch in bulk.batched(sorted(uris), size):
            self.count("concepts", {"Concept": len(batch)})
            yield batch

    def hierarchy(self, uris: Iterable[str]) -> Iterator[ExportedConcept]:
        """These concepts, and then each level above them. Only these count as nodes."""
        seen = set(uris)
        level: Iterable[list[ExportedConcept]] = map(self.read_concepts, self._counted(seen, BATCH))
        while True:
            above: set[str] = set()
            for batch in level:
                above.update(uri for concept in batch for uri in concept.broader)
                yield from batch
            if not (above := above - seen):
                return
            seen |= above
            level = map(self.read_concepts, bulk.batched(sorted(above), BATCH))

    def read_names(self, uris: Collection[str]) -> list[ConceptName]:
        return read_names(uris)

    def read_concepts(self, uris: Collection[str]) -> list[ExportedConcept]:
        return read_concepts(uris, self.left_out)

    def edges(self) -> Iterator[list[FusedEdge]]:
        for batch in bulk.batched(self.graph.edges(), BATCH):
            self.count("record_edges", Counter(edge.relation.name for edge in batch))
            yield batch

    @cached_property
    def left_out(self) -> set[str]:
        """The URIs of the concepts to which it gives no links."""
        candidates = Concept.objects.filter(status=Concept.Status.CANDIDATE)
        return set() if self.candidates else set(candidates.values_list("uri", flat=True))
