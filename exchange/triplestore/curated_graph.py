"""The fused graph and its sources' graphs in the store. A step compares, and writes the difference."""

from collections.abc import Collection, Iterable

from django.db.models import Q

from exchange.triplestore import store, updates
from exchange.triplestore.affected_nodes import Identities
from exchange.triplestore.names import CURATED, IDENTITIES, PROV, SOURCES, source_graph
from exchange.triplestore.node_triples import Describer, Graphs
from ingest.graph.edge_ends import MATCH, ends_named
from ingest.graph.part import Part
from ingest.models import Edge, Source, SourceRow, Statement, TermUse
from ingest.models.graph import BLOCK_BITS
from kgportal.db.bulk import batched
from vocabularies.skos.data import RDF

NODES_PER_STEP = 10_000


def rebuild(describer: Describer) -> None:
    for graph in store.column("SELECT ?g { GRAPH ?g {} }"):
        if graph in (CURATED, IDENTITIES) or graph.startswith(SOURCES):
            updates.drop(graph)
    ids = Statement.objects.live().values_list("node", flat=True).order_by("node").distinct()
    for some in batched(ids.iterator(NODES_PER_STEP), NODES_PER_STEP):
        graphs = describer.everything(Part(some, describer.fusion), incoming=False)
        updates.change({graph: ((), lines) for graph, lines in graphs.items()})
    for source in describer.sources:
        records = SourceRow.objects.live().filter(dataset=source).values_list("id", flat=True)
        for many in batched(records.iterator(), 10 * NODES_PER_STEP):
            lines = [line for few in batched(many) for line in describer.records(few)]
            updates.change({source_graph(source.name): ((), lines)})
        restate_source(describer, source)
    Identities(describer).save()


def follow(describer: Describer, spans: dict[Source, tuple[int, int]], ids: set[str]) -> None:
    """Catch up with these nodes, and with what each source's runs changed after one run and up to another."""
    identities = Identities(describer)
    ids = ids | identities.affected()
    for source, (first, last) in spans.items():
        graph = source_graph(source.name)
        runs = list(source.runs.filter(pk__gt=first, pk__lte=last).values_list("id", flat=True))
        changed = SourceRow.objects.filter(Q(run__in=runs) | Q(withdrawn__in=runs)).values_list(
            "id", flat=True
        )
        for records in batched(sorted(changed)):
            ids |= _nodes_of(describer, identities, records)
            held = _held(graph, map(describer.record_iri, records), "?n ?p ?o", "?n ?p ?o")
            updates.change({graph: updates.difference(held, describer.records(records))})
    ids |= describer.fusion.overrides.picking_from(ids)
    for some in batched(sorted(ids), NODES_PER_STEP):
        _restate(describer, _part(describer, some))
    identities.save()


def relink(describer: Describer, terms: Collection[int], ids: Iterable[str] = ()) -> None:
    """Catch up with the links of these nodes, and of those that hold these terms."""
    rdf, ids = describer.translator, set(ids)
    for some in batched(terms):
        for records in batched(set(TermUse.objects.of(some).live().values_list("source_row", flat=True))):
            stated = Statement.objects.filter(source_row__in=records).exclude(facts="[]")
            ids.update(stated.values_list("node", flat=True))
    linking = {rdf.properties[name] for name, each in rdf.schema.properties.items() if each.takes_concepts}
    pattern = f"?n ?p ?o FILTER (isIRI(?o) && ?p IN ({', '.join(map(str, linking))}))"
    for nodes in batched(sorted(ids), NODES_PER_STEP):
        part = _part(describer, nodes)
        if linking.isdisjoint(rdf.relations.values()):
            _compare(describer, part, describer.links(part), "?n ?p ?o", pattern)
        else:
            _restate(describer, part)


def restate_source(describer: Describer, source: Source) -> None:
    graph = source_graph(source.name)
    about = f"{{ ?run <{PROV}used> ?n . ?run ?q ?v }} UNION {{ ?n ?p ?o }}"
    held = _held(graph, [f"<{graph}>"], "?n ?p ?o . ?run ?q ?v", about)
    updates.change({graph: updates.difference(held, describer.source(source))})


def _nodes_of(describer: Describer, identities: Identities, records: list[int]) -> set[str]:
    """Those that the records state, and those at which their edges start."""
    ids = set(Statement.objects.filter(source_row__in=records).values_list("node", flat=True))
    edges = Edge.objects.filter(block__in={id >> BLOCK_BITS for id in records}, source_row__in=records)
    for entry, text in set(edges.values_list("entry", "start")):
        start = ends_named(describer.fusion.edge_entries[entry], text, "")[0]
        if id := identities.found.get(start) if start.by == MATCH else text:
            ids.add(id)
    return ids


def _part(describer: Describer, ids: Iterable[str]) -> Part:
    # Several ids can give one IRI, whose triples are those of them all.
    iris = describer.translator.iris
    return Part({same for id in ids for same in iris.ids(iris.node(id).value)}.union(ids), describer.fusion)


def _restate(describer: Describer, part: Part) -> None:
    relations = ", ".join(map(str, describer.translator.relations.values()))
    pattern = f"""{{ ?n ?p ?o }} UNION {{ ?s ?r ?n FILTER (?r IN ({relations})) }}
        UNION {{ ?edge <{RDF}subject> ?n LATERAL {{ ?edge ?q ?v }} }}
        UNION {{ ?edge <{RDF}object> ?n LATERAL {{ ?edge ?q ?v }} }}"""
    _compare(describer, part, describer.everything(part), "?n ?p ?o . ?s ?r ?n . ?edge ?q ?v", pattern)


def _compare(describer: Describer, part: Part, wanted: Graphs, template: str, pattern: str) -> None:
    nodes = [describer.translator.iris.node(id) for id in part.ids]
    updates.change(
        {
            graph: updates.difference(_held(graph, nodes, template, pattern), lines)
            for graph, lines in wanted.items()
        }
    )


def _held(graph: str, nodes: Iterable[object], template: str, pattern: str) -> set[bytes]:
    """LATERAL has the store look up each ?n, where a join could read the whole graph."""
    values = " ".join(map(str, nodes))
    found = f"VALUES ?n {{ {values} }} LATERAL {{ {pattern} }}"
    return store.construct(f"CONSTRUCT {{ {template} }} FROM <{graph}> WHERE {{ {found} }}")
