"""A release's snapshot: the graph and the vocabularies as sorted Parquet tables, and the schema as JSON.

Its files, its public copy and its comparisons all come from this, so they agree, and need no later state.
Every later version has to read it, so tables and columns may be added but not changed.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

from django.db.models import Model

from exchange.exports.context import BATCH, ExportContext, Tick
from ingest.definitions.privacy import legible
from kgportal.columnar import files
from kgportal.columnar.engine import Session, literal
from kgportal.db.bulk import batched
from kgportal.errors import ConflictError
from kgportal.models import Project
from mappings.models import NAME, NodeType, Property, Relation
from mappings.models.schema import Schema
from publishing.models import Release
from vocabularies.models import Concept
from vocabularies.skos.data import CANDIDATE, ConceptData, Scheme

M = TypeVar("M", bound=Model)
Relations = Mapping[str, str]


def _texts(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "TEXT")


EDGE = ("start_id", "end_id", "relation", "key", "start_type", "end_type")
DIGESTS = _texts("id", "name", "type") | {"digest": "UBIGINT"}
TABLES = {
    "records": _texts("id", "type") | {"merged": "TEXT[]"},
    "values": _texts("id", "property") | {"shown": "TEXT[]"},
    "links": _texts("id", "property", "uri"),
    "edges": {"n": "BIGINT"} | _texts(*EDGE),
    "edge_values": {"n": "BIGINT"} | _texts("start_id", "property") | {"shown": "TEXT[]"},
    # The concepts in use and those above them, each an `ExportedConcept`.
    "described": _texts("uri", "label", "json"),
    "candidates": _texts("uri"),
    # All that the vocabularies say, candidates aside.
    "concepts": _texts("id", "property", "value"),
    "records_digests": DIGESTS,
    "concepts_digests": DIGESTS,
}


def facts(tables: Relations, subject: str, within: str = "true") -> str:
    """All that is said of `records` or of `concepts`: `id`, `kind`, `property`, `value` and `detail`.

    `within` is a condition on `id`. An edge is said of its start, with its key and values as the detail.
    """

    def some(name: str, id: str = "id") -> str:
        return f"(FROM (SELECT * EXCLUDE ({id}), {id} AS id FROM {tables[name]}) WHERE {within})"

    if subject == "concepts":
        return f"(SELECT id, 'value' AS kind, property, value, '' AS detail FROM {some('concepts')})"
    details = f"""SELECT n,
            string_agg(property || ': ' || array_to_string(shown, ', '), '; ' ORDER BY property) AS said
        FROM {some("edge_values", "start_id")} GROUP BY n"""
    return f"""(
        SELECT id, 'type' AS kind, '' AS property, type AS value, '' AS detail FROM {some("records")}
        UNION ALL SELECT id, 'merged', '', unnest(merged), '' FROM {some("records")}
        UNION ALL SELECT id, 'value', property, unnest(shown), '' FROM {some("values")}
        UNION ALL SELECT id, 'concept', property, uri, '' FROM {some("links")}
        UNION ALL SELECT id, 'edge', relation, end_id, concat_ws('; ', 'key: ' || nullif(key, ''), said)
        FROM {some("edges", "start_id")} LEFT JOIN ({details}) USING (n))"""


class Snapshot(dict[str, str]):
    """Gives each of `TABLES` as a relation for `db`, and checks its file when it is first asked for."""

    def __init__(self, release: Release, db: Session) -> None:
        self.release, self.db, self.stored = release, db, release.snapshot

    def __missing__(self, name: str) -> str:
        if not (file := self.file(name)):
            return self.db.table(TABLES[name], ())
        if not files.is_whole(file):
            raise ConflictError(
                f"The file {file.name} of release {self.release.name} is damaged or missing. "
                "Put it back from a backup."
            )
        return self.setdefault(name, files.relation([file]))

    def file(self, name: str) -> files.StoredFile | None:
        """None for a table with no rows."""
        found = self.stored["tables"].get(name)
        return files.StoredFile(*found) if found else None

    @cached_property
    def project(self) -> Project:
        return _instance(Project, self.stored["project"])

    @cached_property
    def schema(self) -> Schema:
        types = {row["name"]: _instance(NodeType, row) for row in self.stored["types"]}
        properties = {row["name"]: _instance(Property, row) for row in self.stored["properties"]}
        relations = {row["name"]: _instance(Relation, row) for row in self.stored["relations"]}
        by_id: dict[int | None, NodeType] = {type.pk: type for type in types.values()}
        for each in relations.values():
            each.from_type, each.to_type = by_id.get(each.from_type_id), by_id.get(each.to_type_id)
        lineage = {name: tuple(line) for name, line in self.stored["lineage"].items()}
        return Schema(types, properties, relations, lineage)


class Capture:
    """Copies the present state into temporary tables, inside `snapshot()`, and then stores them."""

    def __init__(self, tick: Tick) -> None:
        self.context, self.tick = ExportContext(), tick
        self.graph, self.db = self.context.graph, self.context.graph.db
        self.tables = {name: self.db.keep(f"FROM {self.db.table(each, ())}") for name, each in TABLES.items()}

    def add_graph(self) -> None:
        self._add_records()
        self._add_edges()
        linked = {
            *self.db.column(f"SELECT DISTINCT uri FROM {self.tables['links']}"),
            *self.graph.end_concepts,
        }
        self._add(
            "described", ((c.uri, c.label, json.dumps(c._asdict())) for c in self.context.hierarchy(linked))
        )
        self._add("candidates", Concept.objects.filter(status=CANDIDATE).values_list("uri"))
        schema, project = self.graph.fusion.schema, self.context.project
        self.stored: dict[str, Any] = {
            "project": {name: getattr(project, name) for name in ("name", "base_iri", "prefixes")},
            "types": _rows(schema.types.values()),
            "properties": _rows(schema.properties.values()),
            "relations": _rows(schema.relations.values()),
            "lineage": schema.lineage,
            "legible": legible(),
        }

    def add_vocabulary(self, code: str, scheme: Scheme) -> None:
        decided = (each for each in scheme.concepts.values() if each.status != CANDIDATE)
        self._add("concepts", ((each.uri, *said) for each in decided for said in set(_said(code, each))))

    def store(self, folder: str) -> dict[str, Any]:
        """Gives `Release.snapshot`."""
        self.tick("Storing the snapshot")
        db, tables = self.db, self.tables
        names = f"SELECT id, shown[1] AS name FROM {tables['values']} WHERE property = {literal(NAME)}"
        subjects = {
            "records": f"SELECT id, coalesce(name, id) AS name, type FROM {tables['records']} "
            f"LEFT JOIN ({names}) USING (id)",
            "concepts": f"""SELECT id, min(value) FILTER (property = 'label') AS name,
                min(value) FILTER (property = 'vocabulary') AS type FROM {tables["concepts"]} GROUP BY id""",
        }
        # Unlike DuckDB's own hash, MD5 is the same in every version.
        digest = "bit_xor(('0x' || md5(to_json([kind, property, value, detail]))[:16])::UBIGINT) AS digest"
        for subject, named in subjects.items():
            digests = f"SELECT id, {digest} FROM {facts(tables, subject)} GROUP BY id"
            db.run(f"INSERT INTO {tables[f'{subject}_digests']} FROM ({named}) JOIN ({digests}) USING (id)")
        stored = {}
        for name, table in tables.items():
            order = "" if name in ("records", "values", "links", "edges", "edge_values") else "ORDER BY 1"
            stored[name] = files.write(db, f"FROM {table} {order}", f"{folder}{name}.parquet")
        db.drop(*tables.values())
        return self.stored | {"tables": stored}

    def _add_records(self) -> None:
        graph, db = self.graph, self.db
        merged = db.table({"id": "TEXT", "merged": "TEXT[]"}, graph.merges.others.items())
        targets = db.table(
            {"target": "INT"} | _texts("property", "uri"),
            ((n, *each) for n, each in enumerate(graph.targets)),
        )
        count = 0
        for some in graph.node_slices():
            ids = f"(SELECT n, id, type FROM {some.nodes})"
            count += self._insert("records", f"{ids} LEFT JOIN {merged} USING (id) ORDER BY n")
            self._insert("values", f"{some.values} JOIN {ids} USING (n) WHERE len(shown) > 0 ORDER BY n")
            self._insert(
                "links",
                f"{graph.links_in(some)} JOIN {ids} USING (n) JOIN {targets} USING (target) ORDER BY n",
            )
            self.tick(f"Reading {count:,} records")

    def _add_edges(self) -> None:
        count = 0
        for some in self.graph.edge_slices():
            edges = f"""(SELECT n AS own, {count} + row_number() OVER (ORDER BY n) AS n, {", ".join(EDGE)}
                FROM {some.edges})"""
            values = f"(SELECT n AS own, property, shown FROM {some.values} WHERE len(shown) > 0)"
            count += self._insert("edges", f"{edges} ORDER BY n")
            self._insert("edge_values", f"{values} JOIN {edges} USING (own) ORDER BY n")
            self.tick(f"Reading {count:,} edges")

    def _insert(self, name: str, rest: str) -> int:
        return self.db.value(f"INSERT INTO {self.tables[name]} SELECT {', '.join(TABLES[name])} FROM {rest}")

    def _add(self, name: str, rows: Iterable[tuple[str, ...]]) -> None:
        for some in batched(rows, BATCH):
            self._insert(name, self.db.table(TABLES[name], some))


def _said(code: str, concept: ConceptData) -> Iterator[tuple[str, str]]:
    yield from (("label", concept.label), ("vocabulary", code))
    yield from (("broader", uri) for uri in concept.parents)
    if concept.deprecated:
        yield "deprecated", "true"
    for name, said in concept.details.items():
        by_language = said if isinstance(said, dict) else {"": said}
        for language, texts in by_language.items():
            yield from ((f"{name}@{language}" if language else name, text) for text in texts)


def _rows(instances: Iterable[Model]) -> list[dict[str, Any]]:
    return [
        {field.attname: getattr(each, field.attname) for field in each._meta.concrete_fields}
        for each in instances
    ]


def _instance(model: type[M], row: Mapping[str, Any]) -> M:
    """Unsaved. The model may have gained or lost fields since the row was stored."""
    names = (field.attname for field in model._meta.concrete_fields)
    return model(**{name: row[name] for name in names if name in row})
