"""What speaks for a concept on a record: its label in the text, telling words, and similar records.

It works on plain data. An example can be asked about too, and is then left out of its own evidence.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vocabularies.similarity.words import STOP_WORDS, WORD, fold, stem

Embed = Callable[[Sequence[str]], NDArray[np.float32]]
"""Gives a unit vector for each text."""

NEIGHBOURS = 20
_CANDIDATES = 12
"""From each kind of evidence."""
_LONGEST_LABEL = 5
_CONCEPTS_OF_WORD = 5


class Record(NamedTuple):
    name: str
    text: str
    type: str
    sources: str
    others: tuple[str, ...] = ()
    """Its concepts under other properties."""
    concepts: frozenset[str] = frozenset()
    unmatched: tuple[str, ...] = ()
    """What its sources give the property, if none of that has become one of its concepts."""

    @property
    def origin(self) -> str:
        return f"{self.type} {self.sources}"


class Evidence(NamedTuple):
    signals: dict[str, float]
    label: str
    """As the record's text has it, if it does."""
    word: tuple[str, int, int] | None
    """The most telling word, how many examples with it have the concept, and how many there are."""
    nearest: str
    """The name of the most similar example that has the concept."""
    votes: tuple[int, int]
    """How many of the most similar examples have it, and how many those are."""


class _Parsed(NamedTuple):
    weights: dict[str, float]
    """How often it has each stem, its origin and each other concept."""
    spellings: dict[str, str]
    mentions: dict[str, tuple[str, bool, bool]]
    """By concept: its label as written, whether in the name, and whether in the label's own letter case."""


def _stems(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(stem(fold(word)) for word in words)


class Examples:
    """The records that have concepts, and the `labels` of all that may be proposed."""

    def __init__(
        self, records: Sequence[Record], labels: Mapping[str, Sequence[str]], embed: Embed | None
    ) -> None:
        self.records, self._embed = records, embed
        self._labelled: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
        self._label_stems = {uri: set(_stems(WORD.findall(texts[0]))) for uri, texts in labels.items()}
        for uri, texts in labels.items():
            for text in texts:
                if len(text) > 2 and text.lower() not in STOP_WORDS:
                    self._labelled[_stems(WORD.findall(text))].setdefault(uri, text)
        self._parsed = [self._parse(record) for record in records]
        self._holders = Counter(key for parsed in self._parsed for key in parsed.weights)
        self._by_origin: dict[str, Counter[str]] = defaultdict(Counter)
        self._mentioned: dict[str, Counter[bool]] = defaultdict(Counter)
        postings = defaultdict(list)
        with_word: dict[str, list[str]] = defaultdict(list)
        for place, (record, parsed) in enumerate(zip(records, self._parsed, strict=True)):
            self._by_origin[record.origin].update(["", *record.concepts])
            for uri in parsed.mentions:
                self._mentioned[uri][uri in record.concepts] += 1
            for key, weight in self._vector(parsed).items():
                postings[key].append((place, weight))
                if key in parsed.spellings and self._holders[key] > 1:
                    with_word[key] += sorted(record.concepts)
        self._postings = {key: np.array(some).T for key, some in postings.items()}
        self._with_word = {
            key: Counter(uris).most_common(_CONCEPTS_OF_WORD) for key, uris in with_word.items()
        }
        self._meanings = self._embedded(records)

    def own_evidence(self, places: Sequence[int]) -> Iterator[dict[str, Evidence]]:
        for place in places:
            meaning = None if self._meanings is None else self._meanings[place]
            yield self._weigh(self.records[place], self._parsed[place], meaning, place)

    def evidence(self, records: Sequence[Record]) -> Iterator[dict[str, Evidence]]:
        """For each record, by concept."""
        meanings = None if self._meanings is None else self._embedded(records)
        for place, record in enumerate(records):
            yield self._weigh(record, self._parse(record), None if meanings is None else meanings[place])

    def named_in(self, text: str) -> list[list[str]]:
        """For each label in a text, the concepts that have it."""
        by_label = defaultdict(list)
        for uri, (written, *_) in self._parse(Record(text, "", "", "")).mentions.items():
            by_label[written].append(uri)
        return list(by_label.values())

    def similarities(self, record: Record) -> NDArray[np.float64]:
        """To each example: the cosine of their TF-IDF vectors."""
        return self._cosines(self._parse(record))

    def _embedded(self, records: Sequence[Record]) -> NDArray[np.float32] | None:
        texts = [f"{record.name}. {record.text}"[:400] for record in records]
        return self._embed(texts) if self._embed and texts else None

    def _parse(self, record: Record) -> _Parsed:
        parsed = _Parsed(defaultdict(float, dict.fromkeys((record.origin, *record.others), 1)), {}, {})
        for text, is_name in ((record.name, True), (record.text, False)):
            stems = _stems(words := WORD.findall(text))
            for word, root in zip(words, stems, strict=True):
                if root not in STOP_WORDS:
                    parsed.weights[root] += 1 + is_name
                    parsed.spellings.setdefault(root, word)
            at = 0
            while at < len(stems):
                # The longest label wins: "Old English" does not name English.
                sizes = range(min(_LONGEST_LABEL, len(stems) - at), 0, -1)
                size = next((size for size in sizes if stems[at : at + size] in self._labelled), 0)
                written = " ".join(words[at : at + size])
                for uri, label in self._labelled[stems[at : at + size]].items() if size else ():
                    parsed.mentions.setdefault(uri, (written, is_name, written == label))
                at += size or 1
        return parsed

    def _rarity(self, key: str) -> float:
        return log((len(self.records) + 2) / (self._holders[key] + 1))

    def _vector(self, parsed: _Parsed) -> dict[str, float]:
        vector = {key: (1 + log(times)) * self._rarity(key) for key, times in parsed.weights.items()}
        length = sum(weight**2 for weight in vector.values()) ** 0.5
        return {key: weight / length for key, weight in vector.items()}

    def _cosines(self, parsed: _Parsed) -> NDArray[np.float64]:
        cosines = np.zeros(len(self.records))
        for key, weight in self._vector(parsed).items():
            if (found := self._postings.get(key)) is not None:
                cosines[found[0].astype(np.intp)] += weight * found[1]
        return cosines

    def _vote(self, likeness: NDArray[np.float64], power: int, own: int | None) -> "_Vote":
        if own is not None:
            likeness[own] = 0
        places = np.argsort(-likeness, kind="stable")[:NEIGHBOURS]
        nearest = [(self.records[place], float(likeness[place])) for place in places if likeness[place] > 0]
        return _Vote(nearest, power)

    def _telling(self, parsed: _Parsed, own: frozenset[str] | None) -> dict[str, tuple[float, str, int, int]]:
        """By concept, the word whose examples have it most surely."""
        found: dict[str, tuple[float, str, int, int]] = {}
        for key, word in parsed.spellings.items():
            holders = self._holders[key] - (own is not None)
            for uri, count in self._with_word.get(key, ()):
                count -= uri in (own or ())
                if count > 1 and (share := count / (holders + 2)) > found.get(uri, (0,))[0]:
                    found[uri] = share, word, count, holders
        return found

    def _weigh(
        self, record: Record, parsed: _Parsed, meaning: NDArray[np.float32] | None, own: int | None = None
    ) -> dict[str, Evidence]:
        is_own, has = own is not None, record.concepts if own is not None else frozenset()
        votes = {"words": self._vote(self._cosines(parsed), 2, own)}
        if meaning is not None and self._meanings is not None:
            votes["meaning"] = self._vote((self._meanings @ meaning).astype(float), 8, own)
        telling, peers = self._telling(parsed, has if is_own else None), self._by_origin[record.origin]
        trust = {}
        for uri, (*_, exact) in parsed.mentions.items():
            right, wrong = (
                self._mentioned[uri][fits] - (is_own and fits == (uri in has)) for fits in (True, False)
            )
            trust[uri] = (right + (0.6 if exact else 0.2)) / (right + wrong + 1)
        shortlists = [
            trust,
            {uri: each[0] for uri, each in telling.items()},
            *(v.shares for v in votes.values()),
        ]
        uris = {
            uri
            for some in shortlists
            for uri in sorted(some, key=lambda uri: (-some[uri], uri))[:_CANDIDATES]
        }
        found = {}
        for uri in sorted(uris & self._label_stems.keys()):
            label, in_name, exact = parsed.mentions.get(uri, ("", False, False))
            share, told = (word[0], word[1:]) if (word := telling.get(uri)) else (0, None)
            stems = self._label_stems[uri]
            signals = {
                "bias": 1,
                "named": bool(label),
                "in name": in_name,
                "exactly": exact,
                "trust": trust.get(uri, 0),
                "trust in name": trust.get(uri, 0) * in_name,
                "rival": max((each for other, each in trust.items() if other != uri), default=0),
                "label words": len(stems & parsed.spellings.keys()) / (len(stems) or 1),
                "word": share,
                "usual": ((peers[uri] - (uri in has)) / (peers[""] - is_own + 1)) ** 0.5,
            }
            signals["unnamed rival"] = signals["rival"] * (not label)
            for kind, vote in votes.items():
                signals |= {f"{name} by {kind}": value for name, value in vote.signals(uri).items()}
            best = max(votes.values(), key=lambda vote: vote.shares.get(uri, 0))
            nearest = best.nearest[uri][0] if uri in best.nearest else ""
            found[uri] = Evidence(signals, label, told, nearest, (best.counts[uri], best.size))
        return found


class _Vote:
    """The concepts of a record's nearest neighbours."""

    def __init__(self, neighbours: list[tuple[Record, float]], power: int) -> None:
        self.size, self._best = len(neighbours), neighbours[0][1] if neighbours else 0
        self.shares: dict[str, float] = defaultdict(float)
        self.nearest: dict[str, tuple[str, float]] = {}
        self.counts: Counter[str] = Counter()
        total = sum(likeness**power for _, likeness in neighbours)
        for record, likeness in neighbours:
            self.counts.update(record.concepts)
            for uri in record.concepts:
                self.shares[uri] += likeness**power / total
                self.nearest.setdefault(uri, (record.name, likeness))

    def signals(self, uri: str) -> dict[str, float]:
        share, likeness = self.shares.get(uri, 0), self.nearest.get(uri, ("", 0))[1]
        return {
            "share": share,
            "root of share": share**0.5,
            "sure share": share * self._best,
            "likeness": likeness,
            "best likeness": self._best,
            "lag": (likeness / self._best) ** 4 if self._best else 0,
        }
