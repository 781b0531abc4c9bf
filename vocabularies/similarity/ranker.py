"""Weighing a concept's signals, by a small network. `benchmarks/suggestions/fit.py` fits its weights."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray


class Ranker(NamedTuple):
    signals: list[str]
    inner: NDArray[np.float64]
    """A line for each signal, and a last one of biases. The first column passes straight to the result."""
    outer: NDArray[np.float64]

    def odds(self, signals: Mapping[str, Any]) -> NDArray[np.float64]:
        """For each concept, the logarithm of its odds against there being none for the value."""
        return self.of_table(np.array([signals[name] for name in self.signals]).T)

    def of_table(self, table: NDArray[Any]) -> NDArray[np.float64]:
        units = table @ self.inner[:-1] + self.inner[-1]
        return units[:, 0] + np.tanh(units[:, 1:]) @ self.outer

    @classmethod
    def read(cls, path: Path) -> "Ranker":
        lines = json.loads(path.read_bytes())
        outer, biases = lines.pop("outer"), lines.pop("biases")
        return cls(list(lines), np.array([*lines.values(), biases]), np.array(outer))

    def write(self, path: Path) -> None:
        """As JSON with a line for each signal. The file appears whole."""
        lines = zip([*self.signals, "biases", "outer"], [*self.inner, self.outer], strict=True)
        text = ",\n".join(f' "{name}": {line.round(3).tolist()}' for name, line in lines)
        with NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
            file.write(f"{{\n{text}\n}}\n")
        Path(file.name).replace(path)


def weights_path(*, meaning: bool) -> Path:
    return Path(__file__).with_name("weights_with_model.json" if meaning else "weights_without_model.json")


@cache
def fitted(*, meaning: bool) -> Ranker:
    """The general weights for ranking with the embedding model, or without it."""
    return Ranker.read(weights_path(meaning=meaning))


@cache
def edition() -> int:
    """Changes with the general weights, from which tuned ones start."""
    return crc32(weights_path(meaning=True).read_bytes())
