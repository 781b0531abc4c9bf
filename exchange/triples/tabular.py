"""The translator's terms, joined into triples by DuckDB, so that a large graph needs no object for each.

Each method gives a query for lines of N-Triples. Every IRI, datatype and reified edge is the translator's.
"""

from exchange.triples.translator import DATATYPES, SAME_AS, A, Translator
from ingest.graph.fused_edges import FusedEdge
from ingest.graph.fusion import values_by_owner
from ingest.graph.slices import EdgeSlice, NodeSlice
from ingest.graph.whole import Graph
from kgportal.columnar.engine import literal
from vocabularies.skos.data import XSD

NODES_PER_STEP = 200_000


def line(subject: str, predicate: str, object: str) -> str:
    """SQL for a line, without its break, from SQL for three terms."""
    return f"concat_ws(' ', {subject}, {predicate}, {object}, '.')"


def quoted(text: str) -> str:
    """SQL for a plain literal. Every escape of JSON is also one of N-Triples."""
    return f"to_json({text})::TEXT"


class TabularTranslator:
    def __init__(self, graph: Graph, rdf: Translator) -> None:
        self.graph, self.rdf, self.db = graph, rdf, graph.db
        db, named = self.db, {"name": "TEXT", "iri": "TEXT"}
        self._types, self._relations = (
            db.table(named, ((name, str(iri)) for name, iri in iris.items()))
            for iris in (rdf.types, rdf.relations)
        )
        self._properties = db.table(
            named | {"kind": "TEXT"},
            ((name, str(iri), rdf.schema.properties[name].kind) for name, iri in rdf.properties.items()),
        )
        self._targets = db.table(
            {"target": "INT", "predicate": "TEXT", "concept": "TEXT"},
            (
                (place, str(rdf.properties[property]), str(rdf.concept_iri(uri)))
                for place, (property, uri) in enumerate(graph.targets)
            ),
        )
        self.subjects = self._subjects()
        """The `id` and `subject` of each record."""

    def nodes(self, some: NodeSlice) -> str:
        """`Translator.node` and `Translator.links`, but for `merged_ids`."""
        nodes = f"(SELECT n, type, subject FROM {some.nodes} JOIN {self.subjects} USING (id))"
        return self.described(nodes, some.values, self.graph.links_in(some))

    def described(self, nodes: str, values: str, links: str) -> str:
        """`nodes` has `n`, `type` and `subject`. The others are as a `Graph` gives them."""
        datatypes = " ".join(
            f"WHEN kind = '{kind}' AND regexp_full_match(text, {literal(pattern)}) THEN '^^<{XSD}{name}>'"
            for kind, forms in DATATYPES.items()
            for name, pattern in forms.items()
        )
        return f"""
            SELECT {line("subject", literal(str(A)), "iri")} FROM {nodes} JOIN {self._types} ON name = type
            UNION ALL
            SELECT {line("subject", "iri", f"{quoted('text')} || CASE {datatypes} ELSE '' END")}
            FROM (SELECT n, property, unnest(shown) AS text FROM {values})
            JOIN {nodes} USING (n) JOIN {self._properties} ON name = property
            UNION ALL
            SELECT {line("subject", "predicate", "concept")}
            FROM {links} JOIN {nodes} USING (n) JOIN {self._targets} USING (target)"""

    def merged_ids(self) -> str:
        others = ((lead, str(self.rdf.iris.node(id))) for id, lead in self.graph.merges.leads.items())
        return f"""SELECT {line("subject", literal(str(SAME_AS)), "other")}
            FROM {self.db.table({"id": "TEXT", "other": "TEXT"}, others)} JOIN {self.subjects} USING (id)"""

    def edges(self, some: EdgeSlice) -> str:
        """`Translator.edge`."""
        values = values_by_owner(self.db.all(f"FROM {some.values}"))
        reified = self.db.all(
            f"""SELECT n, start_id, end_id, relation, key FROM {some.edges}
            WHERE key <> '' OR n IN (SELECT n FROM {some.values})"""
        )
        relations = self.rdf.schema.relations
        about = (
            (f"{triple} .",)
            for n, start, end, name, key in reified
            for triple in list(self.rdf.edge(FusedEdge(start, end, relations[name], values[n], key)))[1:]
        )
        to_concept = self.db.among("relation", [name for name, each in relations.items() if each.to_concept])
        uris = self.db.column(f"SELECT DISTINCT end_id FROM {some.edges} WHERE {to_concept}")
        iris = ((uri, str(self.rdf.concept_iri(uri))) for uri in uris)
        concepts = self.db.table({"id": "TEXT", "subject": "TEXT"}, iris)
        edges = f"""SELECT {line("a.subject", "iri", "b.subject")}
            FROM {some.edges} JOIN {self._relations} ON name = relation
            JOIN {self.subjects} a ON a.id = start_id"""
        return f"""
            {edges} JOIN {self.subjects} b ON b.id = end_id WHERE NOT {to_concept}
            UNION ALL {edges} JOIN {concepts} b ON b.id = end_id WHERE {to_concept}
            UNION ALL FROM {self.db.table({"line": "TEXT"}, about)}"""

    def _subjects(self) -> str:
        db, nodes, columns = self.db, self.graph.node_table, {"id": "TEXT", "subject": "TEXT"}
        table = db.keep(f"FROM {db.table(columns, ())}")
        for first in range(1, db.value(f"SELECT count(*) FROM {nodes}") + 1, NODES_PER_STEP):
            ids = db.column(f"SELECT id FROM {nodes} WHERE n >= {first} AND n < {first + NODES_PER_STEP}")
            some = db.table(columns, ((id, f"<{self.rdf.iris.node(id).value}>") for id in ids))
            db.run(f"INSERT INTO {table} FROM {some}")
        return table
