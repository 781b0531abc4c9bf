"""Updating the fused graph and the sources' graphs in the store, by writing only what differs."""

from collections.abc import Collection, Iterable

from django.db.models import Q

from exchange.triples.translator import PROV
from exchange.triplestore import store, updates
from exchange.triplestore.affected_nodes import IdentityGraph
from exchange.triplestore.names import CURATED, IDENTITIES, SOURCES, source_graph
from exchange.triplestore.node_triples import Graphs, NodeDescriber
from ingest.graph.edge_ends import MATCH, ends_named
from ingest.graph.part import Part
from ingest.models import Edge, Source, SourceRow, Statement, TermUse
from kgportal.db.bulk import batched
from vocabularies.skos.data import RDF

NODES_PER_STEP = 10_000


def rebuild(describer: NodeDescriber) -> None:
    for graph in store.column("SELECT ?g { GRAPH ?g {} }"):
        if graph in (CURATED, IDENTITIES) or graph.startswith(SOURCES):
            updates.drop(graph)
    ids = Statement.objects.live().values_list("node", flat=True).order_by("node").distinct()
    for some in batched(ids.iterator(NODES_PER_STEP), NODES_PER_STEP):
        graphs = describer.everything(Part(some, describer.fusion), incoming=False)
        updates.change({graph: ((), lines) for graph, lines in graphs.items()})
    for source in describer.sources:
        rows = SourceRow.objects.live().filter(dataset=source).values_list("id", flat=True)
        for many in batched(rows.iterator(), 10 * NODES_PER_STEP):
            lines = [line for few in batched(many) for line in describer.rows(few)]
            updates.change({source_graph(source.name): ((), lines)})
        rewrite_source(describer, source)
    IdentityGraph(describer).save()


def follow(describer: NodeDescriber, ranges: dict[Source, tuple[int, int]], ids: set[str]) -> None:
    """Update these nodes, and all that each source's runs in a range (start excluded) added or withdrew."""
    identities = IdentityGraph(describer)
    ids = ids | identities.affected()
    for source, (first, last) in ranges.items():
        graph = source_graph(source.name)
        runs = list(source.runs.filter(pk__gt=first, pk__lte=last).values_list("id", flat=True))
        changed = SourceRow.objects.filter(Q(run__in=runs) | Q(withdrawn__in=runs)).values_list(
            "id", flat=True
        )
        for rows in batched(sorted(changed)):
            ids |= _nodes_of(describer, identities, rows)
            stored = _stored(graph, map(describer.row_iri, rows), "?n ?p ?o", "?n ?p ?o")
            updates.change({graph: updates.difference(stored, describer.rows(rows))})
    ids |= describer.fusion.overrides.picking_from(ids)
    for some in batched(sorted(ids), NODES_PER_STEP):
        _rewrite(describer, _part(describer, some))
    identities.save()


def relink(describer: NodeDescriber, terms: Collection[int], ids: Iterable[str] = ()) -> None:
    """Update the links to concepts of these nodes, and of the nodes that hold these terms."""
    rdf, ids = describer.translator, set(ids)
    for some in batched(terms):
        for rows in batched(set(TermUse.objects.of(some).live().values_list("source_row", flat=True))):
            stated = Statement.objects.filter(source_row__in=rows).exclude(facts="[]")
            ids.update(stated.values_list("node", flat=True))
    linking = {rdf.properties[name] for name, each in rdf.schema.properties.items() if each.takes_concepts}
    pattern = f"?n ?p ?o FILTER (isIRI(?o) && ?p IN ({', '.join(map(str, linking))}))"
    for nodes in batched(sorted(ids), NODES_PER_STEP):
        part = _part(describer, nodes)
        if linking.isdisjoint(rdf.relations.values()):
            _compare(describer, part, describer.links(part), "?n ?p ?o", pattern)
        else:
            _rewrite(describer, part)


def rewrite_source(describer: NodeDescriber, source: Source) -> None:
    graph = source_graph(source.name)
    about = f"{{ ?run <{PROV}used> ?n . ?run ?q ?v }} UNION {{ ?n ?p ?o }}"
    stored = _stored(graph, [f"<{graph}>"], "?n ?p ?o . ?run ?q ?v", about)
    updates.change({graph: updates.difference(stored, describer.source(source))})


def _nodes_of(describer: NodeDescriber, identities: IdentityGraph, rows: list[int]) -> set[str]:
    """The nodes that these rows state, and those at which their edges start."""
    ids = set(Statement.objects.filter(source_row__in=rows).values_list("node", flat=True))
    edges = Edge.objects.of_rows(rows)
    for entry, text in set(edges.values_list("entry", "start")):
        start = ends_named(describer.fusion.edge_entries[entry], text, "")[0]
        if id := identities.found.get(start) if start.by == MATCH else text:
            ids.add(id)
    return ids


def _part(describer: NodeDescriber, ids: Iterable[str]) -> Part:
    # Several ids can give one IRI, whose triples are those of them all.
    iris = describer.translator.iris
    return Part({same for id in ids for same in iris.ids(iris.node(id).value)}.union(ids), describer.fusion)


def _rewrite(describer: NodeDescriber, part: Part) -> None:
    relations = ", ".join(map(str, describer.translator.relations.values()))
    pattern = f"""{{ ?n ?p ?o }} UNION {{ ?s ?r ?n FILTER (?r IN ({relations})) }}
        UNION {{ ?edge <{RDF}subject> ?n LATERAL {{ ?edge ?q ?v }} }}
        UNION {{ ?edge <{RDF}object> ?n LATERAL {{ ?edge ?q ?v }} }}"""
    _compare(describer, part, describer.everything(part), "?n ?p ?o . ?s ?r ?n . ?edge ?q ?v", pattern)


def _compare(describer: NodeDescriber, part: Part, wanted: Graphs, template: str, pattern: str) -> None:
    nodes = [describer.translator.iris.node(id) for id in part.ids]
    updates.change(
        {
            graph: updates.difference(_stored(graph, nodes, template, pattern), lines)
            for graph, lines in wanted.items()
        }
    )


def _stored(graph: str, nodes: Iterable[object], template: str, pattern: str) -> set[bytes]:
    """The store's triples about some nodes. LATERAL looks up each ?n, where a join could scan the graph."""
    values = " ".join(map(str, nodes))
    found = f"VALUES ?n {{ {values} }} LATERAL {{ {pattern} }}"
    return store.construct(f"CONSTRUCT {{ {template} }} FROM <{graph}> WHERE {{ {found} }}")
