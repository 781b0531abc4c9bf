"""Turning slices of the fused graph into the tables of segments."""

from collections import Counter
from typing import Any

from ingest.graph import tokens
from ingest.graph.slices import NodeSlice
from ingest.graph.whole import Graph
from kgportal.columnar.engine import Session
from kgportal.db import bulk
from mappings.models import NAME, NodeEntry, Term

_TERMS = {"term": "BIGINT", "p": "INT", "text": "TEXT"}


class Builder:
    """Makes `segments.RECORD_TABLES` from the slices of one graph."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.db = graph, graph.db
        db, properties = graph.db, graph.fusion.schema.properties
        self._properties = db.table(
            {"property": "TEXT", "p": "INT"}, ((name, each.pk) for name, each in properties.items())
        )
        self._sources = dict(NodeEntry.objects.values_list("id", "mapping__dataset"))
        self._hidden = db.among("id", graph.corrections.hidden)
        self._terms = db.keep(f"FROM {db.table(_TERMS, ())}")
        self._kept: list[str] = []

    def tables(self, some: NodeSlice, shift: int) -> dict[str, str]:
        """A record's key is its number plus `shift`. The relations last until `clear`."""
        db = self.db
        nodes = db.keep(f"SELECT * REPLACE (n + {shift} AS n), {self._hidden} AS hidden FROM {some.nodes}")
        values = db.keep(f"SELECT * REPLACE (n + {shift} AS n) FROM {some.values}")
        terms = db.keep(f"SELECT DISTINCT n + {shift} AS n, term FROM {some.terms}")
        self._kept = [nodes, values, terms]
        tables = {"records": self._records(nodes, values), "values": values, "terms": terms}
        tables["words"] = self._words(nodes, values, terms)
        tables["conflicts"] = f"""(
            SELECT n, id AS node, '' AS relation, '' AS end_id, '' AS key, property, urgent FROM (
                SELECT n, property, len(shown) = 0 AS urgent FROM {values} WHERE len(outvoted) > 0
                UNION ALL SELECT n, '', true FROM {nodes} WHERE len(rival_types) > 0
            ) JOIN {nodes} USING (n) WHERE NOT hidden)"""
        if self.graph.corrections.concept_rows:
            corrected = f"{self.graph.corrections.concepts} JOIN {nodes} USING (id)"
            tables["corrections"] = f"(SELECT n, property, uri, added FROM {corrected})"
        return tables

    def clear(self) -> None:
        self.db.drop(*self._kept)

    def _records(self, nodes: str, values: str) -> str:
        db = self.db
        stating = db.column(f"SELECT DISTINCT entries FROM {nodes}")
        sources = db.table(
            {"entries": "INT[]", "sources": "BIGINT[]"},
            (
                (entries, sorted({self._sources[entry] for entry in entries if entry > 0}))
                for entries in stating
            ),
        )
        named = f"""(SELECT {nodes}.*, coalesce(shown[1], id) AS text
            FROM {nodes} LEFT JOIN (FROM {values} WHERE property = '{NAME}') USING (n))"""
        return f"""(
            SELECT * EXCLUDE (text, words), left(text, 500) AS name,
                left(coalesce(array_to_string(words, ' '), ''), {tokens.LONGEST_SORT_NAME}) AS sort_name
            FROM {tokens.with_words(db, named)} JOIN {sources} USING (entries))"""

    def _words(self, nodes: str, values: str, terms: str) -> str:
        """Texts are cut at spaces first, so that a piece which recurs is made into words only once."""
        db = self.db
        texts = f"""SELECT n, p, unnest(shown || outvoted) AS text
            FROM {values} JOIN {self._properties} USING (property)
            UNION ALL SELECT n, 0, id FROM {nodes}"""
        if self.graph.merges.leads:
            texts += f" UNION ALL SELECT n, 0, node FROM {self.graph.leads} JOIN {nodes} ON id = lead"
        texts += f" UNION ALL SELECT n, p, text FROM {terms} JOIN {self._term_texts(terms)} USING (term)"
        pieces = db.keep(
            f"""SELECT text, p, list(n) AS keys
            FROM (SELECT n, p, unnest(string_split(text, ' ')) AS text FROM ({texts})) GROUP BY ALL"""
        )
        self._kept.append(pieces)
        return f"(SELECT unnest(words) AS word, p AS property, keys FROM {tokens.with_words(db, pieces)})"

    def _term_texts(self, terms: str) -> str:
        """A relation with the text and property of these terms. Most are known from earlier slices."""
        db = self.db
        if new := db.column(f"SELECT DISTINCT term FROM {terms} ANTI JOIN {self._terms} USING (term)"):
            rows = Term.objects.filter(id__in=bulk.each_of(new)).values_list("id", "field__property", "text")
            db.run(f"INSERT INTO {self._terms} FROM {db.table(_TERMS, rows)}")
        return self._terms


def recounted(
    counts: dict[str, Any], db: Session, records: str, conflicts: int, sign: int = 1
) -> dict[str, Any]:
    """`IndexState.counts` with a relation of records and their conflicts added, or for -1 taken away."""
    rows = db.all(f"SELECT type, sources, hidden, {sign} * count(*) FROM {records} GROUP BY ALL")
    types, sources = Counter[str](counts.get("types")), Counter[str](counts.get("sources"))
    hidden = counts.get("hidden", 0)
    for type, datasets, is_hidden, count in rows:
        if is_hidden:
            hidden += count
        else:
            types[type] += count
            sources.update(dict.fromkeys(map(str, datasets), count))
    conflicts = counts.get("conflicts", 0) + sign * conflicts
    return {"types": dict(+types), "sources": dict(+sources), "hidden": hidden, "conflicts": conflicts}
