"""The stored graph and curators' answers, as the engine takes them: a top type at a time."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING

from curation.sheet.answers import digest
from ingest.graph.distinctions import Pair, told_apart
from ingest.graph.merges import stored_merges
from ingest.graph.stored import StoredGraph
from ingest.graph.whole import Graph
from ingest.models import Dataset, NodeOverride
from kgportal.columnar.engine import literal
from kgportal.db.bulk import each_of
from linkage import profiles
from mappings.models import NodeEntry
from vocabularies.models import Concept

if TYPE_CHECKING:
    from linkage.matching import Answers, Matches, Records

MOST_UNFUSED = 20
"""A record that curators merged from more ids is compared as one."""


class Feed:
    """Make it inside `snapshot()`. What it has read lasts, so it can be used outside.

    A record that curators merged is given as its ids, which are said to be the same. The model learns from
    that, and does not forget what duplicates look like once the surest ones are merged.
    """

    def __init__(self) -> None:
        graph = Graph()
        self.db, self.schema, self._fusion = graph.db, graph.fusion.schema, graph.fusion
        self._stored, db = StoredGraph(db=graph.db), graph.db
        self._merges = stored_merges()
        tops = db.table(
            {"type": "TEXT", "top": "TEXT"}, ((name, line[-1]) for name, line in self.schema.lineage.items())
        )
        self._records = f"(FROM {self._stored.records} JOIN {tops} USING (type) WHERE NOT hidden)"
        self.sizes: dict[str, int] = dict(
            db.all(f"SELECT top, count(*) FROM {self._records} GROUP BY 1 ORDER BY 1")
        )
        self._leads: dict[str, str] = self._unfused()
        """Of the ids that are given apart from their records."""
        self._apart = db.table({"id": "TEXT", "lead": "TEXT"}, self._leads.items())
        statements = f"(FROM {graph.store.statements} WHERE {db.among('node', self._leads)})"
        self._stated = db.keep(f"FROM {profiles.stated(self._fusion, db, statements)}")
        entries = db.table(
            {"entry": "INT", "source": "TEXT"}, NodeEntry.objects.values_list("id", "mapping__dataset__name")
        )
        self._stating = db.keep(
            f"""SELECT DISTINCT node AS id, coalesce(source, '') AS source
            FROM {statements} LEFT JOIN {entries} USING (entry)"""
        )
        self._datasets = db.table(
            {"dataset": "BIGINT", "source": "TEXT"}, Dataset.objects.values_list("id", "name")
        )
        self._concepts, self._neighbours = self._read_concepts(), self._read_neighbours(graph)
        self._same = sorted((lead, id) for id, lead in self._leads.items() if id != lead)
        self._different = sorted({*told_apart(), *self._flagged()})

    def _unfused(self) -> dict[str, str]:
        curated = {self._merges.lead(id) for id in self._fusion.overrides.same}
        groups = [ids for ids in map(self._merges.group, curated) if len(ids) <= MOST_UNFUSED]
        stated = set(self._fusion.store.node_ids([id for ids in groups for id in ids])) if groups else set()
        kept = ([id for id in ids if id in stated] for ids in groups if ids[0] in stated)
        return {id: ids[0] for ids in kept if len(ids) > 1 for id in ids}

    def _read_concepts(self) -> str:
        links = self.db.keep(f"FROM {self._stored.concepts()}")
        used = Concept.objects.filter(id__in=each_of(self.db.column(f"SELECT DISTINCT concept FROM {links}")))
        labels = self.db.table({"concept": "BIGINT", "label": "TEXT"}, used.values_list("id", "label"))
        return f"(SELECT n, property, label AS value FROM {links} JOIN {labels} USING (concept))"

    def _read_neighbours(self, graph: Graph) -> str:
        db, schema = self.db, self.schema
        table = db.keep("SELECT '' AS id, '' AS property, '' AS value WHERE false")
        labels = db.table(
            {"relation": "TEXT", "forth": "TEXT", "back": "TEXT"},
            (
                (name, *(profiles.relation_label(schema, name, back) for back in (False, True)))
                for name in schema.relations
            ),
        )
        for some in graph.edge_slices():
            edges = f"{some.edges} JOIN {labels} USING (relation) WHERE start_id <> end_id"
            db.run(
                f"""INSERT INTO {table} SELECT start_id, forth, end_id FROM {edges}
                UNION SELECT end_id, back, start_id FROM {edges}"""
            )
        return table

    def _flagged(self) -> Iterator[Pair]:
        """Version 0.1.0 flagged each id that was told apart: from its namesakes, and in one decision."""
        flags = NodeOverride.objects.filter(aspect=NodeOverride.Aspect.DISTINCT)
        sets: dict[object, set[str]] = defaultdict(set)
        for id, decision in flags.values_list("node", "decision"):
            sets[decision or id].add(self._merges.lead(id))
        flagged = self.db.among("id", set().union(*sets.values()))
        for id, top, name in self.db.all(f"SELECT id, top, sort_name FROM {self._records} WHERE {flagged}"):
            sets[top, frozenset(name.split())].add(id)
        return (pair for ids in sets.values() for pair in combinations(sorted(ids), 2))

    def groups(self, top: str, matches: "Matches") -> str:
        """A table of the engine's groups as groups of records, with the columns of `DuplicateGroup`."""
        groups, pairs = self.db.view(matches.groups), self.db.view(matches.pairs.select(["group", "gain"]))
        # Rounded, so that a few changed records leave most groups as they were.
        return self.db.keep(
            f"""SELECT md5(to_json(ids)) AS key, {literal(top)} AS type, to_json(ids) AS ids, name,
                round(confidence::DOUBLE, 4) AS confidence, round(coalesce(gain, 0)::DOUBLE, 2) AS gain,
                to_json(reasons) AS reasons
            FROM (
                SELECT "group", list_sort(list_distinct(list(coalesce(lead, id)))) AS ids
                FROM (SELECT "group", unnest(members) AS id FROM {groups}) LEFT JOIN {self._apart} USING (id)
                GROUP BY 1 HAVING len(ids) > 1
            )
            JOIN {groups} USING ("group")
            LEFT JOIN (SELECT "group", max(gain) AS gain FROM {pairs} GROUP BY 1) USING ("group")
            JOIN (SELECT id, name FROM {self._records}) ON id = ids[1]"""
        )

    def version(self, top: str) -> str:
        """It differs whenever `records` or `answers` do."""
        sums = (f"SELECT count(*), sum(hash(own)) FROM {each} own" for each in self._relations(top))
        kinds = [(name, each.kind) for name, each in self.schema.properties.items()]
        identifying = [self.schema.types[name].identified_by for name in self._types(top)]
        return digest(*map(self.db.all, sums), kinds, identifying, self._answers(top), size=16)

    def records(self, top: str) -> "Records":
        return profiles.for_matching(self.db, self.schema, *self._relations(top), self._types(top))

    def answers(self, top: str) -> "Answers":
        from linkage.matching import Answers

        return Answers(*self._answers(top))

    def _answers(self, top: str) -> tuple[list[Pair], list[Pair]]:
        def given(id: str) -> str:
            return id if id in self._leads else self._merges.lead(id)

        different = sorted({(given(one), given(other)) for one, other in self._different})
        named = self.db.among("id", {self._merges.lead(pair[0]) for pair in (*self._same, *different)})
        own = set(self.db.column(f"SELECT id FROM {self._records} WHERE top = {literal(top)} AND {named}"))
        same, different = (
            [pair for pair in pairs if self._merges.lead(pair[0]) in own] for pairs in (self._same, different)
        )
        return same, different

    def _types(self, top: str) -> list[str]:
        return [name for name, line in self.schema.lineage.items() if line[-1] == top]

    def _relations(self, top: str) -> tuple[str, str]:
        """The sources and the values of a top type's records."""
        own = f"(SELECT n, id, type, sources FROM {self._records} WHERE top = {literal(top)})"
        whole = f"(FROM {own} ANTI JOIN {self._apart} USING (id))"
        apart = f"(SELECT a.id, lead, type FROM {self._apart} a JOIN {own} r ON r.id = lead)"
        sources = f"""(
            SELECT id, coalesce(source, '') AS source
            FROM (SELECT id, unnest(if(len(sources) > 0, sources, [0])) AS dataset FROM {whole})
            LEFT JOIN {self._datasets} USING (dataset)
            UNION ALL FROM {self._stating} SEMI JOIN {apart} USING (id))"""
        # Of a record that is given as its ids, only what none of them states is left: its corrections.
        values = f"""(
            SELECT id, property, value
            FROM (FROM {self._stored.values} UNION ALL FROM {self._concepts}) JOIN {own} USING (n)
            ANTI JOIN (SELECT lead AS id, property, value FROM {self._stated} JOIN {apart} USING (id))
                USING (id, property, value)
            UNION ALL FROM {self._stated} SEMI JOIN {apart} USING (id)
            UNION ALL FROM {self._neighbours} SEMI JOIN {own} USING (id)
            UNION ALL SELECT id, {literal(profiles.subtype_label(self.schema))}, type
            FROM {own} WHERE type <> {literal(top)} AND {self._has_siblings(top)})"""
        return sources, values

    def _has_siblings(self, top: str) -> bool:
        return len(self._stored.counts.types.keys() & set(self._types(top)) - {top}) > 1
