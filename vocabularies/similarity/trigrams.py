"""Trigram similarity, which tolerates misspelt and wrongly divided words."""

import numpy as np
from numpy.typing import NDArray


class Trigrams:
    def __init__(self, texts: list[str]) -> None:
        grams, rows = _trigrams(texts)
        order = np.argsort(grams, kind="stable")
        grams, rows = grams[order], rows[order]
        first = np.ones(len(grams), bool)
        first[1:] = (grams[1:] != grams[:-1]) | (rows[1:] != rows[:-1])
        self._grams, self._rows = grams[first], rows[first]
        self._sizes = np.bincount(self._rows, minlength=len(texts))

    def like(self, text: str) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """The texts that share a fair part of this one's trigrams, and Dice's coefficient of each."""
        grams = np.unique(_trigrams([text])[0])
        starts, ends = self._grams.searchsorted(grams), self._grams.searchsorted(grams, "right")
        shared = np.bincount(
            np.concatenate([self._rows[start:end] for start, end in zip(starts, ends, strict=True)])
        )
        rows = np.flatnonzero(shared > len(grams) // 6)
        return rows, 2 * shared[rows] / (self._sizes[rows] + len(grams))


def _trigrams(texts: list[str]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every trigram as a number, and the text that it is from."""
    joined = "".join(f" {text} \0" for text in texts).encode("utf-32-le", "surrogatepass")
    chars = np.frombuffer(joined, np.uint32).astype(np.int64)
    a, b, c = chars[:-2], chars[1:-1], chars[2:]
    within = (a > 0) & (b > 0) & (c > 0)
    return (a << 42 | b << 21 | c)[within], np.cumsum(a == 0)[within]
