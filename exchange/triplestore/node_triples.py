"""The triples of some nodes: as the fused graph shows them, and as each source states them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC

from pyoxigraph import Literal, NamedNode, Triple

from exchange.triples.lines import lines_of
from exchange.triples.translator import LABEL, XSD, A, Translator
from exchange.triplestore.names import CURATED, PROV, source_graph
from ingest.graph.fusion import Fusion, Node
from ingest.graph.part import Part
from ingest.models import Run, Source, SourceRow, Statement
from kgportal.db.bulk import batched

Graphs = dict[str, set[bytes]]
_DERIVED, _GENERATED, _LOCATION = (
    NamedNode(PROV + name) for name in ("wasDerivedFrom", "wasGeneratedBy", "atLocation")
)


class Describer:
    """It serves one reading of the graph."""

    def __init__(self) -> None:
        self.fusion = Fusion()
        self.translator = Translator(self.fusion.schema)
        self.sources = list(Source.objects.exclude(published=None))
        self._by_mapping = {source.mapping_id: source_graph(source.name) for source in self.sources}
        self.graphs = [CURATED, *self._by_mapping.values()]

    def links(self, part: Part) -> Graphs:
        """Only the links to concepts."""
        triples: dict[str, list[Triple]] = defaultdict(list)
        for graph, node, _ in self._nodes(part):
            triples[graph] += self.translator.links(node.id, part.concepts_of(node))
        return self._lines(triples)

    def everything(self, part: Part, *, incoming: bool = True) -> Graphs:
        rdf = self.translator
        triples: dict[str, list[Triple]] = defaultdict(list)
        for graph, node, records in self._nodes(part):
            subject = rdf.iris.node(node.id)
            triples[graph] += (*rdf.node(node), *rdf.links(node.id, part.concepts_of(node)))
            triples[graph] += (Triple(subject, _DERIVED, self.record_iri(record)) for record in records)
        stated = defaultdict(list)
        for edge in part.stated_edges()[0]:
            if edge.ends and (incoming or edge.ends[0] in part.ids):
                stated[CURATED].append(edge)
                stated[self._by_mapping[edge.entry.mapping_id]].append(edge)
        for graph, edges in stated.items():
            triples[graph] += (triple for edge in part.fused(edges) for triple in rdf.edge(edge))
        return self._lines(triples)

    def record_iri(self, id: int) -> NamedNode:
        return NamedNode(f"{self.translator.iris.base}records/{id}")

    def records(self, ids: Iterable[int]) -> set[bytes]:
        """Where those of these records that are live came from."""
        triples: list[Triple] = []
        for id, run, file, row in (
            SourceRow.objects.live().filter(id__in=ids).values_list("id", "run", "file", "row")
        ):
            record = self.record_iri(id)
            triples += (
                Triple(record, _GENERATED, self._run_iri(run)),
                Triple(record, _LOCATION, Literal(f"{file}:{row}")),
            )
        return set(lines_of(triples))

    def source(self, source: Source) -> set[bytes]:
        """A source, under its graph's name, and the runs that its records come from."""
        graph = NamedNode(source_graph(source.name))
        triples = [Triple(graph, A, NamedNode(PROV + "Entity")), Triple(graph, LABEL, Literal(str(source)))]
        runs = source.runs.filter(status=Run.Status.SUCCEEDED, rolled_back=None, records_added__gt=0)
        for id, finished in runs.exclude(finished=None).values_list("id", "finished"):
            run, time = self._run_iri(id), f"{finished.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"  # type: ignore[union-attr]
            triples += (
                Triple(run, A, NamedNode(PROV + "Activity")),
                Triple(run, NamedNode(PROV + "used"), graph),
                Triple(
                    run, NamedNode(PROV + "endedAtTime"), Literal(time, datatype=NamedNode(XSD + "dateTime"))
                ),
            )
        return set(lines_of(triples))

    def _run_iri(self, id: int) -> NamedNode:
        return NamedNode(f"{self.translator.iris.base}runs/{id}/")

    def _nodes(self, part: Part) -> Iterator[tuple[str, Node, list[int]]]:
        """Each node in the fused graph, then each distinct statement in its source's, with its records."""
        shown = {node.id: node for node in part.nodes()}
        yield from ((CURATED, node, []) for node in shown.values())
        records = defaultdict(list)
        columns = ("node", "entry__mapping", "entry", "facts", "source_row")
        for some in batched(part.ids):
            for id, mapping, entry, facts, record in (
                Statement.objects.about(some).live().values_list(*columns)
            ):
                records[part.merges.lead(id), mapping, entry, facts].append(record)
        for (id, mapping, entry, facts), own in records.items():
            if id in shown:
                node = Node(id, self.fusion.entries[entry][0], self.fusion.single(facts))
                yield self._by_mapping[mapping], node, own

    def _lines(self, triples: dict[str, list[Triple]]) -> Graphs:
        return {graph: set(lines_of(triples[graph])) for graph in self.graphs}
