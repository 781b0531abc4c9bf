"""Updating the fused graph and the sources' graphs in the store, by writing only what differs."""

from collections.abc import Collection, Iterable
from itertools import chain

from exchange.triples.lines import lines_of
from exchange.triples.translator import LABEL, PROV, SAME_AS, A
from exchange.triplestore import bulk_load, store, updates
from exchange.triplestore.affected_nodes import IdentityGraph
from exchange.triplestore.names import CURATED, IDENTITIES, SOURCES, source_graph
from exchange.triplestore.node_triples import Graphs, NodeDescriber
from ingest.graph.edge_ends import MATCH, decided, ending_at, ends_named
from ingest.graph.part import Part
from ingest.models import Source
from ingest.store.reading import Store
from kgportal.db.bulk import batched
from vocabularies.skos.data import RDF

NODES_PER_STEP = 10_000
MANY = 50_000


def is_large() -> bool:
    """Whether the store's curated graph has so many triples that emptying the store beats deleting them."""
    return bool(store.column(f"SELECT ?s {{ GRAPH <{CURATED}> {{ ?s ?p ?o }} }} OFFSET {MANY} LIMIT 1"))


def rebuild(describer: NodeDescriber) -> None:
    for graph in store.column("SELECT ?g { GRAPH ?g {} }"):
        if graph in (CURATED, IDENTITIES) or graph.startswith(SOURCES):
            updates.drop(graph)
    if describer.sources or describer.fusion.store.size("statements"):
        bulk_load.fill(describer)
    for source in describer.sources:
        rewrite_source(describer, source)
    IdentityGraph(describer).save()


def add_sources(describer: NodeDescriber) -> None:
    """Fill the sources' graphs that were deferred, whatever an earlier try left in them."""
    for source in describer.sources:
        updates.drop(source_graph(source.name))
    bulk_load.fill(describer, curated=False)
    for source in describer.sources:
        rewrite_source(describer, source)


def follow(describer: NodeDescriber, earlier: dict[Source, list[Store]], ids: set[str]) -> None:
    """Update these nodes, and all by which each source differs from its `earlier` states."""
    identities = IdentityGraph(describer)
    ids = ids | identities.affected()
    for source, states in earlier.items():
        graph, now, changed = source_graph(source.name), Store.after(source.published), set()
        for differing in (each for old in states for each in (old.without(now), now.without(old))):
            ids.update(differing.node_ids(), _starts(describer, identities, differing, differing.edges))
            changed.update(differing.row_ids())
        for rows in batched(sorted(changed) if describer.with_sources else ()):
            stored = _stored(graph, map(describer.row_iri, rows), "?n ?p ?o", "?n ?p ?o")
            updates.change({graph: updates.difference(stored, describer.rows(rows))})
    ids |= describer.fusion.overrides.picking_from(ids)
    for some in batched(sorted(ids), NODES_PER_STEP):
        _rewrite(describer, _part(describer, some))
    identities.save()


def correct(describer: NodeDescriber, ids: set[str]) -> None:
    """Update the values and concepts of these nodes. A correction changes no source's graph."""
    rdf = describer.translator
    relations = set(rdf.relations.values())
    pattern = f"?n ?p ?o FILTER (?p NOT IN ({', '.join(map(str, relations))}))"
    for some in batched(sorted(ids), NODES_PER_STEP):
        part = _part(describer, some)
        if relations.isdisjoint([A, SAME_AS, LABEL, *rdf.properties.values()]):
            own = ((*rdf.node(node), *rdf.links(node.id, part.concepts_of(node))) for node in part.nodes())
            _compare(describer, part, {CURATED: set(lines_of(chain.from_iterable(own)))}, "?n ?p ?o", pattern)
        else:
            _rewrite(describer, part)


def relink(describer: NodeDescriber, terms: Collection[int], ids: Iterable[str] = ()) -> None:
    """Update the links to concepts of these nodes, and the links and edges that these terms give."""
    rdf, ids = describer.translator, set(ids)
    if edges := ending_at(describer.fusion.store, terms):
        for some in batched(
            sorted(_starts(describer, IdentityGraph(describer), describer.fusion.store, edges)),
            NODES_PER_STEP,
        ):
            _rewrite(describer, _part(describer, some))
    ids.update(describer.fusion.store.holders(terms) if terms else ())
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


def _starts(describer: NodeDescriber, identities: IdentityGraph, rows: Store, edges: str) -> set[str]:
    """The ids at which some stored edges start."""
    stored = rows.db.all(f"SELECT DISTINCT entry, start_at FROM {edges}")
    starts = [ends_named(describer.fusion.edge_entries[entry], text, "")[0] for entry, text in stored]
    ids = (identities.found.get(start) if start.by == MATCH else start.text for start in starts)
    return set(filter(None, [*ids, *decided(starts).values()]))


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
