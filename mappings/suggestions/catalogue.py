"""This process's index of concepts and decisions, which follows the database."""

import gc
import json
from collections import defaultdict
from hashlib import blake2b
from threading import Lock

from django.db.models import TextField
from django.db.models.functions import Cast

from kgportal.garbage import seldom_collecting
from mappings.suggestions.embeddings import Embeddings
from mappings.suggestions.past_decisions import PastDecisions
from vocabularies.models import Concept, Vocabulary
from vocabularies.similarity.entries import ConceptText, entries_of
from vocabularies.similarity.incremental_index import IncrementalIndex
from vocabularies.similarity.index import Index
from vocabularies.similarity.ranker import edition
from vocabularies.similarity.tuning import FEWEST_SYNONYMS, SYNONYMS
from vocabularies.similarity.vectors import VectorStore

_LARGE = 20_000


class _Stock:
    """What is indexed of one vocabulary."""

    def __init__(self) -> None:
        self.version: object = None
        self.labels = self.remembered = IncrementalIndex()
        # By the hash of a concept's row, so that a new revision parses only what has changed.
        self._entries: dict[int, tuple[ConceptText, ...]] = {}
        self.concepts: set[int] = set()
        self._decided: list[ConceptText] = []
        self.parents: dict[int, tuple[int, ...]] = {}
        self.synonyms = 0

    def read(self, vocabulary: int) -> None:
        concepts = Concept.objects.active().filter(vocabulary=vocabulary, deprecated=False).order_by("pk")
        entries = {}
        for row in concepts.values_list("pk", "uri", "label", "key", Cast("details", TextField())):
            if (known := self._entries.get(mark := hash(row))) is None:
                pk, uri, label, key, details = row
                known = tuple(entries_of(pk, uri, label, key, json.loads(details)))
            entries[mark] = known
        self._entries = entries
        self.concepts = {of_concept[0].concept for of_concept in entries.values()}
        texts = [entry for of_concept in entries.values() for entry in of_concept]
        self.labels = self.labels.holding(texts)
        self.synonyms = sum(entry.kind in SYNONYMS for entry in texts)
        self.parents = defaultdict(tuple)
        links = Concept.broader.through.objects.filter(from_concept__vocabulary=vocabulary)
        for child, parent in links.values_list("from_concept", "to_concept"):
            self.parents[child] += (parent,)

    def remember(self, memory: PastDecisions) -> None:
        decided = [entry for entry in memory.entries if entry.concept in self.concepts]
        if decided != self._decided:
            self.remembered, self._decided = self.remembered.holding(decided), decided


class Catalogue:
    def __init__(self) -> None:
        self._lock = Lock()
        self.forget()

    def forget(self) -> None:
        with self._lock:
            self._stocks: dict[int, _Stock] = {}
            self._parents: dict[int, tuple[int, ...]] = {}
            self._memory = PastDecisions()
            self.embeddings = Embeddings()

    def current(self) -> tuple[Index, VectorStore | None]:
        """The index as the database now has it, and its vectors if they are ready."""
        with self._lock:
            index, tunable = self._refresh()
            return index, self.embeddings.ready_for(index, tunable)

    def contents(self) -> tuple[Index, dict[int, str]]:
        """The index, and a name for the weights of each vocabulary that has enough synonyms to tune them."""
        with self._lock:
            return self._refresh()

    def _refresh(self) -> tuple[Index, dict[int, str]]:
        # Versions are read before contents, so a change between the two is seen again next time.
        versions = {pk: rest for pk, *rest in Vocabulary.objects.values_list("pk", "revision", "checksum")}
        self._stocks = {pk: self._stocks.get(pk) or _Stock() for pk in versions}
        for pk, stock in self._stocks.items():
            if stock.version != versions[pk]:
                before = stock.parents
                with seldom_collecting():
                    stock.read(pk)
                    if stock.version is None and len(stock.concepts) > _LARGE:
                        gc.freeze()  # The index has no cycles, and is slow to search for them.
                stock.remember(self._memory)
                stock.version = versions[pk]
                # A new mapping, since other threads may be reading the old one.
                self._parents = self._parents | dict.fromkeys(before, ()) | stock.parents
        if self._memory.refresh():
            for stock in self._stocks.values():
                stock.remember(self._memory)
        # Weights are tuned anew after an import, and when edits have doubled the synonyms.
        tunable = {
            pk: blake2b(
                f"{pk} {versions[pk][1]} {stock.synonyms.bit_length()} {edition()}".encode(), digest_size=8
            ).hexdigest()
            for pk, stock in self._stocks.items()
            if stock.synonyms >= FEWEST_SYNONYMS
        }
        parts = {pk: (stock.labels, stock.remembered) for pk, stock in self._stocks.items()}
        return Index(parts, self._parents), tunable


CATALOGUE = Catalogue()
