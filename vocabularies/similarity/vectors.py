"""The embedding vectors of texts, which take minutes to compute and are therefore kept on disk."""

import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from kgportal.db.bulk import batched
from vocabularies.similarity import teamwork
from vocabularies.similarity.encoder import Encoder, Encoding
from vocabularies.similarity.entries import TextKind
from vocabularies.similarity.segment import Segment

_BATCH = 500
_BLOCK = 4096
_SKETCH_FROM = 20_000
_SKETCH_WIDTH = 192
# A multilingual model reads a value in any language, so forty translations would only multiply the work.
_MOST_TRANSLATIONS = 2


class Vectors(NamedTuple):
    """Unit vectors in 8 bits, a quarter of the memory for a cosine that is off by a thousandth."""

    numbers: NDArray[np.int8]
    scales: NDArray[np.float32]

    @classmethod
    def of(cls, numbers: NDArray[np.int8]) -> "Vectors":
        return cls(numbers, 1 / np.sqrt(np.einsum("ij,ij->i", numbers, numbers, dtype=np.float32)))

    def at(self, rows: NDArray[np.intp] | slice) -> NDArray[np.float32]:
        return self.numbers[rows] * self.scales[rows, None]


class SegmentVectors:
    """A vector for each row of a segment, and a quick way to find the nearest."""

    def __init__(self, vectors: Vectors) -> None:
        self.at = vectors.at
        self._axes = None
        self._sketch = vectors
        if (count := len(vectors.scales)) > _SKETCH_FROM:
            # The main axes of the vectors keep nearly all that tells them apart, in a quarter of the numbers.
            sample = vectors.at(slice(None, None, count // 4000))
            self._axes = np.linalg.eigh(sample.T @ sample)[1][:, -_SKETCH_WIDTH:]
            blocks = (vectors.at(slice(at, at + _BLOCK)) @ self._axes for at in range(0, count, _BLOCK))
            self._sketch = Vectors.of(np.concatenate([_in_bytes(block) for block in blocks]))

    def cosines(self, others: NDArray[np.float32], out: NDArray[np.float32]) -> NDArray[np.float32]:
        """A line of `out` for each of `others`. In a large segment they are estimates."""
        others = others if self._axes is None else others @ self._axes
        (numbers, scales), cosines = self._sketch, out[: len(others)]
        for start in range(0, len(scales), _BLOCK):
            block = slice(start, start + _BLOCK)
            np.matmul(others, numbers[block].astype(np.float32).T, out=cosines[:, block])
        cosines *= scales
        return cosines


def _in_bytes(vectors: NDArray[np.float32]) -> NDArray[np.int8]:
    return np.round(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)


def texts_of(segment: Segment) -> list[str]:
    """The text whose vector each row has. Many translations all have that of the first label."""
    translations = Counter(e.concept for e in segment.entries if e.kind is TextKind.TRANSLATION)
    first: dict[int, str] = {}
    texts = []
    for concept, text, kind in segment.entries:
        label = first.setdefault(concept, text)
        many = kind is TextKind.TRANSLATION and translations[concept] > _MOST_TRANSLATIONS
        texts.append((label if many else text).lower())
    return texts


class VectorStore:
    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self._width = sum(encoder.widths)
        self._path = encoder.folder / f"{encoder.fingerprint}.sqlite3"
        self._loaded: WeakKeyDictionary[Segment, SegmentVectors] = WeakKeyDictionary()
        self._coming: dict[str, tuple[Sequence[str], Encoding]] = {}

    def missing(self, segments: Iterable[Segment]) -> list[str]:
        """The segments' texts that have no vector yet."""
        return self.lacking(text for each in segments if each not in self._loaded for text in texts_of(each))

    def lacking(self, texts: Iterable[str]) -> list[str]:
        """Those with no stored vector, in lower case and in their order."""
        if not (wanted := list(dict.fromkeys(map(str.lower, texts)))):
            return []
        query = "SELECT key FROM json_each(?) WHERE value NOT IN (SELECT text FROM vectors) ORDER BY key"
        with self._database() as database:
            return [wanted[place] for (place,) in database.execute(query, [json.dumps(wanted)])]

    def compute(self, texts: Sequence[str], progress: Callable[[int], object] = int) -> None:
        """Stores as it goes, so that an interrupted run loses little."""
        # Texts of like length make full batches.
        for at, batch in enumerate(batched(sorted(texts, key=len), _BATCH)):
            self._collect(map(str.lower, batch))
            if left := self.lacking(batch):
                self._store(left, self.encoder.encode(left))
            progress(at * _BATCH + len(batch))

    def read_ahead(self, texts: Iterable[str]) -> None:
        """Start to encode texts on another core, in their order. They are stored when they are asked for."""
        steps = []
        for batch in batched([text for text in self.lacking(texts) if text not in self._coming], _BATCH):
            encoding = self.encoder.encoding(batch)
            self._coming |= dict.fromkeys(batch, (batch, encoding))
            steps += encoding.steps
        teamwork.start(steps)

    def _collect(self, texts: Iterable[str]) -> None:
        for batch, encoding in filter(None, map(self._coming.get, texts)):
            self._store(batch, encoding.vectors())
            for text in batch:
                self._coming.pop(text, None)

    def _store(self, texts: Sequence[str], vectors: NDArray[np.float32]) -> None:
        rows = list(zip(texts, map(bytes, _in_bytes(vectors)), strict=True))
        with self._database() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    def of_segment(self, segment: Segment) -> SegmentVectors:
        if segment not in self._loaded:
            self._loaded[segment] = SegmentVectors(self.of_texts(texts_of(segment)))
        return self._loaded[segment]

    def of_texts(self, texts: Sequence[str], *, keep: bool = False) -> Vectors:
        """What is not stored is computed, and as a rule not kept: anyone may ask about any value."""
        if keep:
            self.compute(self.lacking(texts))
        texts = [text.lower() for text in texts]
        self._collect(texts)
        numbers = bytearray()
        for batch in batched(texts, 20 * _BATCH):
            found = dict(self._stored(set(batch)))
            if rest := [text for text in dict.fromkeys(batch) if text not in found]:
                found.update(zip(rest, map(bytes, _in_bytes(self.encoder.encode(rest))), strict=True))
            numbers += b"".join(map(found.__getitem__, batch))
        return Vectors.of(np.frombuffer(numbers, np.int8).reshape(-1, self._width))

    def _stored(self, texts: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        if wanted := sorted(texts):
            with self._database() as database:
                for batch in batched(wanted, _BATCH):
                    query = f"SELECT text, vector FROM vectors WHERE text IN ({','.join('?' * len(batch))})"
                    yield from database.execute(query, batch)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
            # A lost vector is only computed again.
            database.execute("PRAGMA synchronous=OFF")
            database.execute(
                "CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB NOT NULL)"
            )
            yield database
