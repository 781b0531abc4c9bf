"""What a format's writer reads the graph through, and reports to."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeVar

from django.db.models import QuerySet

from ingest.graph.fusion import Node
from ingest.graph.whole import FusedEdge, Graph
from kgportal.db import bulk
from vocabularies.models import Concept

T = TypeVar("T")
Tick = Callable[[str], None]

BATCH = 10_000


class ExportContext:
    """Gives the graph in batches, and counts what it gives for the manifest. Use it inside `snapshot()`."""

    def __init__(self, *, candidates: bool = True, tick: Tick = lambda doing: None) -> None:
        self.candidates, self.tick = candidates, tick
        self.counts: Counter[str] = Counter()
        self.breakdown: Counter[str] = Counter()
        """The nodes as `records` and `concepts`, and the edges as `record_edges` and `concept_links`."""
        self.by_type: Counter[str] = Counter()
        self.by_relation: Counter[str] = Counter()
        self.notes: list[str] = []
        """Whatever the format could not hold as it is."""

    @cached_property
    def graph(self) -> Graph:
        return Graph()

    def nodes(self) -> Iterator[list[Node]]:
        self.counts.update(nodes=0, edges=0)
        self.breakdown.update(records=0, concepts=0, record_edges=0, concept_links=0)
        for batch in self._batches("nodes", self.graph.nodes()):
            self.by_type.update([node.type for node in batch])
            self.breakdown["records"] += len(batch)
            yield batch

    def links(self, nodes: list[Node]) -> list[list[tuple[str, str]]]:
        """For each node, the property and the concept's URI of each of its links."""
        links = list(map(self.graph.concepts_of, nodes))
        if not self.candidates:
            links = [[link for link in each if link[1] not in self._candidates] for each in links]
        properties = [property for each in links for property, _ in each]
        self.by_relation.update(properties)
        self.counts["edges"] += len(properties)
        self.breakdown["concept_links"] += len(properties)
        return links

    def concepts(self, uris: Iterable[str]) -> Iterator[QuerySet[Concept]]:
        """The concepts with these URIs, in batches of ascending URIs. The caller sorts within a batch."""
        for batch in bulk.batched(sorted(uris)):
            self.counts["nodes"] += len(batch)
            self.by_type["Concept"] += len(batch)
            self.breakdown["concepts"] += len(batch)
            yield Concept.objects.filter(uri__in=batch)

    def edges(self) -> Iterator[list[FusedEdge]]:
        for batch in self._batches("edges", self.graph.edges()):
            self.by_relation.update([edge.relation.name for edge in batch])
            self.breakdown["record_edges"] += len(batch)
            yield batch

    def _batches(self, noun: str, items: Iterator[T]) -> Iterator[list[T]]:
        for batch in bulk.batched(items, BATCH):
            self.counts[noun] += len(batch)
            self.tick(f"{self.counts[noun]:,} {noun}")
            yield batch

    @cached_property
    def _candidates(self) -> set[str]:
        return set(Concept.objects.filter(status=Concept.Status.CANDIDATE).values_list("uri", flat=True))
