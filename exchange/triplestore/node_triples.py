"""The triples of some nodes: as the fused graph shows them, and as each source states them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from pyoxigraph import Literal, NamedNode, Triple

from exchange.triples.lines import lines_of
from exchange.triples.translator import LABEL, A, Translator, date_time, prov
from exchange.triplestore.names import CURATED, source_graph
from ingest.graph.fusion import Fusion, Node
from ingest.graph.part import Part
from ingest.models import Run, Source
from mappings.models import NodeEntry

Graphs = dict[str, set[bytes]]
_DERIVED, _GENERATED, _LOCATION = map(prov, ("wasDerivedFrom", "wasGeneratedBy", "atLocation"))


class NodeDescriber:
    """It caches the schema, sources and overrides, so make one for each update."""

    def __init__(self) -> None:
        self.fusion = Fusion()
        self.translator = Translator(self.fusion.schema)
        self.sources = list(Source.objects.exclude(published=None))
        self._by_mapping = {source.mapping_id: source_graph(source.name) for source in self.sources}
        self._mappings = dict(NodeEntry.objects.values_list("id", "mapping"))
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
        for graph, node, rows in self._nodes(part):
            subject = rdf.iris.node(node.id)
            triples[graph] += (*rdf.node(node), *rdf.links(node.id, part.concepts_of(node)))
            triples[graph] += (Triple(subject, _DERIVED, self.row_iri(source_row)) for source_row in rows)
        stated = defaultdict(list)
        for edge in part.stated_edges()[0]:
            if edge.ends and (incoming or edge.ends[0] in part.ids):
                stated[CURATED].append(edge)
                stated[self._by_mapping[edge.entry.mapping_id]].append(edge)
        for graph, edges in stated.items():
            triples[graph] += (triple for edge in part.fused(edges) for triple in rdf.edge(edge))
        return self._lines(triples)

    def row_iri(self, id: int) -> NamedNode:
        return NamedNode(f"{self.translator.iris.base}records/{id}")

    def rows(self, ids: Iterable[int]) -> set[bytes]:
        """The provenance of these rows, if published: the run that first read each, and its place there."""
        triples: list[Triple] = []
        store = self.fusion.store.only(ids)
        for id, run, file, row in store.db.all(f"SELECT row_id, run, file, number FROM {store.rows}"):
            source_row = self.row_iri(id)
            triples += (
                Triple(source_row, _GENERATED, self._run_iri(run)),
                Triple(source_row, _LOCATION, Literal(f"{file}:{row}")),
            )
        return set(lines_of(triples))

    def source(self, source: Source) -> set[bytes]:
        """The provenance of a source: its label, and the runs that added rows."""
        graph = NamedNode(source_graph(source.name))
        triples = [Triple(graph, A, prov("Entity")), Triple(graph, LABEL, Literal(str(source)))]
        runs = source.runs.filter(status=Run.Status.SUCCEEDED, rolled_back=None, records_added__gt=0)
        for id, finished in runs.exclude(finished=None).values_list("id", "finished"):
            run = self._run_iri(id)
            triples += (
                Triple(run, A, prov("Activity")),
                Triple(run, prov("used"), graph),
                Triple(run, prov("endedAtTime"), date_time(finished)),  # type: ignore[arg-type]
            )
        return set(lines_of(triples))

    def _run_iri(self, id: int) -> NamedNode:
        return NamedNode(f"{self.translator.iris.base}runs/{id}/")

    def _nodes(self, part: Part) -> Iterator[tuple[str, Node, list[int]]]:
        """Each fused node, then each source's distinct statements about it, with the rows that make them."""
        shown = {node.id: node for node in part.nodes()}
        yield from ((CURATED, node, []) for node in shown.values())
        rows = defaultdict(list)
        for row_id, entry, id, facts in self.fusion.store.stated(part.ids):
            if (lead := part.merges.lead(id)) in shown:
                rows[lead, entry, facts].append(row_id)
        fused = self.fusion.values([[facts] for *_, facts in rows])
        for ((id, entry, _), own), values in zip(rows.items(), fused, strict=True):
            yield (
                self._by_mapping[self._mappings[entry]],
                Node(id, self.fusion.entries[entry][0], values),
                own,
            )

    def _lines(self, triples: dict[str, list[Triple]]) -> Graphs:
        return {graph: set(lines_of(triples[graph])) for graph in self.graphs}
