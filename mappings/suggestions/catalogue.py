"""This process's index of concepts and decisions, which follows the database."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from threading import Lock

from django.db.models import Count, Max, Sum, TextField
from django.db.models.functions import Cast

from mappings.models import Decision, Rule
from mappings.suggestions.embeddings import Embeddings
from vocabularies.models import Concept, Vocabulary
from vocabularies.similarity.entries import Entry, Kind, entries_of
from vocabularies.similarity.index import Index
from vocabularies.similarity.meanings import Meanings
from vocabularies.similarity.shelf import Shelf

MOST_REMEMBERED = 10_000
"""Rules are read again after each decision, and this many still leave the next item its 100 ms."""


@dataclass
class _Stock:
    """What is indexed of one vocabulary."""

    version: object = None
    # By the hash of a concept's row, so that a new revision parses only what has changed.
    entries: dict[int, tuple[Entry, ...]] = field(default_factory=dict)
    labels: Shelf = field(default_factory=Shelf)
    decided: list[tuple[int, str]] = field(default_factory=list)
    remembered: Shelf = field(default_factory=Shelf)


class Catalogue:
    def __init__(self) -> None:
        self._lock = Lock()
        self.forget()

    def forget(self) -> None:
        with self._lock:
            self._stocks: dict[int, _Stock] = {}
            self._rules_version: object = None
            self.embeddings = Embeddings()

    def current(self) -> tuple[Index, Meanings | None]:
        """The index as the database now has it, and its vectors if they are ready."""
        with self._lock:
            index = self._refresh()
            return index, self.embeddings.ready_for(index)

    def index(self) -> Index:
        with self._lock:
            return self._refresh()

    def _refresh(self) -> Index:
        # Versions are read before contents, so a change between the two is seen again next time.
        versions = {pk: rest for pk, *rest in Vocabulary.objects.values_list("pk", "revision", "checksum")}
        rules_version = (versions, _rules_version())
        self._stocks = {pk: self._stocks.get(pk) or _Stock() for pk in versions}
        for pk, stock in self._stocks.items():
            if stock.version != versions[pk]:
                _read_concepts(pk, stock)
                stock.version = versions[pk]
        if rules_version != self._rules_version:
            decided = _decided()
            for pk, stock in self._stocks.items():
                if stock.decided != decided[pk]:
                    entries = [Entry(concept, value, Kind.REMEMBERED) for concept, value in decided[pk]]
                    stock.remembered, stock.decided = stock.remembered.holding(entries), decided[pk]
            self._rules_version = rules_version
        return Index({pk: (stock.labels, stock.remembered) for pk, stock in self._stocks.items()})


def _read_concepts(vocabulary: int, stock: _Stock) -> None:
    concepts = Concept.objects.active().filter(vocabulary=vocabulary, deprecated=False).order_by("pk")
    entries = {}
    for row in concepts.values_list("pk", "uri", "label", "key", Cast("details", TextField())):
        if (known := stock.entries.get(mark := hash(row))) is None:
            pk, uri, label, key, details = row
            known = tuple(entries_of(pk, uri, label, key, json.loads(details)))
        entries[mark] = known
    stock.entries = entries
    stock.labels = stock.labels.holding([entry for of_concept in entries.values() for entry in of_concept])


def _rules_version() -> object:
    """An edit leaves a decision; the sums also notice rules that a project folder brings."""
    sums = Rule.objects.filter(concept__isnull=False).aggregate(Count("pk"), Max("pk"), Sum("concept"))
    return sums, Decision.objects.aggregate(Max("pk"))


def _decided() -> dict[int, list[tuple[int, str]]]:
    """The concepts that rules name, with the values, by vocabulary."""
    rules = Rule.objects.filter(concept__status=Concept.Status.ACTIVE, concept__deprecated=False)
    latest = rules.exclude(match=Rule.Match.PATTERN).order_by("-pk")[:MOST_REMEMBERED]
    decided = defaultdict(list)
    for vocabulary, concept, value in latest.values_list("concept__vocabulary", "concept", "value"):
        decided[vocabulary].append((concept, value))
    return decided


CATALOGUE = Catalogue()
