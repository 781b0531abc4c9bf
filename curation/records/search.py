"""Finding records by words, source, type and concept. The index must have caught up."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from ingest.graph.index import fulltext, tokens
from ingest.graph.index.entries import order_of
from ingest.graph.index.totals import nodes_by_type
from ingest.models import Dataset
from ingest.models.search import IndexState, SearchEntry
from kgportal.db.bulk import batched
from kgportal.errors import PortalError, did_you_mean
from kgportal.text import clean
from mappings.models import Link, NodeType
from vocabularies.models import Concept

RANKED = 2000
"""Up to so many hits are ranked, and counted by facet."""
MOST_WORDS = 30
SHORTEST_PREFIX = 3
COMMON = 20_000
"""A last word that more records hold is not searched as a prefix."""


def concepts_named(references: Iterable[str]) -> list[Concept]:
    """By URI, or by the number in a concept page's address."""
    found = []
    for text in dict.fromkeys(filter(None, references)):
        number = text.isascii() and text.isdigit() and len(text) < 10
        if not (concept := Concept.objects.filter(**{"pk" if number else "uri": text}).first()):
            raise PortalError(f"There is no concept '{text}'.")
        found.append(concept)
    return found


class Search:
    """The search entries that match, sliceable for a paginator. A type includes its subtypes."""

    def __init__(
        self,
        q: str = "",
        source: str = "",
        type: str = "",
        concepts: Sequence[Concept] = (),
        hidden: bool = False,
    ) -> None:
        self.q, self.words = clean(q), tokens.words(q)[:MOST_WORDS]
        self.sources = {each.pk: each for each in Dataset.objects.only("name", "title")}
        self.types = dict(NodeType.objects.values_list("id", "name"))
        self.counts: dict[str, int] = (state := IndexState.get()).counts
        self.total = sum(nodes_by_type(state).values())

        marks = [[tokens.HIDDEN]] if hidden else []
        if source:
            names = {id: each.name for id, each in self.sources.items()}
            marks.append([f"{tokens.SOURCE}{_id_of('source', source, names)}"])
        if type:
            marks.append([f"{tokens.TYPE}{_id_of('type', type, self.types)}"])
        for concept in concepts:
            terms = Link.objects.filter(concept=concept, term__uses__gt=0).values_list("term", flat=True)
            marks.append([tokens.added(concept.uri), *(f"{tokens.TERM}{term}" for term in terms)])
        self._marks = marks
        excluded = [tokens.removed(concept.uri) for concept in concepts]
        if not hidden and tokens.HIDDEN in self.counts:
            excluded.append(tokens.HIDDEN)
        sought = [[word] for word in self.words]
        if sought and len(last := self.words[-1]) >= SHORTEST_PREFIX and not _common(last):
            sought[-1] = [f"{last}*"]
        self.query = fulltext.Query(sought + marks, excluded)
        self.everything = not (self.q or marks)

    @cached_property
    def sample(self) -> list[tuple[int, str, str, str]]:
        """The id, node, order and marks of the first hits. If `narrow`, these are all the hits."""
        entries = SearchEntry.objects.values_list("id", "node", "order", "marks")
        if self.everything:
            return list(entries.filter(hidden=False).order_by("id")[: RANKED + 1])
        if self.q and not self.words:
            return list(entries.filter(node=self.q, hidden=False))
        return list(entries.filter(id__in=fulltext.find(self.query, RANKED + 1)))

    @property
    def narrow(self) -> bool:
        return len(self.sample) <= RANKED

    def count(self) -> int:
        if self.everything:
            return self.total
        if self.narrow:
            return len(self.sample)
        match self.query.required:
            case [[mark]] if mark in self.counts:
                return self.counts[mark]
        return fulltext.count(self.query)

    def __getitem__(self, part: slice) -> list[SearchEntry]:
        entries = SearchEntry.objects.defer("words")
        if self.everything:
            return list(entries.filter(hidden=False).order_by("order", "id")[part])
        ids = self._ranked()[part] if self.narrow else self._unranked(part.start or 0, part.stop)
        found = entries.in_bulk(ids)
        return [found[id] for id in ids if id in found]

    def _ranked(self) -> list[int]:
        """Order the hits: an equal id, an equal name, names with the most query words, then by name."""
        phrase = order_of(self.q)

        def rank(hit: tuple[int, str, str, str]) -> tuple[object, ...]:
            _, node, order, _ = hit
            return (
                node != self.q,
                order != phrase,
                -sum(f" {w}" in f" {order}" for w in self.words),
                order,
                node,
            )

        return [hit[0] for hit in sorted(self.sample, key=rank)]

    def _unranked(self, start: int, stop: int) -> list[int]:
        """A page of many hits: those with an equal id or name first, then the rest in index order."""
        first = self._exact() if self.words else []
        ids = first[start:stop]
        offset, wanted = max(start - len(first), 0), stop - start - len(ids)
        size = wanted + len(first)
        if offset + size <= RANKED:
            found = sorted(hit[0] for hit in self.sample)[offset : offset + size]
        else:
            found = fulltext.find(self.query, size, offset)
        if found:
            passed = sum(id < found[0] for id in first)
            ids += [id for id in found if id not in first][passed : passed + wanted]
        return ids

    def _exact(self) -> list[int]:
        entries = SearchEntry.objects.filter(hidden=False).order_by("id").values_list("id", "marks")
        hits = dict([*entries.filter(node=self.q), *entries.filter(order=order_of(self.q))[:100]])
        return [
            id
            for id, text in hits.items()
            if (marks := set(text.split())).isdisjoint(self.query.excluded)
            and not any(map(marks.isdisjoint, self._marks))
        ]

    def sources_of(self, entry: SearchEntry) -> list[Dataset]:
        ids = tokens.numbers(entry.marks, tokens.SOURCE)
        return sorted((self.sources[id] for id in ids if id in self.sources), key=lambda each: each.name)

    def facet(self, kind: str) -> dict[int, int | None]:
        """The types or sources to narrow it by, each with its hits, or None if they are too many to count."""
        counts = self._sampled if self.narrow else self.counts
        found = {int(mark[2:]): count for mark, count in counts.items() if mark.startswith(kind)}
        ordered = sorted(found, key=lambda id: (-found[id], id))
        return {id: found[id] if self.narrow or self.everything else None for id in ordered}

    def common_concepts(self, limit: int) -> list[tuple[Concept, int | None]]:
        """The concepts that most hits link to, judged by the sample. Counts are None unless `narrow`."""
        terms = [int(mark[2:]) for mark in self._sampled if mark.startswith(tokens.TERM)]
        linked: dict[str, list[int]] = {}
        for some in batched(terms):
            for term, id in Link.objects.filter(term__in=some).values_list("term", "concept"):
                linked.setdefault(f"{tokens.TERM}{term}", []).append(id)
        hits = [
            (marks, {id for mark in marks for id in linked.get(mark, ())}) for marks in self._sampled_marks
        ]
        common = [id for id, _ in Counter(id for _, ids in hits for id in ids).most_common(limit)]
        counted = []
        for concept in Concept.objects.filter(id__in=common).only("uri", "label", "status"):
            added, removed = tokens.added(concept.uri), tokens.removed(concept.uri)
            if count := sum(
                added in marks or (concept.pk in ids and removed not in marks) for marks, ids in hits
            ):
                counted.append((concept, count))
        counted.sort(key=lambda each: (-each[1], each[0].label))
        return [(concept, count if self.narrow else None) for concept, count in counted]

    @cached_property
    def _sampled_marks(self) -> list[set[str]]:
        return [set(marks.split()) for *_, marks in self.sample]

    @cached_property
    def _sampled(self) -> Counter[str]:
        return Counter(mark for marks in self._sampled_marks for mark in marks)


def _common(word: str) -> bool:
    """Whether a word is too frequent to search as a prefix, which reads every hit of every expansion."""
    return bool(fulltext.find(fulltext.Query([[word]]), 1, COMMON))


def _id_of(noun: str, name: str, names: dict[int, str]) -> int:
    for id, each in names.items():
        if each == name:
            return id
    raise PortalError(f"There is no {noun} '{name}'.{did_you_mean(name, names.values())}")
