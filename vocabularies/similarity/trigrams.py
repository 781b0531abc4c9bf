"""TF-IDF on character trigrams, which tolerates misspelt, wrongly divided and compound words."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Overlap(NamedTuple):
    """How much a value has in common with each text."""

    cosines: NDArray[Any]
    norm: float
    """The length of the value's vector."""


class Trigrams:
    def __init__(self, texts: list[str]) -> None:
        grams, rows = _trigrams(texts)
        order = np.argsort(grams, kind="stable")
        grams, rows = grams[order], rows[order]
        first = np.ones(len(grams), bool)
        first[1:] = (grams[1:] != grams[:-1]) | (rows[1:] != rows[:-1])
        self._rows = rows[first].astype(np.intp)
        self._grams, counts = np.unique(grams[first], return_counts=True)
        self._starts = np.append(0, counts.cumsum())
        squares = np.repeat(self._squares(counts, len(texts)), counts)
        self.norms = np.sqrt(np.bincount(self._rows, squares, len(texts)))
        self._weights = (squares / self.norms[self._rows]).astype(np.float32)

    def like(self, grams: NDArray[np.int64]) -> Overlap:
        starts, ends = (self._starts[self._grams.searchsorted(grams, side)] for side in ("left", "right"))
        norm = float(np.sqrt(self._squares(ends - starts, len(self.norms)).sum()))
        sums = np.zeros(len(self.norms), np.float32)
        for span in map(slice, starts.tolist(), ends.tolist()):
            np.add.at(sums, self._rows[span], self._weights[span])
        sums /= norm
        return Overlap(sums, norm)

    @staticmethod
    def _squares(counts: NDArray[np.intp], texts: int) -> NDArray[np.float64]:
        # The constants keep the weights of a small index near those of a large one.
        return np.log((texts + 1000) / (counts + 5)) ** 2


def trigrams_of(text: str) -> NDArray[np.int64]:
    return np.unique(_trigrams([text])[0])


def _trigrams(texts: list[str]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Every trigram within a word as a number, and the text that it is from."""
    joined = "".join(f" {text} \0" for text in texts).encode("utf-32-le", "surrogatepass")
    chars = np.frombuffer(joined, np.uint32).astype(np.int64)
    a, b, c = chars[:-2], chars[1:-1], chars[2:]
    within = (a > 0) & (b > ord(" ")) & (c > 0)
    return (a << 42 | b << 21 | c)[within], np.cumsum(a == 0, dtype=np.int32)[within]
