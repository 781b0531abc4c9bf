"""Finding records by words, type and concept. The index must have caught up."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ingest.graph import tokens
from ingest.graph.stored import MOST_WORDS, StoredGraph
from ingest.models import Dataset
from kgportal.columnar.engine import literal
from kgportal.errors import PortalError
from kgportal.text import clean
from mappings.models.schema import Schema
from vocabularies.models import Concept

RANKED = 2000
"""Up to so many hits are ranked by their names. Of more, only those with an equal id or name come first."""


class Hit(NamedTuple):
    node: str
    name: str
    type: str
    sources: list[int]


def concepts_named(references: Iterable[str]) -> list[Concept]:
    """By URI, or by the number in a concept page's address."""
    found = []
    for text in dict.fromkeys(filter(None, references)):
        number = text.isascii() and text.isdigit() and len(text) < 10
        if not (concept := Concept.objects.filter(**{"pk" if number else "uri": text}).first()):
            raise PortalError(f"There is no concept '{text}'.")
        found.append(concept)
    return found


def _relevance(q: str) -> str:
    """SQL to order records by: an equal id, an equal name, most of the words in the name, then the name."""
    words = tokens.words(q)[:MOST_WORDS]
    held = " + ".join(f"contains(' ' || sort_name, {literal(f' {word}')})::INT" for word in words)
    return f"{_inexact(q)}, {f'{held} DESC, ' if held else ''}sort_name, id"


def _inexact(q: str) -> str:
    return f"id <> {literal(clean(q))}, sort_name <> {literal(tokens.sort_name(q))}"


class Search:
    """The first few records that match and are not hidden, read straight from the stored graph.

    A type includes its subtypes. For any other filter or order, see `curation.table`.
    """

    def __init__(self, q: str = "", type: str = "", concepts: Sequence[Concept] = ()) -> None:
        self.q, self.graph, self._concepts = clean(q), StoredGraph(), concepts
        self.sources = {each.pk: each for each in Dataset.objects.only("name", "title")}
        self._condition = "NOT hidden"
        if type:
            below = [name for name, line in Schema.read().lineage.items() if type in line]
            self._condition += f" AND {self.graph.db.among('type', below)}"

    @cached_property
    def _records(self) -> str:
        graph, db = self.graph, self.graph.db
        sought = [graph.matching(self.q)] if self.q else []
        sought += (
            f"(SELECT DISTINCT n FROM {graph.concepts(concepts=[each.pk])})" for each in self._concepts
        )
        if not sought:
            return f"(FROM {graph.records} WHERE {self._condition})"
        keys = db.keep(f"FROM {' INTERSECT FROM '.join(sought)}")
        if len(few := db.column(f"FROM {keys} LIMIT {RANKED + 1}")) <= RANKED:
            return db.keep(f"FROM {graph.only(few).records} WHERE {self._condition}")
        return f"(FROM {graph.records} SEMI JOIN {keys} USING (n) WHERE {self._condition})"

    def count(self) -> int:
        return self.graph.db.value(f"SELECT count(*) FROM {self._records}")

    def __getitem__(self, part: slice) -> list[Hit]:
        order = _relevance(self.q) if self.count() <= RANKED else f"{_inexact(self.q)}, n" if self.q else "n"
        start, db = part.start or 0, self.graph.db
        keys = db.column(
            f"SELECT n FROM {self._records} ORDER BY {order} LIMIT {part.stop - start} OFFSET {start}"
        )
        rows = db.all(f"SELECT n, id, name, type, sources FROM {self.graph.only(keys).records}")
        found = {n: Hit(*rest) for n, *rest in rows}
        return [found[n] for n in keys]

    def sources_of(self, hit: Hit) -> list[Dataset]:
        return sorted(
            (self.sources[id] for id in hit.sources if id in self.sources), key=lambda each: each.name
        )
