"""The embedding vectors of labels, which take minutes to compute and are therefore kept on disk."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from kgportal.db.bulk import batched
from vocabularies.similarity.encoder import Encoder
from vocabularies.similarity.entries import TextKind
from vocabularies.similarity.segment import Segment

# A multilingual model reads a value in any language, so translations would only triple the work.
EMBEDDED = (TextKind.LABEL, TextKind.SYNONYM, TextKind.REMEMBERED)
_BATCH = 500


class _SegmentVectors(NamedTuple):
    matrix: NDArray[np.float32]
    # For each row of the segment, its place in the matrix, or -1.
    places: NDArray[np.intp]


def texts_of(segment: Segment) -> list[str]:
    return list(dict.fromkeys(entry.text for entry in segment.entries if entry.kind in EMBEDDED))


class VectorStore:
    def __init__(self, encoder: Encoder, folder: Path) -> None:
        self.encoder = encoder
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / f"{encoder.fingerprint}.sqlite3"
        self._vectors: WeakKeyDictionary[Segment, _SegmentVectors] = WeakKeyDictionary()

    def missing(self, segments: Iterable[Segment]) -> list[str]:
        """The texts that have no vector yet."""
        texts = {text for segment in segments if segment not in self._vectors for text in texts_of(segment)}
        return sorted(texts.difference(text for (text,) in self._select("text", texts)))

    def compute(self, texts: Sequence[str], progress: Callable[[int], object] = int) -> None:
        """Stores as it goes, so that an interrupted run loses little."""
        for batch in batched(texts, _BATCH):
            vectors = self._encode(batch).astype(np.float16)
            with self._database() as database:
                database.executemany(
                    "INSERT OR IGNORE INTO vectors VALUES (?, ?)",
                    zip(batch, map(bytes, vectors), strict=True),
                )
            progress(len(batch))

    def closeness(
        self, values: Sequence[str], segments: Iterable[Segment]
    ) -> Iterator[dict[Segment, NDArray[np.float32]]]:
        """For each value, its cosine with each row of each segment. No text of theirs may be missing."""
        encoded = self._encode(values)
        cosines = []
        for segment in segments:
            if segment not in self._vectors:
                self._vectors[segment] = self._load(segment, encoded.shape[1])
            matrix, places = self._vectors[segment]
            cosines.append((segment, encoded @ matrix.T, places))
        for at in range(len(values)):
            yield {segment: products[at][places] for segment, products, places in cosines}

    def _encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        # A cased model sets `HUMANITIES` far from `Humanities`.
        return self.encoder.encode([text.lower() for text in texts])

    def _load(self, segment: Segment, width: int) -> _SegmentVectors:
        stored = dict(self._select("text, vector", texts_of(segment)))
        # Place -1 is a last vector of zeros, which is close to nothing.
        data = b"".join([*stored.values(), bytes(2 * width)])
        matrix = np.frombuffer(data, np.float16).reshape(-1, width).astype(np.float32)
        place_of = {text: place for place, text in enumerate(stored)}
        # A translation or close match uses the vector of its concept's label.
        of_concept: dict[int, int] = {}
        places = []
        for entry in segment.entries:
            own = place_of[entry.text] if entry.kind in EMBEDDED else None
            first = of_concept.setdefault(entry.concept, -1 if own is None else own)
            places.append(first if own is None else own)
        return _SegmentVectors(matrix, np.array(places, np.intp))

    def _select(self, columns: str, texts: Iterable[str]) -> Iterator[tuple]:
        if wanted := list(texts):
            with self._database() as database:
                for batch in batched(wanted, _BATCH):
                    query = f"SELECT {columns} FROM vectors WHERE text IN ({','.join('?' * len(batch))})"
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
