"""The triples of some nodes: as the fused graph shows them, and as each source states them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from pyoxigraph import Literal, NamedNode, Triple

from exchange.triples.lines import lines_of
from exchange.triples.translator import LABEL, A, Translator, date_time, prov
from exchange.triplestore.names import CURATED, source_graph
from ingest.graph.concepts import ConceptLinks
from ingest.graph.fusion import Fusion, Node
from ingest.graph.part import Part
from ingest.models import Run, Source
from kgportal.db.bulk import batched
from mappings.models import Link, NodeEntry

Graphs = dict[str, set[bytes]]
DERIVED, GENERATED, LOCATION = map(prov, ("wasDerivedFrom", "wasGeneratedBy", "atLocation"))


class NodeDescriber:
    """It caches the schema, sources and overrides, so make one for each update.

    Visitors may be allowed to query the store, so it gives no value of a private property.
    """

    def __init__(self, *, with_sources: bool = True) -> None:
        self.with_sources = with_sources
        self.fusion = Fusion()
        self.translator = Translator(self.fusion.schema.public())
        self.sources = list(Source.objects.exclude(published=None))
        self._by_mapping = {source.mapping_id: source_graph(source.name) for source in self.sources}
        self._mappings = dict(NodeEntry.objects.values_list("id", "mapping"))
        self.rows_start, self.runs_start = (self.translator.iris.base + to for to in ("records/", "runs/"))
        self.graphs = [CURATED, *(self._by_mapping.values() if with_sources else ())]

    def links(self, part: Part) -> Graphs:
        """Only the links to concepts."""
        triples: dict[str, list[Triple]] = defaultdict(list)
        for graph, node, links, _ in self._nodes(part):
            triples[graph] += self.translator.links(node.id, links)
        return self._lines(triples)

    def everything(self, part: Part) -> Graphs:
        rdf = self.translator
        triples: dict[str, list[Triple]] = defaultdict(list)
        for graph, node, links, rows in self._nodes(part):
            subject = rdf.iris.node(node.id)
            triples[graph] += (*rdf.node(node), *rdf.links(node.id, links))
            triples[graph] += (Triple(subject, DERIVED, self.row_iri(source_row)) for source_row in rows)
        stated = defaultdict(list)
        for edge in part.stated_edges()[0]:
            if edge.ends:
                stated[CURATED].append(edge)
                if edge.row_id > 0:
                    stated[self._by_mapping[edge.entry.mapping_id]].append(edge)
        for graph in stated.keys() & self.graphs:
            triples[graph] += (triple for edge in part.fused(stated[graph]) for triple in rdf.edge(edge))
        return self._lines(triples)

    def row_iri(self, id: int) -> NamedNode:
        return NamedNode(f"{self.rows_start}{id}")

    def rows(self, ids: Iterable[int]) -> set[bytes]:
        """The provenance of these rows, if published: the run that first read each, and its place there."""
        triples: list[Triple] = []
        store = self.fusion.store.only(ids)
        for id, run, file, row in store.db.all(f"SELECT row_id, run, file, number FROM {store.rows}"):
            source_row = self.row_iri(id)
            triples += (
                Triple(source_row, GENERATED, self._run_iri(run)),
                Triple(source_row, LOCATION, Literal(f"{file}:{row}")),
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
        return NamedNode(f"{self.runs_start}{id}/")

    def _nodes(self, part: Part) -> Iterator[tuple[str, Node, list[tuple[str, str]], list[int]]]:
        """Each fused node, then each source's distinct statements about it, with their links and rows."""
        shown = {node.id: node for node in part.nodes()}
        yield from ((CURATED, node, part.concepts_of(node), []) for node in shown.values())
        if not self.with_sources:
            return
        rows = defaultdict(list)
        for row_id, entry, id, facts in self.fusion.store.stated(part.ids):
            if entry > 0 and (lead := part.merges.lead(id)) in shown:
                rows[lead, entry, facts].append(row_id)
        fused = self.fusion.values([[facts] for *_, facts in rows])
        # A source still states a term that a curator took out of the record.
        terms = batched({term for values in fused for term in values.terms})
        links = ConceptLinks(self.fusion, (Link.objects.filter(term__in=some) for some in terms), ())
        for ((id, entry, _), own), values in zip(rows.items(), fused, strict=True):
            node = Node(id, self.fusion.entries[entry][0], values)
            yield self._by_mapping[self._mappings[entry]], node, links.of(node), own

    def _lines(self, triples: dict[str, list[Triple]]) -> Graphs:
        return {graph: set(lines_of(triples[graph])) for graph in self.graphs}
